"""A rule has conditions and actions. Each is one `[[rules]]` table of the config file."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from kaoiro.conversation.lang.ja import texts
from kaoiro.conversation.outcome import Action, Counteraction
from kaoiro.conversation.signals import SIGNALS
from kaoiro.conversation.translations import Translatable, in_language, texts_in, translatable
from kaoiro.conversation.verdict import Cause
from mlask.lang import LANGUAGES

_LONGEST_TEXT = 4000  # characters; a hint is sent with a request, and is paid for in tokens
_LONGEST_NAME = 64  # characters; a rule's name is stored in the state and sent in events
_LONGEST_PHRASE = 64  # characters
_PLACEHOLDERS = ("advice", "reasons", "phrases")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_MOST_ADVICE = 2  # sentences in one hint, which has to stay short enough to follow


class Trigger(StrEnum):
    DRIFT = "drift"  # an episode starts, or gets worse
    HANDOFF_REQUEST = "handoff_request"
    ABUSE = "abuse"
    RECOVERY = "recovery"
    TURN = "turn"  # any user turn
    VERDICT = "verdict"  # any answer of the judge


class Findings(NamedTuple):
    """What a rule can ask for beside signals. A turn has the first, and a verdict the others."""

    phrases: tuple[str, ...] = ()
    causes: tuple[Cause, ...] = ()
    topic: str = ""


class Occurrence(NamedTuple):
    level: int
    """How many times this trigger has occurred in the conversation, including this time."""
    reasons: tuple[str, ...]
    findings: Findings = Findings()


Text = Annotated[str, Field(min_length=1, max_length=_LONGEST_TEXT, pattern=r"\S")]
Wording = Annotated[Translatable, translatable(Text)]
Words = Annotated[str, Field(max_length=_LONGEST_PHRASE, pattern=r"\S")]
Count = Annotated[int, Field(ge=1, strict=True)]
Attitude = Annotated[float, Field(ge=-1, le=1)]


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, Field(pattern=rf"^[\w.-]{{1,{_LONGEST_NAME}}}$")]
    on: Trigger
    min_level: Count = 1
    max_level: Count | None = None
    signals: tuple[str, ...] = ()
    """At least one of these is among the reasons."""
    phrases: tuple[Words, ...] = ()
    """The user's turn holds at least one of these."""
    causes: tuple[Cause, ...] = ()
    """The verdict finds a new failure with one of these causes."""
    topics: tuple[Words, ...] = ()
    """The verdict gives a new topic that holds one of these."""
    attitude_below: Attitude | None = None
    attitude_above: Attitude | None = None
    cooldown: Annotated[int, Field(ge=0, strict=True)] = 0
    """After it has acted, the rule is skipped for this many user turns."""
    limit: Count | None = None
    """The most times that it acts in one conversation."""

    hint: Wording | None = None
    notify: Wording | None = None
    reply: Wording | None = None
    reroute: Text | None = None

    def actions_used(self) -> set[Action]:
        return {action for action in Action if getattr(self, action) is not None}

    def upstreams_used(self) -> set[str]:
        return {self.reroute} if self.reroute else set()

    @field_validator("hint", "notify", mode="before")
    @classmethod
    def _default_text(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, bool):
            return value
        defaults = _DEFAULT_HINTS if info.field_name == "hint" else _DEFAULT_NOTICES
        on = info.data.get("on")
        if value and on is not None and on not in defaults:
            raise ValueError(f'there is no default text for on = "{on}"; write one')
        return defaults[on] if value and on else None

    @field_validator("hint", "notify", "reply")
    @classmethod
    def _known_placeholders(cls, text: Translatable | None) -> Translatable | None:
        every = " ".join(text.values()) if isinstance(text, dict) else text or ""
        for name in re.findall(r"\{([a-z_]+)\}", every):
            if name not in _PLACEHOLDERS:
                raise ValueError(
                    f"{{{name}}} is unknown; use {{advice}}, {{reasons}} or {{phrases}}"
                )
        return text

    @field_validator("phrases")
    @classmethod
    def _phrases_have_words(cls, phrases: tuple[str, ...]) -> tuple[str, ...]:
        for phrase in phrases:
            for language in LANGUAGES.values():
                language.phrase_key(phrase)
        return phrases

    @property
    def needs_judge(self) -> bool:
        return bool(self.causes or self.topics) or self.on is Trigger.VERDICT

    @field_validator("signals")
    @classmethod
    def _known_signals(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in SIGNALS:
                raise ValueError(f"{name!r} is not a signal; choose from {', '.join(SIGNALS)}")
        return names

    @model_validator(mode="after")
    def _can_act(self) -> Self:
        if not self.actions_used():
            raise ValueError("it has no action; give hint, notify, reply or reroute")
        if self.reply and self.hint:
            raise ValueError("a reply takes the agent's place, so the hint would reach nobody")
        if self.max_level is not None and self.max_level < self.min_level:
            raise ValueError("max_level is below min_level, so it could never act")
        for name in self.signals:
            other_trigger = self.on in URGENT.values() and URGENT.get(name) is not self.on
            if other_trigger or (self.on is Trigger.DRIFT and SIGNALS[name].good):
                raise ValueError(f'{name} is never a reason for on = "{self.on}"; use on = "turn"')
        if self.needs_judge and (self.phrases or self.on is Trigger.TURN):
            raise ValueError(
                'phrases are found in a turn (on = "turn"), and causes and topics in a verdict '
                '(on = "verdict"), so it could never act'
            )
        low, high = self.attitude_above, self.attitude_below
        if (-1 if low is None else low) >= (1 if high is None else high):
            raise ValueError("no attitude lies in its range, so it could never act")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_rule(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return handler(data)
        except ValidationError as error:
            if not isinstance(data, Mapping) or "name" not in data:
                raise
            causes = [
                "".join(f"{key}: " for key in fault["loc"])
                + fault["msg"]
                .removeprefix("Value error, ")
                .replace("Extra inputs are not permitted", "a rule has no such key")
                for fault in error.errors()
            ]
            raise ValueError(f"rule {data['name']!r}: {'; '.join(causes)}") from None


_DEFAULT_HINTS = {
    Trigger.DRIFT: texts.CLARIFY,
    Trigger.HANDOFF_REQUEST: texts.OFFER_PERSON,
    Trigger.ABUSE: texts.STAY_CALM,
}
_DEFAULT_NOTICES = dict.fromkeys(Trigger, texts.NOTIFY) | {
    Trigger.DRIFT: texts.NOTIFY_DRIFT,
    Trigger.HANDOFF_REQUEST: texts.NOTIFY_HANDOFF,
    Trigger.ABUSE: texts.NOTIFY_ABUSE,
}

DEFAULT_RULES = (
    Rule(name="offer-person", on=Trigger.HANDOFF_REQUEST, hint=texts.OFFER_PERSON),
    Rule(name="call-staff", on=Trigger.HANDOFF_REQUEST, notify=texts.NOTIFY_HANDOFF, cooldown=5),
    Rule(name="stay-calm", on=Trigger.ABUSE, max_level=1, hint=texts.STAY_CALM),
    Rule(name="set-boundary", on=Trigger.ABUSE, min_level=2, hint=texts.SET_BOUNDARY),
    Rule(name="report-abuse", on=Trigger.ABUSE, notify=texts.NOTIFY_ABUSE, cooldown=5),
    Rule(name="clarify", on=Trigger.DRIFT, max_level=1, hint=texts.CLARIFY),
    Rule(name="change-approach", on=Trigger.DRIFT, min_level=2, hint=texts.CHANGE_APPROACH),
    Rule(
        name="notify-staff", on=Trigger.DRIFT, min_level=3, notify=texts.NOTIFY_DRIFT, cooldown=10
    ),
)

RuleFirings = dict[str, tuple[int, int]]
"""For each rule that has acted: how many times, and at which user turn it last did."""

URGENT = {"user_asks_for_person": Trigger.HANDOFF_REQUEST, "user_abusive": Trigger.ABUSE}
"""The signals that have a trigger of their own, and are never held out."""


def apply_rules(
    rules: Sequence[Rule],
    occurrences: Mapping[Trigger, Occurrence],
    fired: RuleFirings,
    *,
    user_turn: int,
    handled_at: int,
    attitude: float,
    holdout: bool,
    language: str,
) -> tuple[RuleFirings, tuple[Counteraction, ...]]:
    """The counteractions of one user turn or verdict. Every notice is kept, but only the first
    hint, reply and reroute.
    """
    due = [
        rule
        for rule in rules
        if rule.on in occurrences
        and _conditions_hold(rule, occurrences[rule.on], attitude)
        and _may_act_again(rule, fired, user_turn, handled_at)
    ]
    if not due:
        return fired, ()
    due.sort(key=lambda rule: not _is_urgent(rule, occurrences[rule.on]))
    fired = dict(fired)
    counteractions: list[Counteraction] = []
    for rule in due:
        _, reasons, findings = occurrences[rule.on]
        phrases = [phrase for phrase in rule.phrases if phrase in findings.phrases]
        urgent = _is_urgent(rule, occurrences[rule.on])
        taken = {each.action for each in counteractions} - {Action.NOTIFY}
        actions = sorted(rule.actions_used() - taken)
        for action in actions:
            value, reroutes = getattr(rule, action), action is Action.REROUTE
            counteractions.append(
                Counteraction(
                    action,
                    rule.name,
                    reasons,
                    text=""
                    if reroutes
                    else fill_placeholders(
                        in_language(value, language), reasons, phrases, language
                    ),
                    upstream=value if reroutes else "",
                    held_out=holdout and not urgent and action is not Action.NOTIFY,
                    urgent=urgent,
                )
            )
        if actions:
            fired[rule.name] = (fired.get(rule.name, (0, 0))[0] + 1, user_turn)
    return fired, tuple(counteractions)


def fill_placeholders(
    text: str, reasons: Sequence[str], phrases: Sequence[str] = (), language: str = "ja"
) -> str:
    """Fill in advice on the main reasons, the labels of all, and the phrases that matched."""
    # An operator's one Japanese text for every conversation must not end up half in English.
    own = texts_in("ja" if _HIRAGANA.search(text) else language)
    advice = [own.ADVICE[reason] for reason in reasons if reason in own.ADVICE]
    labels = [own.LABELS[reason] for reason in reasons if reason in own.LABELS]
    text = text.replace("{advice}", "".join(advice[:_MOST_ADVICE]))
    text = text.replace("{phrases}", own.LABEL_SEPARATOR.join(phrases) or "-")
    return text.replace("{reasons}", own.LABEL_SEPARATOR.join(labels) or "-")


def _is_urgent(rule: Rule, occurrence: Occurrence) -> bool:
    named = set(URGENT).intersection(rule.signals, occurrence.reasons)
    return rule.on in URGENT.values() or (rule.on is Trigger.TURN and bool(named))


def _conditions_hold(rule: Rule, occurrence: Occurrence, attitude: float) -> bool:
    found = occurrence.findings
    return (
        rule.min_level <= occurrence.level <= (rule.max_level or occurrence.level)
        and (not rule.signals or not set(rule.signals).isdisjoint(occurrence.reasons))
        and (not rule.phrases or not set(rule.phrases).isdisjoint(found.phrases))
        and (not rule.causes or not set(rule.causes).isdisjoint(found.causes))
        and (not rule.topics or any(folded(each) in folded(found.topic) for each in rule.topics))
        and (rule.attitude_below is None or attitude < rule.attitude_below)
        and (rule.attitude_above is None or attitude > rule.attitude_above)
    )


def folded(topic: str) -> str:
    """A topic as it is compared, whatever its width and letter case."""
    return unicodedata.normalize("NFKC", topic).casefold().strip()


def _may_act_again(rule: Rule, fired: RuleFirings, user_turn: int, handled_at: int) -> bool:
    if rule.name not in fired:
        return True
    times, last = fired[rule.name]
    rested = user_turn - last > rule.cooldown or last <= handled_at < user_turn
    return rested and (rule.limit is None or times < rule.limit)
