"""What the state keeps of earlier turns, so that a new turn can be compared with them.

These structs are stored as arrays. Add a new field at the end, with a default.
"""

from msgspec import Struct

from kaoiro.conversation.turn import TurnDigest

RECENT_TURNS = 3  # of each side; a subject that returns later than this is no repetition
_SMOOTHING = 0.3  # the newest turn's share of a moving average


def moved(average: float, value: float) -> float:
    """A moving average. It is rounded, so that the stored state tells no more than it has to."""
    return round(average + _SMOOTHING * (value - average), 3)


class UserContext(Struct, frozen=True, array_like=True):
    recent: tuple[TurnDigest, ...] = ()
    usual_log_length: float = 0.0
    """A moving average of the logarithm of the turns' lengths."""
    story_turns_left: int = 0
    """For this many more turns, strong words are taken to be about someone else."""
    objected: bool = False
    """The last turn objected to the agent's answer."""
    expects_same: bool = False
    """The last turn asked to hear something again, or thanked, so any answer may recur."""
    expects_similar: bool = False
    """The last turn named another item or asked for an edit, so a similar answer is right."""
    repeated: bool = False
    """The last turn repeated or rephrased an earlier one."""
    turns: int = 0
    """Only the first few are counted."""
    last_objection: float = 0.0
    """How likely it is that the last turn objected, by its words alone."""
    objection: float = 0.0
    """A moving average of that."""
    confiding: float = 0.0
    """How surely the user has lately told of troubles of their own."""


class AnswerSummary(Struct, frozen=True, array_like=True):
    """What the agent has done since the user last spoke."""

    asks: bool = False
    """Its last message holds a question or a request."""
    questions: bool = False
    """That message asks for information, and not for something to be done."""
    missed: bool = False
    """One of its messages clearly failed."""
    doubtful: bool = False
    """Not used. It keeps its place, because stored records are arrays."""
    confirms: bool = False
    """Its last message asks the user to give something a second time, as a check."""
    failure: float = 0.0
    """How likely it is that one of its messages failed."""
    admitted: float = 0.0
    """How likely it is that its last message says so itself."""


class AgentContext(Struct, frozen=True, array_like=True):
    recent: tuple[TurnDigest, ...] = ()
    text_hashes: tuple[int, ...] = ()
    """The hashes of its last turns. They reach further back than `recent`, to find a loop."""
    apologies: int = 0
    """The number of exchanges in a row in which it apologised."""
    sentence_hashes: tuple[int, ...] = ()
    """Of its latest sentences, to know a fixed greeting or sign-off."""
    failure: float = 0.0
    """The fading sum of the likelihoods that its answers failed, before the latest."""
    last_failure: float = 0.0
    """The same with the latest."""
    consoling: float = 0.0
    """A moving average of how surely its answers console, as a counsellor's do."""
    chatting: float = 0.0
    """The same for free talk, in which a follow-up question is seldom an objection."""


class DialogueContext(Struct, frozen=True, array_like=True):
    user: UserContext = UserContext()
    agent: AgentContext = AgentContext()
    answer: AnswerSummary | None = None
    """None until the agent has answered the user's last turn."""
