"""Tells chat that no adapter has read from other traffic, so that it can be counted.

The guess needs only the start of a body, which need not be valid JSON.
"""

import re
from collections.abc import Sequence

from kaoiro.protocols.base import Request, Unreadable
from kaoiro.protocols.message_list import SYSTEM_ROLES, WireMessage

SAMPLE_BYTES = 16 * 1024
_ROLES = ("user", "assistant", "tool", "function", *SYSTEM_ROLES)

_OTHER_PATH = re.compile(
    r"[/:_-](batch)?(embed\w*|count.?tokens|\w*_tokens|(de)?tokeni[sz]e|apply-template|compact"
    r"|moderations?|guardrail|rerank|classify|files?|uploads?|documents?|datasets?|vector_stores"
    r"|batches|batchgeneratecontent|cachedcontents|fine_tuning|evals|audio"
    r"|images|videos|text-to-audio|feedbacks?|traces|logs?|ingestion|validate|\w+cast)(?![a-z])"
)
_CHAT_PATH = re.compile(
    r"chat|convers|dialog|message|completion|generate|detectintent|(?<![a-z])(ask|talk|bot)(?![a-z])"
)
_ROLE = re.compile(rb'"(?:role|author|from)"\s*:\s*"(?:user|human|assistant|system)"', re.I)
_SESSION = re.compile(
    rb'["&?](?:session|conversation|thread|chat|sender)_?(?:id|history)?["=]', re.I
)
_SPOKEN = rb"message|msg|question|utterance|prompt|(?:chat|user)_?(?:input|message)|input_?text"
_WRITTEN = rb"text|content|query|input|q|value"
# A JSON string or a form's field. The group is the start of its value.
_FIELD = rb'(?:"(?:%b)"\s*:\s*"|&(?:%b)=)([^"&]{1,200})'
_SPOKEN_FIELD, _WRITTEN_FIELD = (re.compile(_FIELD % (k, k), re.I) for k in (_SPOKEN, _WRITTEN))
# A character of Japanese in UTF-8, as a JSON escape, or percent-encoded.
_JAPANESE = re.compile(rb"[\xe3-\xe9][\x80-\xbf]{2}|\\u[3-9]|%[Ee][3-9]%")
# Logs and errors are English too, so English must ask, greet, or speak of "I" or "you".
_ENGLISH = re.compile(
    rb"(?:^|[ +\"]|%20)(?:(?:i|my|me|you|your|please|thanks)(?:[ +,'!]|%2[07C])"
    rb"|(?:hi|hello|thanks)(?:[ +,.!]|%2[01C]|$))"
    rb"|(?:[ +]|%20)[a-z]{1,20}(?:\?|%3F)(?:[ +\"]|$)",
    re.I,
)
_SENTENCE = re.compile(rb"[a-z']{1,20},? [a-z']{1,20},? [a-z]", re.I)


def holds_speech(frame: str) -> bool:
    """Whether a frame has what someone might say. An idle tab's heartbeat does not."""
    if not frame.isascii() or "\\u" in frame:
        return True
    return bool(_ENGLISH.search(frame[:SAMPLE_BYTES].encode()))


def _is_speech(text: bytes) -> bool:
    return bool(_JAPANESE.search(text) or _ENGLISH.search(text))


def looks_like_chat(request: Request, body: bytes) -> bool:
    """Whether the body holds words, and there is a sign that someone said them to an agent."""
    path, label = request.path[-256:].lower(), request.headers.get("Content-Type", "").lower()
    other_path = _OTHER_PATH.search(path) and not path.endswith(("/chat", "/ask"))
    if other_path or (label and not re.search("json|text/plain|urlencoded", label)):
        return False
    sample = b"&" + body[:SAMPLE_BYTES]
    spoken = _SPOKEN_FIELD.findall(sample)
    if not (spoken or _WRITTEN_FIELD.search(sample)):
        # A bare sentence, as simple sockets send, or a compressed body on a chat's path.
        is_plain = not re.search(rb'[{\["=]', sample)
        bare = is_plain and (_is_speech(sample[1:]) or _SENTENCE.search(sample))
        if request.method == "GET":
            return bool(bare)
        return bool((bare or "Content-Encoding" in request.headers) and _CHAT_PATH.search(path))
    return bool(
        _ROLE.search(sample)
        or _SESSION.search(sample)
        or _CHAT_PATH.search(path)
        or any(map(_is_speech, spoken))
    )


def check_understood(request: Request, entries: Sequence[WireMessage]) -> None:
    """For a message list without a turn: raises Unreadable if the words are in another shape."""
    strange = not entries or any(
        entry.content is None if entry.role == "user" else not (entry.role in _ROLES or entry.type)
        for entry in entries
    )
    if strange and looks_like_chat(request, request.body):
        raise Unreadable("unknown_shape")
