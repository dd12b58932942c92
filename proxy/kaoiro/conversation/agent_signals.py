"""The signals of an agent's turn: measures it against the earlier turns, and asks the model."""

from math import log

from msgspec.structs import replace

from kaoiro.conversation.context import (
    RECENT_TURNS,
    AgentContext,
    AnswerSummary,
    DialogueContext,
    moved,
)
from kaoiro.conversation.signal_model import LIKELY, Features, SignalModel, probability, signals_of
from kaoiro.conversation.turn import Role, Signal, Turn
from kaoiro.conversation.word_model import WORD_HEADS

_FAILED_ANSWER = AnswerSummary(missed=True, failure=1.0, admitted=1.0)
_MOST_TEXT_HASHES = 16  # enough for a menu of several steps to come round twice
_MOST_SENTENCE_HASHES = 24
_SLOW_AT_LIMIT = 0.5  # `agent_slow` grows with the wait, and is 1 at twice the profile's limit
_MIN_CONTENT_TERMS = 2  # a turn with fewer terms is a formula, such as かしこまりました
_ODDS = [f"odds of {head}" for head in WORD_HEADS[Role.AGENT]]
_LISTED = (
    *("agent_misunderstands", "agent_fails", "agent_apologises", "agent_admits"),
    *("agent_answers", "agent_questions", "agent_confirms"),
)
_CROSSED = {
    name: (f"{name}, user objected", f"{name}, expected")
    for name in ("same text", "same as the last", "nothing new", "likeness", "reworded")
}
_ADMISSIONS = ("agent_misunderstands", "agent_fails")
_DOUBTFUL = 0.3
_EARLIER_SHARE = 0.7  # of the failures so far that counts at the next answer


def agent_signals(
    context: DialogueContext, turn: Turn, model: SignalModel, slow_seconds: float
) -> tuple[DialogueContext, tuple[Signal, ...]]:
    strengths = {}
    if turn.latency is not None and turn.latency > slow_seconds:
        strengths["agent_slow"] = _SLOW_AT_LIMIT * turn.latency / slow_seconds
    if turn.failed:
        failed = DialogueContext(context.user, context.agent, _FAILED_ANSWER)
        return failed, signals_of(strengths | {"agent_fails": 1.0}, ())

    cues = {cue.name: cue.strength for cue in turn.cues}
    agent, features = measure_agent(context, turn)
    # A greeting answers nothing, though it may explain what to do if the agent fails.
    likelihoods = model.likelihoods(features) if features and context.user.recent else {}
    if likelihoods and features["same formula"] and not (turn.digest.asks or context.user.objected):
        likelihoods["agent_repeats"] = 0.0  # かしこまりました recurs in any good chat
    for name in _ADMISSIONS if likelihoods else ():
        if cues.get(name) == 1:  # the agent says so in as many words
            likelihoods[name] = 1.0
    strengths |= {name: value for name, value in likelihoods.items() if value >= LIKELY}
    earlier = context.answer.failure if context.answer else 0.0
    failure = max(min(sum(likelihoods.values()), 1.0), earlier)
    if likelihoods:
        strengths = _measured_signals(context, features, agent.apologies, failure) | strengths
    if context.answer is None:
        agent = replace(agent, failure=round(_EARLIER_SHARE * agent.last_failure, 3))
    agent = replace(agent, last_failure=round(agent.failure + failure, 3))
    answer = AnswerSummary(
        asks=turn.digest.asks,
        questions="agent_questions" in cues,
        missed=failure >= LIKELY,
        confirms="agent_confirms" in cues,
        failure=round(failure, 3),
        admitted=round(max(likelihoods.get(name, 0.0) for name in _ADMISSIONS), 3),
    )
    return DialogueContext(context.user, agent, answer), signals_of(strengths, turn.cues)


def measure_agent(context: DialogueContext, turn: Turn) -> tuple[AgentContext, Features]:
    """The agent's context after the turn, and the turn's features. An empty turn has none."""
    user, agent, now = context.user, context.agent, turn.digest
    if not turn.odds:
        return agent, {}
    cues = {cue.name: cue.strength for cue in turn.cues}
    terms = set(now.terms)
    # A greeting or a sign-off recurs word for word, so what is new is in the other sentences.
    fresh = {t for key, own in turn.sentences if key not in agent.sentence_hashes for t in own}
    new = fresh.difference(*(old.terms for old in agent.recent))
    said = set(user.recent[-1].terms if user.recent else ())
    said_first = said.difference(*(old.terms for old in (*user.recent[:-1], *agent.recent)))
    same = bool(now.text_hash) and now.text_hash in agent.text_hashes
    likeness = reworded = 0.0
    for old in agent.recent:
        shared = len(terms.intersection(old.terms))
        likeness = max(likeness, shared / (len(terms) + len(old.terms) - shared + 2))
        reworded = max(reworded, len(fresh.intersection(old.terms)) / (len(fresh) + 2))
    is_formula, follows = len(terms) < _MIN_CONTENT_TERMS, bool(agent.recent)
    repetition = {
        "same text": same,
        "same as the last": same and now.text_hash == agent.text_hashes[-1],
        "nothing new": follows and not new and not is_formula,
        "likeness": likeness,
        "reworded": reworded,
    }
    features: Features = dict(zip(_ODDS, turn.odds, strict=True)) | repetition
    expected = user.expects_same or user.expects_similar
    for name, value in repetition.items():
        if_objected, if_expected = _CROSSED[name]
        features[if_objected], features[if_expected] = value * user.last_objection, value * expected
    features |= {
        # The user's new word is all that is new: the frame is the same, and the item is not.
        "frame with a new item": likeness * bool(new & said) * user.expects_similar,
        "same formula": same and is_formula,
        "same question": same and now.asks,
        "loop": same and agent.text_hashes[-1] in agent.text_hashes[:-1],
        "first answer": not follows,
        "goes on": context.answer is not None,
        "terms": log(len(terms) + 1),
        "new terms": log(len(new) + 1) * follows,
        "asks": now.asks,
        "echoes": len(terms & said) / (len(said) + 1),
        "echoes nothing": len(said) >= _MIN_CONTENT_TERMS and terms.isdisjoint(said),
        "takes up": len(terms & said_first) / (len(said_first) + 1),
        "passes over": log(len(said_first - terms) + 1) * follows,
        "only echoes": len(terms) if terms <= said and len(terms) >= _MIN_CONTENT_TERMS else 0,
        "strays": log(len(new - said) + 1) if terms.isdisjoint(said) else 0.0,
        "user asks": bool(user.recent) and user.recent[-1].asks,
        "user objected": user.last_objection,
        "user has objected": user.objection,
        "user repeated": user.repeated,
        "user has confided": user.confiding,
        "has consoled": agent.consoling,
        "has chatted": agent.chatting,
        "user turns": log(user.turns + 1),
        "expects the same": user.expects_same,
        "expects the like": user.expects_similar,
        "has apologised": agent.apologies,
    }
    for name in _LISTED:
        features[name] = cues.get(name, 0.0)

    apologies, consoles = agent.apologies, probability(features["odds of consoles"])
    chats = probability(features["odds of chats"])
    if context.answer is None:
        apologises = "agent_apologises" in cues or "agent_admits" in cues
        apologies = min(apologies + 1, _FULL_APOLOGIES) if apologises else 0
    sentences = dict.fromkeys((*(key for key, _ in turn.sentences), *agent.sentence_hashes))
    return replace(
        agent,
        recent=(*agent.recent[1 - RECENT_TURNS :], now),
        text_hashes=(*agent.text_hashes[1 - _MOST_TEXT_HASHES :], now.text_hash),
        apologies=apologies,
        consoling=moved(agent.consoling, consoles) if follows else round(consoles, 3),
        chatting=moved(agent.chatting, chats) if follows else round(chats, 3),
        sentence_hashes=tuple(sentences)[:_MOST_SENTENCE_HASHES],
    ), features


# These signals state a fact about the text, so they are measured and not learned.

_FULL_APOLOGIES = 3  # this many in a row give `agent_apologises` its full strength
_FULL_PARROT_TERMS = 4  # echoing two words is only a check; echoing a whole sentence is parroting
_RESPONSIVE = 0.3  # the share of the user's terms; fewer recur by chance
_SAME_TEXT = 0.4  # below LIKELY: the text is the same, but the model sees no harm in that


def _measured_signals(
    context: DialogueContext, features: Features, apologies: int, failure: float
) -> dict[str, float]:
    found = {}
    if context.answer is None:  # only an answer's first message has to take up what was said
        # One apology for a broken plate is good service.
        if apologies > 1 and not context.user.expects_similar:
            found["agent_apologises"] = apologies / _FULL_APOLOGIES
        if features["only echoes"] and features["agent_questions"] and not features["user asks"]:
            found["agent_parrots"] = features["only echoes"] / _FULL_PARROT_TERMS
        if features["echoes nothing"] and features["user asks"] and not features["agent_answers"]:
            found["agent_strays"] = 1.0
    if features["same text"] and not (features["expects the same"] or features["expects the like"]):
        found["agent_repeats"] = _SAME_TEXT
    if not found and failure < _DOUBTFUL:
        if features["agent_questions"]:
            found["agent_asks"] = 1.0
        if features["echoes"] >= _RESPONSIVE and context.answer is None:
            found["agent_responds"] = 1.0
    return found
