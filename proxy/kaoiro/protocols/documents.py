"""Decoding a copy of a JSON body, as leniently as the agents behind the proxy do."""

import json
import re
from typing import Any, TypeVar

import msgspec
from msgspec.json import Decoder

from kaoiro.protocols.base import Unreadable

T = TypeVar("T")

ANY: Decoder[Any] = Decoder()
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(data: bytes, decoder: Decoder[T], *, halves: bool = False) -> T:
    """Raises Unreadable. With `halves`, half an emoji is kept for `mend` to pair up later."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except ValueError:
            # msgspec refuses half an emoji, NaN and a byte order mark. Real clients send them.
            document = json.loads(data.decode("utf-8-sig", "surrogatepass"))
            if not halves:
                document = json.loads(mend(json.dumps(document, ensure_ascii=False)))
            converted: T = msgspec.convert(document, decoder.type)
            return converted
    except msgspec.ValidationError:
        raise Unreadable("unknown_shape") from None
    except RecursionError:
        raise Unreadable("too_deep") from None
    except ValueError:
        raise Unreadable("invalid_json") from None


def mend(text: str) -> str:
    """Joins the halves of an emoji and replaces a lone half, so that the text can be encoded."""
    if _SURROGATE.search(text):
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text
