"""Adapters whose chat is a POST to a known path."""

import re
from typing import ClassVar
from urllib.parse import unquote

from kaoiro.protocols.base import Adapter, Request
from kaoiro.protocols.options import ProtocolOptions

_MODEL = re.compile(r"/models/([^/:]+):|/model/(.+)/converse")


def model_in(path: str) -> str | None:
    """Google's and Amazon's APIs name the model in the path."""
    found = _MODEL.search(path)
    return unquote(found[1] or found[2]) if found else None


class PostAdapter(Adapter):
    path: ClassVar[str]
    """A pattern, open at its start: gateways and clouds put prefixes of their own there."""

    def __init__(self, options: ProtocolOptions) -> None:
        self.options = options
        self.on_path = re.compile(options.chat_path or self.path).search

    def claims(self, request: Request) -> bool:
        return request.method == "POST" and self.on_path(request.path) is not None
