"""Wire formats: bytes to turns, and a hint or a reply back to bytes. Nothing here opens a socket.

An *adapter* knows one protocol. It *claims* a request by its method, path and headers, and reads it
as an *exchange*, which holds the *speeches* found and can write a *hint* into the request or a
*reply* to it. A *listener* gathers the agent's speech from a copy of the response. A *socket* does
the same for the frames of one WebSocket.
"""

from kaoiro.protocols.base import (
    Adapter,
    Exchange,
    Listener,
    Message,
    Request,
    Response,
    Socket,
    Speech,
    Unreadable,
)
from kaoiro.protocols.choosing import adapters
from kaoiro.protocols.options import ProtocolOptions

__all__ = [
    "Adapter",
    "Exchange",
    "Listener",
    "Message",
    "ProtocolOptions",
    "Request",
    "Response",
    "Socket",
    "Speech",
    "Unreadable",
    "adapters",
]
