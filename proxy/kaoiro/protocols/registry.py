"""From a route's options to its adapters."""

import re
from collections.abc import Sequence

from kaoiro.errors import UsageError
from kaoiro.protocols.adapters.anthropic import AnthropicAdapter
from kaoiro.protocols.adapters.bedrock import BedrockAdapter
from kaoiro.protocols.adapters.custom import CustomAdapter
from kaoiro.protocols.adapters.dify import DifyAdapter
from kaoiro.protocols.adapters.gemini import GeminiAdapter
from kaoiro.protocols.adapters.gemini_interactions import InteractionsAdapter
from kaoiro.protocols.adapters.line import LineAdapter
from kaoiro.protocols.adapters.ollama import OllamaAdapter
from kaoiro.protocols.adapters.openai_chat import ChatCompletionsAdapter
from kaoiro.protocols.adapters.openai_responses import ResponsesAdapter
from kaoiro.protocols.adapters.rasa import RasaRestAdapter
from kaoiro.protocols.adapters.socketio import SocketIOAdapter
from kaoiro.protocols.adapters.vercel import VercelAdapter
from kaoiro.protocols.base import Adapter, Unreadable
from kaoiro.protocols.documents import ANY, decode
from kaoiro.protocols.fields import Field
from kaoiro.protocols.filters import FilteredAdapter
from kaoiro.protocols.options import ProtocolOptions

# LINE comes first because its webhook may have any path, even another protocol's. Vercel's
# adapter shares Ollama's path, and passes on the bodies that are not its own.
_KNOWN = (
    LineAdapter,
    ChatCompletionsAdapter,
    ResponsesAdapter,
    AnthropicAdapter,
    GeminiAdapter,
    InteractionsAdapter,
    BedrockAdapter,
    VercelAdapter,
    OllamaAdapter,
    DifyAdapter,
    RasaRestAdapter,
    SocketIOAdapter,
)
_CUSTOM_ONLY = (
    "conversation_field",
    "user_field",
    "message_id_field",
    "reply_field",
    "reply_conversation_field",
    "reply_end",
    "reply_template",
)


def adapters_for(options: ProtocolOptions) -> Sequence[Adapter]:
    """The adapters to try, in order. Raises UsageError for options that contradict each other."""
    if options.protocol == "none":
        return []
    _check(options)
    found: list[Adapter] = []
    known = options
    if options.text_field:
        found.append(CustomAdapter(options, options.text_field))
        known = options.model_copy(update={"chat_path": None, "hint_field": None})
    found += [kind(known) for kind in _KNOWN if options.protocol in ("auto", kind.name)]
    if options.ignore or options.speech_pattern or options.hint_position == "header":
        return [FilteredAdapter(adapter, options) for adapter in found]
    return found


def _check(options: ProtocolOptions) -> None:
    protocol = options.protocol
    if not options.text_field:
        if protocol == "custom":
            raise UsageError('protocol = "custom" needs text_field, the path of the user\'s words')
        for key in _CUSTOM_ONLY:
            if getattr(options, key):
                raise UsageError(f"{key} describes a custom protocol, which needs text_field too")
        if options.chat_path and protocol == "auto":
            raise UsageError("chat_path needs protocol or text_field, to say what is spoken there")
    elif protocol not in ("auto", "custom"):
        raise UsageError(f'text_field describes a custom protocol, not protocol = "{protocol}"')
    if options.reply_conversation_field and not (
        options.conversation_field and options.reply_field
    ):
        raise UsageError("reply_conversation_field needs conversation_field and reply_field too")
    if options.reply_end and not options.reply_field:
        raise UsageError("reply_end needs reply_field too")
    for key in ("hint_field", "reply_field", "reply_conversation_field"):
        if (path := getattr(options, key)) and Field(path).source != "body":
            raise UsageError(f"{key} must be a path in the body, not {path!r}")
    if options.hint_field:
        if "*" in Field(options.hint_field).steps or options.hint_field == "$":
            raise UsageError(f"hint_field must name one field, not {options.hint_field!r}")
        if options.hint_field in (options.text_field, "query", "message", "messages"):
            raise UsageError("hint_field must not be the field that holds the user's words")
    if options.speech_pattern and not re.compile(options.speech_pattern).groups:
        raise UsageError("speech_pattern needs a group in parentheses around the user's words")
    if options.line_channel_secret is not None and not options.line_channel_secret:
        raise UsageError("line_channel_secret is empty")
    if options.line_channel_token and not options.line_channel_secret:
        raise UsageError("line_channel_token needs line_channel_secret too")
    if options.reply_template:
        _check_template(options.reply_template)


def _check_template(template: str) -> None:
    if '"$text"' not in template:
        raise UsageError('reply_template must hold the string "$text", with its quotes')
    if not template.startswith(("data:", "event:")):
        try:
            decode(template.encode(), ANY)
        except Unreadable:
            raise UsageError("reply_template is neither JSON nor server-sent events") from None
