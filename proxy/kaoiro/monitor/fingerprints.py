"""Keyed hashes of names and histories. Nothing else about them is kept."""

from collections.abc import Sequence
from hashlib import blake2b, sha256

from kaoiro.conversation import Role
from kaoiro.monitor.record import KEY_LENGTH
from kaoiro.protocols import Message

RECENT_MESSAGES = 4
# How many user messages in a row are looked through for one that was already counted.
_LOOK_BACK = 8


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _spell(messages: Sequence[Message]) -> bytes:
    # Clients strip the reply before they resend it.
    return _bytes("".join([f"{m.role[0]}{m.text.strip()}\0" for m in messages]))


class Hasher:
    """Hashes within one scope."""

    def __init__(self, secret: str, *scope: str) -> None:
        self._keyed = blake2b(key=sha256(_bytes(secret)).digest(), digest_size=KEY_LENGTH // 2)
        self._keyed.update(_bytes(repr(scope)))

    def start(self, purpose: str) -> blake2b:
        hashing = self._keyed.copy()
        hashing.update(_bytes(f"{purpose}\0"))
        return hashing

    def name(self, purpose: str, value: str) -> str:
        return self.start(f"{purpose}\0{value}").hexdigest()


class History:
    """The messages that a stateless client sent, the newest of them the user's."""

    def __init__(self, hasher: Hasher, messages: Sequence[Message], user: str | None) -> None:
        self.messages = messages
        self._hasher, self._user = hasher, user
        self.fresh = len(messages)
        """Where the closing run of user messages starts."""
        while self.fresh and messages[self.fresh - 1].role is Role.USER:
            self.fresh -= 1
        previous = self.fresh
        while previous and messages[previous - 1].role is Role.AGENT:
            previous -= 1
        self.opening = not previous
        """No earlier exchange tells this conversation from others that begin the same way."""

        lengths = {previous, self.fresh, *range(self.fresh, len(messages) + 1)[-_LOOK_BACK:]} - {0}
        self.prefixes: dict[str, int] = {}
        """The fingerprints of the last few beginnings of this history, and their lengths."""
        self._hashing, done = hasher.start(f"history\0{user}"), 0
        for length in sorted(lengths):
            self._hashing.update(_spell(messages[done:length]))
            self.prefixes[self._hashing.hexdigest()], done = length, length
        self.asked = self._hashing.hexdigest()
        self.recent = self._hashes(messages[max(0, self.fresh - RECENT_MESSAGES) : self.fresh])

    def answered_by(self, replies: Sequence[Message]) -> tuple[str, tuple[str, ...]]:
        """The fingerprint and the recent hashes that the next request will show."""
        hashing = self._hashing.copy()
        hashing.update(_spell(replies))
        added = [*self.messages[self.fresh :][-RECENT_MESSAGES:], *replies][-RECENT_MESSAGES:]
        return hashing.hexdigest(), (*self.recent, *self._hashes(added))[-RECENT_MESSAGES:]

    def _hashes(self, messages: Sequence[Message]) -> tuple[str, ...]:
        purpose = f"message\0{self._user}"
        return tuple(self._hasher.name(purpose, m.role[0] + m.text.strip())[:12] for m in messages)
