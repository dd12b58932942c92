"""From a route's options to its adapters."""

from collections.abc import Sequence

from kaoiro.protocols.base import Adapter
from kaoiro.protocols.openai_chat import ChatCompletions
from kaoiro.protocols.options import ProtocolOptions

_KNOWN = (ChatCompletions,)


def adapters(options: ProtocolOptions) -> Sequence[Adapter]:
    """The adapters to try, in order."""
    return [kind(options) for kind in _KNOWN if options.protocol in ("auto", kind.name)]
