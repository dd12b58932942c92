"""Tells an app's English from a user's, by whom and what a line speaks of.

A user says "I" and "my". An app gives orders, and speaks of "the user" and "the context".
"""

import re

from kaoiro.prompts.vocabulary import JSON_FORMAT, MACHINE_FORMAT, TASK

_LONGEST_LINE = 400  # characters; a line shows its voice at its start


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SAYS_I = _pattern(r"\b(?:i(?!\.e)|im|ive|my|me|mine)\b")
# Some templates do say "I": "I will give you a document."
_HANDS_OVER = _pattern(
    r"\W{0,4}i(?:(?:['’]ll| will|['’]m going to| am going to) (?:give|provide|send|show|ask) you"
    r"| want you to act)"
)
_ASKS = _pattern(r"\?|\b(?:please|pls|thanks|(?:can|could|would|will) you|our|we|us)\b")
_VERB = (
    "answer|respond|reply|use|using|given|based|according|consider|read|look|work|turn|write|return"
    "|output|provide|give|generate|create|produce|make|keep|be|remember|note|follow|say|tell|cite"
    "|think|only|always|never|do not|don't|if|when|rewrite|rephrase|restate|reformulate|condense"
    "|summari[sz]e|classify|categori[sz]e|extract|translate|grade|rate|score|judge|evaluate|assess"
    "|decide|determine|check|identify|analy[sz]e|convert|extend|update|name|label|suggest|propose"
    "|count|leave|include|avoid|ensure|format|select|choose|list|begin|help"
)
_ORDER = _pattern(
    rf"[\W\d]{{0,6}}(?:(?:please|now|then|important|reminder)\W{{1,2}})?(?:{_VERB})\b"
)
_DESCRIBES = _pattern(
    r"\W{0,4}(?:you(?:['’]re| are| will| must| should| have|r (?:task|job|goal|answer|reply))"
    r"|you [a-z]+(?<!ed) |here (?:is|are)|below (?:is|are)|the following"
    r"|this is (?:a )?summary"
    r"|(?:the )?(?:context (?:information|is|follows|below)|assistant|user|customer)\b)"
)
# What only the author of a template calls things.
_PARTS = _pattern(
    r"\b(?:the (?:user|human|customer)"
    r"(?! (?:service|support|care|number|id|manual|guide|name|account|interface|agent))|user['’]s"
    r"|the input|context(?! menu)|knowledge base"
    r"|search (?:query|results)|(?:chat|conversation) history"
    r"|(?:following|provided|given|retrieved|supplied|above|these) (?:[a-z]+ ){0,2}"
    r"(?:documents?|sources|passages|excerpts|information|faqs?|question|query|conversation)"
    r"|(?:documents?|sources|passages|information|faqs?|question|query|conversation)"
    r" (?:below|above)"
    r"|(?:use|using|from|on) (?:only )?the (?:documents|sources|passages|faq))\b"
)
_OUTPUT = _pattern(
    r"\b(?:answers?|respon(?:d|ses?)|repl(?:y|ies)|output|question|documents?|sources|tags?|layout"
    r"|concise(?:ly)?|brief(?:ly)?|polite(?:ly)?|sentences|words|language|markdown|relevant|step)\b"
)
_PERSONA = _pattern(
    r"\W{0,4}(?:you(?:['’]re| are)|act as) (?:\w+, )?(?:an?|the) [^.\n]{0,60}?"
    r"\b(?:assistant|agent|(?:chat)?bot|ai|model|expert|specialist|representative|advis[eo]r"
    r"|grader|classifier|judge|moderator|router|re-?writer|translator|receptionist)\b"
)
_LEAD_IN = _pattern(r"(?:here|below) (?:is|are)\b|the following\b")
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")
_THE_CONVERSATION = _pattern(
    r"\b(?:conversation|chat|dialog(?:ue)?|transcript|messages|the summary)\b"
)
# A user sees a chat, and does not think of it as text above, or as in need of a title.
_FROM_OUTSIDE = _pattern(
    r"\b(?:(?:conversation|chat|dialog(?:ue)?|transcript|messages) above|title|the user"
    r"|(?:above|preceding) (?:conversation|chat|dialog(?:ue)?|transcript|messages)"
    r"|(?:extend|update) the summary)\b"
)


def says_i(text: str) -> bool:
    return bool(_SAYS_I.search(text, 0, _LONGEST_LINE)) and not _HANDS_OVER.match(text)


def is_order(line: str) -> bool:
    return bool(_ORDER.match(line)) and not says_i(line)


def asks_for_format(line: str) -> bool:
    """Whether it orders an answer that a program will parse."""
    line = line[:_LONGEST_LINE]
    return is_order(line) and bool(MACHINE_FORMAT.search(line) or JSON_FORMAT.search(line))


def instructs(line: str) -> bool:
    """Whether it is surely a template's line: "Answer from the context below."."""
    line = line[:_LONGEST_LINE]
    if _HANDS_OVER.match(line):
        return True
    starts = _ORDER.match(line) or _DESCRIBES.match(line)
    return bool(starts and _PARTS.search(line)) and not (says_i(line) or line.endswith("?"))


def may_instruct(line: str) -> bool:
    """Whether it is a template's line, given that it stands in a template: "Be brief."."""
    line = line[:_LONGEST_LINE]
    if instructs(line) or gives_role(line):
        return True
    is_about_output = _OUTPUT.search(line) or asks_for_format(line)
    return is_order(line) and bool(is_about_output) and not line.endswith(("?", "!"))


def gives_role(line: str) -> bool:
    """An insult may match too ("You are a useless bot"), so this alone proves nothing."""
    return bool(_PERSONA.match(line))


def leads_in(line: str) -> bool:
    return bool(_LEAD_IN.match(line)) and not says_i(line)


def sets_task_on_chat(line: str, *, has_system_prompt: bool) -> bool:
    """Under the chat's own system prompt, a plain "Summarize this chat" is the user's."""
    sentences = [each.strip() for each in _SENTENCE.findall(line)]
    is_task = any(
        _ORDER.match(each)
        and not each.endswith("?")
        and (TASK.search(each) or asks_for_format(each))
        for each in sentences
    )
    if not is_task or says_i(line) or not _THE_CONVERSATION.search(line):
        return False
    if _FROM_OUTSIDE.search(line) or any(map(asks_for_format, sentences)):
        return True
    return not (has_system_prompt or _ASKS.search(line))
