"""Notes how staff could answer a user, and tells whether a request may be given their words."""

from msgspec.structs import replace

from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.record import Record
from kaoiro.protocols import Message
from kaoiro.staff import Channel, Obstacle
from kaoiro.text import encodable

_CREDENTIALS = ("Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key")


def note_request(flow: Flow, record: Record, message: Message) -> None:
    reach = record.reach
    obstacle = flow.exchange.obstacle() if flow.exchange else None
    if flow.lookalike or reach.wrapped:
        obstacle = Obstacle.LOOKALIKE if flow.lookalike else Obstacle.DEMANDS_FORMAT
    channel, address = (Channel.SOCKET if flow.socket else Channel.REQUEST), flow.socket
    if message.address:
        channel, address = Channel.LINE, reach.address
        if not (obstacle or address):
            address = flow.route.cipher.encrypt(record.key, encodable(message.address).encode())
    named = bool(message.conversation or message.alias)
    record.reach = replace(reach, channel=channel, obstacle=obstacle, address=address, named=named)


def note_answer(flow: Flow, record: Record) -> None:
    """The agent has accepted the request, and has spoken to the user."""
    reach = record.reach
    if reach.channel is not Channel.REQUEST:
        return
    credential = _credential(flow)
    if (credential, flow.wrapped) != (reach.credential, reach.wrapped):
        obstacle = reach.obstacle
        if flow.wrapped != reach.wrapped:
            obstacle = Obstacle.DEMANDS_FORMAT if flow.wrapped else None
        rotates = reach.rotates or reach.credential not in ("", credential)
        record.reach = replace(
            reach, credential=credential, rotates=rotates, wrapped=flow.wrapped, obstacle=obstacle
        )


def is_trusted(flow: Flow, record: Record) -> bool:
    """The agent never sees a withheld request, so it cannot turn a stranger away for us."""
    reach = record.reach
    if not (reach.credential and flow.request) or flow.socket:  # it has accepted the handshake
        return True
    credential = _credential(flow)
    return credential == reach.credential or (reach.rotates and bool(credential))


def _credential(flow: Flow) -> str:
    headers = flow.request.headers if flow.request else {}
    for name in _CREDENTIALS:
        if given := headers.get(name):
            # Of Amazon's signature, only the key's id at its start stays the same.
            steady = given.partition("/")[0] if given.startswith("AWS4-") else given
            return flow.hasher.name("credential", steady)
    return ""
