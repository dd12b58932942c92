"""The signals of a user's turn: measures it against the earlier turns, and asks the model."""

from math import log
from operator import ne

from msgspec.structs import replace

from kaoiro.conversation.context import (
    RECENT_TURNS,
    AnswerSummary,
    DialogueContext,
    UserContext,
    moved,
)
from kaoiro.conversation.lang import DIALOGUE_LANGUAGES
from kaoiro.conversation.language import DialogueLanguage
from kaoiro.conversation.rules import URGENT
from kaoiro.conversation.signal_model import (
    LIKELY,
    Features,
    SignalModel,
    probability,
    signals_of,
)
from kaoiro.conversation.turn import Role, Signal, Turn, TurnDigest
from kaoiro.conversation.word_model import OBJECTIONS, WORD_HEADS
from mlask import Polarity

_NO_ANSWER = AnswerSummary()
_MOST_TERMS = 20  # kept of a user's turn: the request comes first, and the state stays small
_ODDS = [f"odds of {head}" for head in WORD_HEADS[Role.USER]]
_OBJECTIONS = {f"user_{head}" for head in ("objects", *OBJECTIONS)}
# These react to an answer, so they cannot hold before the agent has spoken.
_REACTIONS = {"user_approves", *_OBJECTIONS} - {"user_complains"}
_HOSTILE = (*_OBJECTIONS, "user_abusive", "user_negative")
_DECIMALS = 3  # the stored state tells no more than it has to
_MOST_TURNS = 6  # the long chats that the model learned from are calm, but length is no excuse
_STORY_TURNS = 3  # a story goes on for a few turns without naming its subject again
_LISTED_OBJECTIONS = (
    *("user_abusive", "user_complains", "user_remarks", "user_gives_up"),
    *("user_corrects", "user_cold", "user_puzzled", "user_exclaims"),
)
_LISTED = (
    *("user_asks_for_person", *_LISTED_OBJECTIONS, "user_negative"),
    *("user_thanks", "user_approves", "user_engaged"),
)
_SURE = 0.8
_FAINTEST_OBJECTION = 0.03
_REPEATED = 0.3  # the product of the two shares of terms, from which a turn is like an earlier one
_CONFIDING_DECAY = 0.95  # for each turn; a troubled user does not say so in every one


def user_signals(
    context: DialogueContext, turn: Turn, model: SignalModel
) -> tuple[DialogueContext, tuple[Signal, ...]]:
    after, features = measure_user(context, turn)
    if not features:
        return after, turn.cues if turn.affect.foreign else ()  # at most a request for a person
    likelihoods = model.likelihoods(features)
    # In a long talk about troubles, many turns sound like a complaint, a plea or an insult.
    least = _SURE if _confides(features) else LIKELY
    strengths = {name: value for name, value in likelihoods.items() if value >= least}
    if _shows_no_objection(features):
        strengths = {name: value for name, value in strengths.items() if name not in _OBJECTIONS}
    if _is_outburst(features):
        strengths["user_complains"] = 1.0
    strengths = _plainly_urgent(features) | strengths
    if features["resent"]:
        strengths["user_repeats"] = 1.0
    if "user_objects" in strengths:
        if features["user_remarks"] and context.answer:
            strengths["user_remarks"] = strengths["user_objects"]
    elif strengths.keys().isdisjoint(_HOSTILE):
        strengths = _feelings(features, turn) | _length_signals(turn, context) | strengths
    if not context.agent.recent and context.answer is None:
        strengths = {name: value for name, value in strengths.items() if name not in _REACTIONS}
    return after, signals_of(strengths, turn.cues)


def measure_user(context: DialogueContext, turn: Turn) -> tuple[DialogueContext, Features]:
    """The context after the turn, and the turn's features. An unread turn has none."""
    user, answer = context.user, context.answer or _NO_ANSWER
    if not turn.odds:
        # We cannot tell what the user asked, so no answer to it counts as repeating or ignoring.
        return DialogueContext(replace(user, expects_same=True), context.agent), {}
    now = turn.digest
    if len(now.terms) > _MOST_TERMS:
        now = replace(now, terms=now.terms[:_MOST_TERMS])
    cues = {cue.name: cue.strength for cue in turn.cues}
    features = dict(zip(_ODDS, turn.odds, strict=True))
    objects = probability(features["odds of objects"])
    confides = probability(features["odds of confides"])
    old_share, kept_share, same = _overlap(now, user)
    another_item = "user_moves_on" in cues or _swaps_an_item(now, user)
    log_length, failure = log(_length(turn) + 1), answer.failure
    in_story = user.story_turns_left > 0 or "user_tells_of_others" in cues
    features |= {
        "objects": objects,
        "opens": not user.recent,
        "turns so far": log(user.turns + 1),
        "length": log_length,
        "shorter than usual": max(user.usual_log_length - log_length, 0.0),
        "asks": now.asks,
        "old terms": old_share,
        "kept terms": kept_share,
        "old terms, asks": old_share * now.asks,
        # An address may well be given for billing, and then again for delivery.
        "resent": same and not answer.confirms and (now.asks or answer.missed or not answer.asks),
        "one term changed": _changes_one_term(now, user),
        "another item": another_item,
        "amends": "user_amends" in cues,
        "revises": "user_revises" in cues,
        "addresses": "user_addresses" in cues,
        "in a story": in_story,
        "has objected": user.objection,
        "has just objected": user.objected,
        "has confided": user.confiding,
        "has confided, objects": user.confiding * objects,
        "agent consoles": context.agent.consoling,
        "agent consoles, objects": context.agent.consoling * objects,
        "agent chats": context.agent.chatting,
        "agent chats, objects": context.agent.chatting * objects,
        "agent chats, has objected": context.agent.chatting * user.objection,
        "agent chats, old terms": context.agent.chatting * old_share,
        "answer failed": failure,
        "answer failed, objects": failure * objects,
        "answer failed, old terms": failure * old_share,
        "asked to try again": answer.admitted * (1 - min(context.agent.failure, 1.0)),
        "earlier answers failed": context.agent.failure,
        "answer asks": answer.asks,
        "answer questions": answer.questions,
        "answer confirms": answer.confirms,
    }
    for name in _LISTED:
        features[name] = cues.get(name, 0.0)

    usual = (
        moved(user.usual_log_length, log_length) if user.recent else round(log_length, _DECIMALS)
    )
    user = UserContext(
        recent=(*user.recent[1 - RECENT_TURNS :], now),
        usual_log_length=usual,
        story_turns_left=_STORY_TURNS
        if cues.get("user_tells_of_others") == 1
        else max(user.story_turns_left - 1, 0),
        objected=objects >= LIKELY,
        expects_same="user_thanks" in cues or "user_asks_again" in cues,
        expects_similar=another_item or "user_revises" in cues or "user_amends" in cues,
        repeated=same or old_share * kept_share >= _REPEATED,
        turns=min(user.turns + 1, _MOST_TURNS),
        last_objection=round(objects, _DECIMALS),
        objection=moved(user.objection, objects if user.recent else 0.0),
        confiding=round(max(confides, user.confiding * _CONFIDING_DECAY), _DECIMALS),
    )
    return DialogueContext(user, context.agent), features


_MIN_SHARED_TERMS = 2  # one shared kanji may be chance
_MOST_ITEM_TERMS = 3  # an elliptical question, such as 大阪店は？, names no more than this


def _overlap(now: TurnDigest, user: UserContext) -> tuple[float, float, bool]:
    """With the likest earlier turn: the shares of each one's terms that the other has too, and
    whether the two are the same text.
    """
    terms, best = set(now.terms), (0.0, 0.0, False)
    for old in user.recent:
        shared = len(terms.intersection(old.terms))
        if shared >= _MIN_SHARED_TERMS:
            same = now.text_hash == old.text_hash
            best = max(best, (shared / len(terms), shared / len(old.terms), same))
    return best


def _changes_one_term(now: TurnDigest, user: UserContext) -> bool:
    """Whether this is the last turn word for word, but for a size, a colour or a number."""
    before = user.recent[-1].terms if user.recent else ()
    if len(before) != len(now.terms) or len(before) <= _MIN_SHARED_TERMS:
        return False
    return sum(map(ne, before, now.terms)) == 1


def _swaps_an_item(now: TurnDigest, user: UserContext) -> bool:
    """Whether this is the last question about another item: Sの在庫は, then Mの在庫は or Lは？"""
    terms, before = set(now.terms), set(user.recent[-1].terms if user.recent else ())
    shared = len(terms & before)
    added, dropped = len(terms) - shared, len(before) - shared
    if not (added and dropped):
        return False
    if not shared:
        return now.asks and added <= _MOST_ITEM_TERMS
    return shared >= added and shared >= dropped


def _shows_no_objection(features: Features) -> bool:
    """A bad answer makes an objection likely, but the turn itself must show some sign of one."""
    if features["one term changed"] and features["answer failed"] < LIKELY:
        return True  # the same question about another item
    # Most who ask for a person also complain, so the word model hears a complaint in any request.
    if features["user_asks_for_person"] == 1 and features["answer failed"] < LIKELY:
        return not any(features[name] for name in (*_LISTED_OBJECTIONS, "old terms"))
    return features["objects"] < _FAINTEST_OBJECTION and not features["old terms"]


def _is_outburst(features: Features) -> bool:
    """Plain anger that names no other target is aimed at the agent, whatever the model says."""
    is_angry = features["user_complains"] == 1 or features["user_exclaims"] == 1
    elsewhere = features["in a story"] and not features["addresses"]
    return is_angry and not elsewhere and not _confides(features)


def _plainly_urgent(features: Features) -> dict[str, float]:
    """A listed request or insult that the word model also hears is one, however often it is said.

    The signal model has seen few users say the same again, and takes that for a mere complaint.
    """
    if features["opens"] or features["in a story"] or _confides(features):
        return {}
    if features["agent chats"] >= LIKELY:  # it may be a role play
        return {}
    heard = {name: features[f"odds of {name.removeprefix('user_')}"] for name in URGENT}
    return {
        name: probability(odds) for name, odds in heard.items() if features[name] == 1 and odds > 0
    }


def _confides(features: Features) -> bool:
    return features["has confided"] + features["agent consoles"] >= LIKELY


def _feelings(features: Features, turn: Turn) -> dict[str, float]:
    """What the lexicons found in a turn that objects to nothing."""
    # After a failure, thanks may be mere courtesy, which only the model can tell.
    failed = features["answer failed"] >= LIKELY or features["has just objected"]
    names = [] if failed else ["user_thanks", "user_approves", "user_engaged"]
    is_about_us = not (features["in a story"] or _confides(features))
    if is_about_us:
        names.append("user_negative")
    found = {name: features[name] for name in names if features[name]}
    if _language(turn).valence_counts:
        if turn.affect.polarity is Polarity.POSITIVE and not failed:
            found["user_sounds_positive"] = turn.affect.valence
        elif (
            turn.affect.polarity is Polarity.NEGATIVE
            and is_about_us
            and "user_negative" not in found
        ):
            found["user_sounds_negative"] = -turn.affect.valence
    return found


def _language(turn: Turn) -> DialogueLanguage:
    assert turn.language, "a foreign turn is not measured"
    return DIALOGUE_LANGUAGES[turn.language]


# Length is measured and not learned. It is compared as a logarithm, so a difference is a ratio.

_MOST_CURT_LENGTH = 10  # characters: そうですか is curt, and a whole sentence is not
_CURT_MARGIN = 0.2  # lengths vary by about a fifth for no reason
_PLAIN_LOG_LENGTH = log(12)  # a short sentence
_ELABORATE_LOG_RATIO = 1.5  # a turn 4.5 times as long as that has full strength
_FAINTEST = 0.1


def _length(turn: Turn) -> float:
    """In Japanese characters, so that a change of language is no change of length."""
    return turn.length / _language(turn).letters_per_unit


def _length_signals(turn: Turn, context: DialogueContext) -> dict[str, float]:
    length = _length(turn)
    log_length = log(length + 1)
    found = {"user_elaborates": (log_length - _PLAIN_LOG_LENGTH) / _ELABORATE_LOG_RATIO}
    # A question is often short, and so are an answer to one and a word of thanks.
    may_be_short = turn.digest.asks or (context.answer and context.answer.asks)
    praises = any(cue.name in ("user_thanks", "user_approves") for cue in turn.cues)
    if length <= _MOST_CURT_LENGTH and not (may_be_short or praises):
        found["user_curt"] = context.user.usual_log_length - log_length - _CURT_MARGIN
    return {name: strength for name, strength in found.items() if strength >= _FAINTEST}
