"""What a model says to the user, when an app has it write its tool calls and answers as text."""

import re

from msgspec.structs import replace

from kaoiro import lenient_json
from kaoiro.prompts.vocabulary import ANSWER_FIELD
from kaoiro.protocols import Message
from kaoiro.protocols.documents import json_strings

_OPENINGS = ("{", "`", "[[", "<", "Thought", "Action", "Calling tools:", "Final", "Answer", "思考")
_CALL = re.compile(
    # An English answer may have a line such as "Action: we have refunded you".
    r"^Action[:：](?!(?: [A-Za-z']+){3})|^(?:Action Input|行動(?: Input)?)[:：]"
    r"|\AThought(?s:.*?)^Action[:：]|<(?:tool_(?:call|use)|function_calls?|invoke)\b"
    r"|\AThought(?s:.*?)<code>"
    r"|^(?:Code:|Calling tools:|```(?:py|python|tool_\w+)\n(?s:.*)```\s*(?:<end_code>)?\Z)",
    re.MULTILINE,
)
_ANSWER = re.compile(
    r"^(?:(?:Final )?Answer|AI|最終回答)[:：](?s:(.*))"
    rf"|\[\[ ## {ANSWER_FIELD} ## \]\](?s:(.*?))(?:\[\[ ##|\Z)"
    rf"|<{ANSWER_FIELD}>(?s:(.*?))(?:</|\Z)"
    r"|final_answer\(\s*(?:answer=)?(?:\"+|'+)(?s:(.*?))(?:[\"']{1,3}\s?\)|\Z)",
    re.MULTILINE,
)
_STEP_LABEL = re.compile(r"^(?:Action Input: *|\s*(?:\d+[.)]|[-*・]) +)")
_STEP = re.compile(r"\n(?:Action(?: Input)?:|Final Answer:|AI:|<tool_)")
_FENCE = re.compile(r"\A```(?:json)?\s*(\{.*\})\s*```\Z", re.DOTALL)
_ANSWER_KEY = re.compile(ANSWER_FIELD, re.IGNORECASE)
_ARGUMENT_KEYS = frozenset({"action_input", "tool_input", "arguments", "parameters", "args"})
_TOOL_RESULT = re.compile(
    r"\W{0,3}(?:observation|(?:tool|function)[ _](?:result|response|output)s?"
    r"|観察|ツールの?(?:実行)?結果)"
    r"\s*[:：>\]]",
    re.IGNORECASE,
)
_REMARK = re.compile(r"observation: [^\n]{0,80}?\b(?:I|my|me|you|your)\b[ -~’]*\Z", re.IGNORECASE)


def is_tool_result(text: str) -> bool:
    """A user may make an observation too, about themselves or the agent."""
    return bool(_TOOL_RESULT.match(text)) and not _REMARK.match(text)


def read_answer(message: Message, *, internal: bool) -> Message:
    """A model's answer as the user gets it. What is not for the user moves to `outputs`."""
    text = None if internal else spoken_text(message.text)
    if text is not None:
        return message if text is message.text else replace(message, text=text)
    written = json_strings(message.text) if "{" in message.text else ()
    lines = [_STEP_LABEL.sub("", line) for line in message.text.splitlines() if line.strip()]
    outputs = (*message.outputs, *(written or lines))
    return replace(message, text="", silent=True, failed=False, outputs=outputs)


def spoken_text(text: str) -> str | None:
    """The words for the user. None if the text only calls a tool."""
    if not (text.startswith(_OPENINGS) or ("\n" in text and _STEP.search(text))):
        return text
    fenced = _FENCE.match(text.strip())
    try:
        document = lenient_json.decode(fenced[1] if fenced else text, lenient_json.ANY)
    except (ValueError, RecursionError):
        if found := _ANSWER.search(text):
            return (found[found.lastindex or 0]).removesuffix("```").strip() or None
        is_code_for_the_user = text.startswith("`") and not text.startswith("```tool")
        return None if _CALL.search(text) and not is_code_for_the_user else text
    if not isinstance(document, dict):
        return text
    if document.get("action") == "Final Answer":
        document = {"answer": document.get("action_input")}
    for key, value in document.items():
        if isinstance(value, str) and value.strip() and _ANSWER_KEY.fullmatch(key):
            return value
    return text if _ARGUMENT_KEYS.isdisjoint(document) else None
