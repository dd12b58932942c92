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


def _spell(messages: Sequence[Message]) -> list[str]:
    # Clients strip the reply before they resend it.
    return [f"{m.role[0]}{m.text.strip()}\0" for m in messages]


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
        user_role, end = Role.USER, len(messages)
        fresh = end
        while fresh and messages[fresh - 1].role is user_role:
            fresh -= 1
        self.fresh = fresh
        """Where the closing run of user messages starts."""
        previous = fresh
        while previous and messages[previous - 1].role is not user_role:
            previous -= 1
        self.opening = not previous
        """No earlier exchange tells this conversation from others that begin the same way."""

        lengths = {previous, fresh, *range(fresh, end + 1)[-_LOOK_BACK:]} - {0}
        self.prefixes: dict[str, int] = {}
        """The fingerprints of the last few beginnings of this history, and their lengths."""
        spelled, done = _spell(messages), 0
        hashing = self._hashing = hasher.start(f"history\0{user}")
        for length in sorted(lengths):
            hashing.update(_bytes("".join(spelled[done:length])))
            self.prefixes[hashing.hexdigest()], done = length, length
        self.asked = hashing.hexdigest()
        self._message = hasher.start(f"message\0{user}")
        self._unanswered = spelled[fresh:][-RECENT_MESSAGES:]
        self.recent = self._hashes(spelled[max(0, fresh - RECENT_MESSAGES) : fresh])

    def answered_by(self, replies: Sequence[Message]) -> tuple[str, tuple[str, ...]]:
        """The fingerprint and the recent hashes that the next request will show."""
        hashing, spelled = self._hashing.copy(), _spell(replies)
        hashing.update(_bytes("".join(spelled)))
        added = self._hashes([*self._unanswered, *spelled][-RECENT_MESSAGES:])
        return hashing.hexdigest(), (*self.recent, *added)[-RECENT_MESSAGES:]

    def _hashes(self, spelled: Sequence[str]) -> tuple[str, ...]:
        hashes = []
        for message in spelled:
            hashing = self._message.copy()
            hashing.update(_bytes(message))
            hashes.append(hashing.hexdigest()[:12])
        return tuple(hashes)
