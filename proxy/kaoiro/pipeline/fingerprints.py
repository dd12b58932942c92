"""Keyed hashes of ids and of message lists. The store keeps these in place of the real ones."""

import re
from collections.abc import Sequence
from hashlib import blake2b, sha256

from kaoiro.conversation import Role
from kaoiro.observation import KEY_LENGTH
from kaoiro.protocols import Message

RECENT_MESSAGES = 4
# How many user messages in a row are looked through for one that was already counted.
_LOOK_BACK = 8
# A deep search tries the prefix that ends at each of this many user messages.
_DEEP_LOOK_BACK = 30
_QUOTED_CHARACTERS = 400
_LONGEST = 1 << 18  # only the ends of a longer message are hashed, or other chats would wait
_MARKUP = re.compile(r"\[\d+\]|[\W_]")


_PREFIXES = {role: role[0] for role in Role}


def _serialized(messages: Sequence[Message]) -> list[str]:
    # Clients strip the reply before they resend it.
    return [
        f"{_PREFIXES[m.role]}{m.text.strip() if len(m.text) <= _LONGEST else _ends(m.text)}\0"
        for m in messages
    ]


def _ends(text: str) -> str:
    return text[: _LONGEST // 2] + text[-_LONGEST // 2 :]


class Hasher:
    """Makes hashes that match only within one scope: an agent and a tenant."""

    def __init__(self, secret: str, *scope: str) -> None:
        self._keyed = blake2b(
            key=sha256(secret.encode("utf-8", "surrogatepass")).digest(),
            digest_size=KEY_LENGTH // 2,
        )
        self._keyed.update(repr(scope).encode())

    def start(self, purpose: str) -> blake2b:
        hashing = self._keyed.copy()
        hashing.update(f"{purpose}\0".encode("utf-8", "surrogatepass"))
        return hashing

    def name(self, purpose: str, value: str) -> str:
        return self.start(f"{purpose}\0{value}").hexdigest()

    def quote(self, text: str) -> str:
        """A hash that stays the same when an app changes the text's spacing or markup."""
        text = text.strip()[:_QUOTED_CHARACTERS]
        return self.start(f"quote\0{_MARKUP.sub('', text) or text}").hexdigest()

    def first_line(self, answer: str) -> str:
        """Apps add sources to an answer or cut its end, so only its start is compared."""
        return self.quote(answer.lstrip().partition("\n")[0])


class Fingerprints:
    """The hashes of the messages that a stateless client sent. The newest is the user's."""

    def __init__(
        self, hasher: Hasher, messages: Sequence[Message], user: str | None, *, deep: bool = False
    ) -> None:
        self.messages, self.hasher, self.user = messages, hasher, user
        user_role, end = Role.USER, len(messages)
        unanswered_from = end
        while unanswered_from and messages[unanswered_from - 1].role is user_role:
            unanswered_from -= 1
        self.unanswered_from = unanswered_from
        """The index of the first of the user's messages that the list ends with."""
        previous = unanswered_from
        while previous and messages[previous - 1].role is not user_role:
            previous -= 1
        self.opening = not previous
        """This is the user's first turn, so many conversations may have the same messages."""

        lengths = {previous, unanswered_from, *range(unanswered_from, end + 1)[-_LOOK_BACK:]} - {0}
        if deep:
            ends = [at for at, message in enumerate(messages, 1) if message.role is user_role]
            lengths.update(ends[-_DEEP_LOOK_BACK:])
        self.prefixes: dict[str, int] = {}
        """For the longest few prefixes of the list, their fingerprints and their lengths."""
        serialized, done = _serialized(messages), 0
        hashing = self._hashing = hasher.start(f"history\0{user}")
        for length in sorted(lengths):
            hashing.update("".join(serialized[done:length]).encode("utf-8", "surrogatepass"))
            self.prefixes[hashing.hexdigest()], done = length, length
        self.asked = hashing.hexdigest()
        self._serialized = serialized
        self.known_recent: tuple[str, ...] | None = None
        """`recent`, once it has been worked out or a record has supplied it."""

    @property
    def recent(self) -> tuple[str, ...]:
        """The hashes of the last few messages before the user's unanswered ones."""
        if self.known_recent is None:
            end = self.unanswered_from
            self.known_recent = self._hashes(self._serialized[max(0, end - RECENT_MESSAGES) : end])
        return self.known_recent

    def answered_by(self, replies: Sequence[Message]) -> tuple[str, tuple[str, ...]]:
        """The fingerprint and the recent hashes that the next request will show."""
        hashing, serialized = self._hashing.copy(), _serialized([m for m in replies if m.text])
        if not serialized:
            return "", ()
        hashing.update("".join(serialized).encode("utf-8", "surrogatepass"))
        added = [*self._serialized[self.unanswered_from :], *serialized][-RECENT_MESSAGES:]
        return hashing.hexdigest(), (*self.recent, *self._hashes(added))[-RECENT_MESSAGES:]

    def with_answer(self, recent: Sequence[str], replies: Sequence[Message]) -> tuple[str, ...]:
        return (*recent, *self._hashes(_serialized(replies)))[-RECENT_MESSAGES:]

    def _hashes(self, serialized: Sequence[str]) -> tuple[str, ...]:
        hashes, start = [], self.hasher.start(f"message\0{self.user}")
        for message in serialized:
            hashing = start.copy()
            hashing.update(message.encode("utf-8", "surrogatepass"))
            hashes.append(hashing.hexdigest()[:12])
        return tuple(hashes)
