"""The value that carries one exchange through the stages."""

import asyncio
import time
from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from kaoiro.conversation import Action, Counteraction, Role, Turn, Verdict
from kaoiro.observation import Observation
from kaoiro.pipeline.fingerprints import Fingerprints, Hasher
from kaoiro.pipeline.record import AppendedHint, LoadedRecord, Record, StaffReply
from kaoiro.pipeline.route import LiveRoute
from kaoiro.prompts import Call
from kaoiro.protocols import Adapter, Exchange, Message, Request


class Plan(Struct, frozen=True):
    """What a request carries to the agent, or what the bot that posted a turn is told to do."""

    attitude: float
    counteractions: Sequence[Counteraction] = ()
    reroute: str = ""
    """The name of the upstream that this turn or an earlier one was rerouted to."""
    message_id: str | None = None

    def get(self, action: Action) -> Counteraction | None:
        for counteraction in self.counteractions:
            if counteraction.action is action:
                return counteraction
        return None

    @property
    def hint(self) -> str | None:
        """A hint of the staff's goes together with a rule's."""
        hints = [each.text for each in self.counteractions if each.action is Action.HINT]
        return "\n".join(hints) or None


class Flow(Struct):
    """A user's turn and the answer to it.

    The user's turn goes through the stages first, and the answer goes through them later. Each
    group of fields below is filled in by the stage that is named above it.
    """

    route: LiveRoute
    hasher: Hasher
    """Keyed by the agent and the tenant, so that their conversations never meet."""
    request: Request | None = None
    """None for a turn that the bot posted itself."""
    started_at: float = field(default_factory=time.perf_counter)
    """When the request arrived, and its time budget began."""
    queued: float = 0.0
    """The seconds that it waited behind other requests."""
    reserved: int = 0
    """The bytes of the memory budget that it holds until `Pipeline.end`."""

    socket: bytes = b""
    """The number of the WebSocket that the turn came on."""
    traceparent: str | None = None
    """Of a posted turn. A relayed one has it in its request's headers."""

    # parse
    adapters: Sequence[Adapter] = ()
    """Those that claim the request. Once it is parsed, the one that understood it."""
    exchange: Exchange | None = None
    abilities: frozenset[Action] = frozenset()
    """The actions that the request can carry."""
    call: Call | None = None
    """What a request to a language model is for."""
    internal: bool = False
    """The request is the app's own call. Identify may correct this."""
    agent_version: str | None = None
    wrapped: bool = False
    """The words for the user were only a part of the agent's answer."""
    waiting_since: float | None = None
    """When the user spoke. None once the agent has answered."""

    # What is going through the stages now
    messages: Sequence[Message] = ()
    """One message of the user's, or several of the agent's in one conversation."""
    verdict: Verdict | None = None
    """In place of messages: the judge's answer."""
    acting: bool = False
    paused: bool = False
    task: asyncio.Task[None] | None = None
    """With a remote store, the stages run in this task."""
    shed: bool = False
    """There is no time to analyse the turn."""
    late: bool = False
    """We stopped waiting for that task, so the request has left."""

    # identify
    loaded: LoadedRecord | None = None
    """The record as the store holds it, as far as we know."""
    record: Record | None = None
    """A copy to change. None if the messages belong to no conversation, or were skipped."""
    repeat: bool = False
    """The user's turn was counted before, so the record stays as it is."""
    unseen: Sequence[tuple[Message, bool]] = ()
    """The messages that the record has not seen, each with whether it counts in the metrics."""
    key: str = ""
    """The store's key of the conversation that the answer belongs to."""
    answer_index: int | None = None
    """Where the answer goes, if it replaces any earlier answer to the same turn."""
    fingerprints: Fingerprints | None = None
    joined: bool = False
    """The request answers a turn that another request showed."""
    lookalike: bool = False
    """The request may as well be another user's, who has sent the same messages."""
    earlier_hints: Mapping[int, str] = {}
    """The hints to put back, by the index of their message in the request."""

    # takeover
    taken_over: bool = False
    withheld: tuple[Message, ...] = ()
    """The user's messages that the agent must not get."""
    staff_hint: Counteraction | None = None
    reply: StaffReply | None = None
    """What the user got in the agent's place. It goes through the stages as the answer."""

    # read
    turns: dict[int, Turn] = {}
    """By the `id` of their message."""

    # step
    observations: list[Observation] = []

    # decide
    attitude: float | None = None
    plan: Plan | None = None
    """None if the agent must be told nothing."""

    # rewrite
    new_hint: AppendedHint | None = None
    """To be kept in the record once the agent has accepted the request."""
    hint_accepted: bool | None = None

    @property
    def from_user(self) -> bool:
        return not self.verdict and self.messages[0].role is Role.USER

    def waited(self, seconds: float) -> None:
        """The whole request arrived this long ago."""
        self.started_at, self.queued = time.perf_counter() - seconds, seconds

    def start(self, messages: Sequence[Message], *, acting: bool, paused: bool) -> None:
        self.messages, self.acting, self.paused, self.turns = messages, acting, paused, {}
        if self.plan and self.plan.get(Action.HINT):
            self.abilities = frozenset()  # a batch of turns has one set of headers, so one hint

    def abandon(self) -> None:
        """The turn goes no further. The answer to a turn that was not saved is not saved either."""
        self.record = self.loaded = None
        if self.from_user:
            self.key, self.withheld = "", tuple(m for m in self.withheld if m not in self.messages)
