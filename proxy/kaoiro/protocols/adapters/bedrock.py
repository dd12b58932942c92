"""Amazon Bedrock's Converse and ConverseStream. A content block is named by its only key."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from kaoiro.conversation.outcome import Action
from kaoiro.protocols import aws_events
from kaoiro.protocols.answers import DocumentAnswerParser
from kaoiro.protocols.base import (
    AnswerParser,
    Exchange,
    ModelCall,
    Request,
    Response,
    Unreadable,
    json_response,
)
from kaoiro.protocols.documents import decode
from kaoiro.protocols.framing import Framing
from kaoiro.protocols.json_edit import insert, put
from kaoiro.protocols.message_list import (
    ListExchange,
    WireMessage,
    newest_message,
    newest_user_index,
)
from kaoiro.protocols.post_adapter import PostAdapter, model_in
from kaoiro.protocols.unread import check_understood


class _GuardedText(Struct, gc=False):
    text: str = ""
    qualifiers: list[str] | None = None


class _Guarded(Struct, gc=False):
    text: _GuardedText | None = None


class _Cited(Struct, gc=False):
    content: list[_GuardedText] | None = None


class _ToolUse(Struct, gc=False):
    type: str | None = None
    input: Any = None


class _ConverseBlock(Struct, rename="camel", gc=False):
    text: str | None = None
    guard_content: _Guarded | None = None
    citations_content: _Cited | None = None
    tool_use: _ToolUse | None = None
    tool_result: Any = None
    image: Any = None


class _ConverseMessage(Struct, gc=False):
    role: str | None = None
    content: list[_ConverseBlock] = []


class _ToolConfig(Struct, rename="camel", gc=False):
    tool_choice: dict[str, Any] | None = None


class _OutputConfig(Struct, rename="camel", gc=False):
    text_format: Any = None


class _ConverseRequest(Struct, rename="camel", gc=False):
    messages: list[_ConverseMessage] | None = None
    system: list[_ConverseBlock] | None = None
    prompt_variables: Any = None
    tool_config: _ToolConfig | None = None
    output_config: _OutputConfig | None = None
    additional_model_request_fields: Any = None


class _ConverseOutput(Struct, gc=False):
    message: _ConverseMessage | None = None


class _BlockEvent(Struct, gc=False):
    start: _ConverseBlock | None = None
    delta: _ConverseBlock | None = None


class _ConverseAnswer(Struct, rename="camel", gc=False):
    """A whole answer, or one event of a stream."""

    output: _ConverseOutput | None = None
    content_block_start: _BlockEvent | None = None
    content_block_delta: _BlockEvent | None = None
    message_stop: Any = None
    exception: bool = False


_BODY = Decoder(_ConverseRequest)
_ANSWER = Decoder(_ConverseAnswer)


class BedrockAdapter(PostAdapter):
    name = "bedrock"
    path = r"/model/.{1,6144}/converse(-stream)?$"
    # No reroute: a request is signed for one host, and its path names the model.
    abilities = frozenset({Action.HINT, Action.REPLY})

    def read(self, request: Request) -> Exchange:
        return _ConverseExchange(request, self.options.hint_position)

    def error(self, status: int, message: str) -> Response:
        return json_response({"message": message}, status)


class _ConverseExchange(ListExchange):
    list_path = ("messages",)
    _prefill = ""

    def __init__(self, request: Request, position: str) -> None:
        self._raw = request.body
        self._position = position
        self._streamed = request.path.endswith("-stream")
        self._fields = fields = decode(request.body, _BODY)
        if fields.messages is None and fields.prompt_variables is None:
            raise Unreadable("unknown_shape")
        self._entries = entries = [_entry(message) for message in fields.messages or ()]
        message = newest_message(entries, request, prefill=True)
        if message is None:
            check_understood(request, entries)
            return
        self.messages = (message,)
        if fields.messages and entries[-1].role == "assistant":
            self._prefill = _text(fields.messages[-1].content, "")
        structured = bool(self._prefill) or _wants_structure(fields)
        self.abilities = BedrockAdapter.abilities - ({Action.REPLY} if structured else set())
        self.call = ModelCall(_text(fields.system or (), "\n"), structured, model_in(request.path))

    def hint(self, text: str) -> bytes | None:
        fields, user = self._fields, newest_user_index(self._entries)
        # A stored prompt has its own system prompt, and a second one is refused.
        to_user = self._position == "user" or fields.prompt_variables is not None
        if to_user and fields.messages and user is not None:
            end = len(fields.messages[user].content)
            return insert(self._raw, ("messages", user, "content"), end, {"text": text})
        if fields.system is None:
            return put(self._raw, ("system",), [{"text": text}])
        return insert(self._raw, ("system",), len(fields.system), {"text": text})

    def reply(self, text: str) -> Response:
        stop = {"stopReason": "end_turn"}
        totals = {
            "usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0},
            "metrics": {"latencyMs": 0},
        }
        if not self._streamed:
            message = {"role": "assistant", "content": [{"text": text}]}
            return json_response({"output": {"message": message}, **stop, **totals})
        events: dict[str, Mapping[str, object]] = {
            "messageStart": {"role": "assistant"},
            "contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}},
            "contentBlockStop": {"contentBlockIndex": 0},
            "messageStop": stop,
            "metadata": totals,
        }
        body = b"".join(aws_events.frame(*event) for event in events.items())
        return Response(200, aws_events.CONTENT_TYPE, body)

    def turn_answer_parser(self, headers: Mapping[str, str]) -> AnswerParser:
        parser = _ConverseAnswerParser(Framing.AWS_EVENTS if self._streamed else Framing.WHOLE)
        parser.add_text(self._prefill)
        return parser


class _ConverseAnswerParser(DocumentAnswerParser):
    end_markers = (b"messageStop",)

    def parse(self, document: bytes) -> None:
        answer = decode(document, _ANSWER, halves=True)
        if answer.output and answer.output.message:
            for block in answer.output.message.content:
                self._parse_block(block, starts=True)
        elif self.framing is Framing.WHOLE:
            raise Unreadable("unknown_shape")
        elif answer.content_block_delta and answer.content_block_delta.delta:
            self._parse_block(answer.content_block_delta.delta, starts=False)
        elif answer.content_block_start and answer.content_block_start.start:
            self._parse_block(answer.content_block_start.start, starts=True)
        self.failed |= answer.exception
        self.done |= answer.message_stop is not None

    def _parse_block(self, block: _ConverseBlock, *, starts: bool) -> None:
        if block.tool_use:
            self.calls_tool |= starts and _is_client_call(block)
            self.add_arguments(block.tool_use.input)
        self.wordless |= block.image is not None
        self.add_text(_block_text(block))


def _wants_structure(fields: _ConverseRequest) -> bool:
    choice = fields.tool_config.tool_choice if fields.tool_config else None
    if (choice and "auto" not in choice) or (fields.output_config or _OutputConfig()).text_format:
        return True
    # These go to the model as they are, under its own maker's names.
    own = fields.additional_model_request_fields
    if not isinstance(own, dict):
        return False
    output = own.get("output_config")
    return bool(
        own.get("output_format")
        or (isinstance(output, dict) and output.get("format"))
        or own.get("response_format") not in (None, {"type": "text"})
        or own.get("tool_choice") not in (None, "auto", "none", {"type": "auto"}, {"type": "none"})
    )


def _entry(message: _ConverseMessage) -> WireMessage:
    if message.role == "assistant":
        calls = any(map(_is_client_call, message.content))
        return WireMessage("assistant", _text(message.content, ""), calls)
    text = _text(message.content, "\n")
    only_results = not text and any(block.tool_result for block in message.content)
    return WireMessage("tool" if only_results else message.role, text)


def _is_client_call(block: _ConverseBlock) -> bool:
    return block.tool_use is not None and block.tool_use.type != "server_tool_use"


def _text(blocks: Sequence[_ConverseBlock], separator: str) -> str:
    return separator.join(filter(None, map(_block_text, blocks)))


def _block_text(block: _ConverseBlock) -> str:
    if block.guard_content and (guarded := block.guard_content.text):
        # A grounding source is a retrieved document.
        return "" if "grounding_source" in (guarded.qualifiers or ()) else guarded.text
    if block.citations_content:
        return "".join(cited.text for cited in block.citations_content.content or ())
    return block.text or ""
