"""The signals in English, and conversations that change language. All chats are model-written."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from kaoiro.conversation import SIGNALS, Policy, Reader, Role, Rule, State
from kaoiro.conversation.lang import DIALOGUE_LANGUAGES
from kaoiro.conversation.lang.en import texts as english
from kaoiro.conversation.lang.ja import texts as japanese
from kaoiro.conversation.signals import JUDGE_ONLY
from mlask import Analyzer
from tests.support.talking import BOTH, READER, alarms, talk_in_any_language

OPENING = ("When does my contract renew?", "We offer three price plans.")
JAPANESE = ("契約の更新日を教えてください", "四月一日です。")
SHOWN = {
    "user_repeats": (*OPENING, "My question is when my contract renews"),
    "user_corrects": (*OPENING, "No, that's not what I asked"),
    "user_puzzled": (*OPENING, "What? That makes no sense"),
    "user_remarks": (*OPENING, "You are not listening"),
    "user_objects": (*OPENING, "That doesn't answer it"),
    "user_complains": (*OPENING, "This is useless"),
    "user_gives_up": (*OPENING, "Forget it"),
    "user_curt": (
        "I am moving next month, and would like to change the address on my contract",
        "Done.",
        "k",
    ),
    "user_cold": (*OPENING, "Wow, so helpful."),
    "user_negative": (*OPENING[:1], "On the first of April.", "The new prices are outrageous"),
    "user_asks_for_person": ("Can I speak to someone?",),
    "user_abusive": (*OPENING, "you stupid piece of junk"),
    "user_thanks": (*OPENING[:1], "On the first of April.", "Thank you"),
    "user_approves": ("How do I reset it?", "Hold the button for ten seconds.", "That worked"),
    "user_engaged": ("Let's talk about trips", "Where to?", "Kyoto! I love the autumn leaves"),
    "user_sounds_positive": ("Let's talk about trips", "Where to?", "Kyoto is wonderful"),
    "user_sounds_negative": (
        "Let's talk about trips",
        "Where did you go?",
        "Venice. It rained all week and I was miserable",
    ),
    "user_elaborates": (
        "I am moving next month, and need the steps and the papers for a new address",
    ),
    "agent_repeats": (*OPENING, "I asked about the renewal date", OPENING[1]),
    "agent_misunderstands": (OPENING[0], "Sorry, I didn't understand that."),
    "agent_apologises": (
        "My plate arrived in pieces",
        "I apologise for that.",
        "The box was wet as well",
        "My apologies, I will send a new plate.",
    ),
    "agent_parrots": ("I visited Sapporo in the winter", "Did you visit Sapporo in winter?"),
    "agent_strays": ("Does the hotel have a car park?", "Breakfast is served from seven."),
    "agent_deflects": (
        "Do you ship abroad?",
        "Policies vary. Please refer to our website for more information.",
    ),
    "agent_fails": (OPENING[0], "Something went wrong. Please try again later."),
    "agent_asks": ("My jacket came in the wrong size", "Which size do you need?"),
    "agent_responds": (OPENING[0], "Your contract renews on the first of April."),
}
CALM = {
    "a plain no": ("I'd like to book a table", "Do you need a high chair?", "no"),
    "the user's own slip": (
        "Book Monday",
        "Monday is booked.",
        "Sorry, my mistake, I meant Tuesday",
    ),
    "another item": (
        "Is the blue one in stock?",
        "Yes, the blue one is in stock.",
        "What about the red one?",
        "Yes, the red one is in stock.",
    ),
    "staff in a story": (
        "I spoke to an agent yesterday, and she sent me a label. Where do I post it?",
    ),
    "a name like a listed word": ("I need a table", "Under what name?", "Pearson"),
    "a travel agent": ("Can my travel agent change the booking?",),
    "swearing at a thing": ("my damn printer is out of ink, which cartridge do I need",),
    "a quotation": ('How do I say "you are an idiot" in French?',),
    "anger at someone else": (
        "My boss is an idiot and I feel awful",
        "That sounds hard.",
        "He never listens",
    ),
}


def outcomes(*texts, **options):
    return [outcome for _, outcome in talk_in_any_language(*texts, **options)]


def hints(*texts, **options):
    return [c.text for c in outcomes(*texts, **options)[-1].counteractions if c.action == "hint"]


@pytest.mark.parametrize("name", SHOWN)
def test_a_signal_is_shown(name):
    assert name in {signal.name for signal in outcomes(*SHOWN[name])[-1].signals}


def test_every_signal_is_tested_and_has_its_words_in_every_language():
    # Words alone too seldom show that an answer is beside the point, and slowness has no language.
    assert {*SHOWN, "agent_ignores", "agent_slow", *JUDGE_ONLY} == set(SIGNALS)
    for language in DIALOGUE_LANGUAGES.values():
        assert language.texts.LABELS.keys() == SIGNALS.keys()
        assert language.texts.ADVICE.keys() == japanese.ADVICE.keys()


@pytest.mark.parametrize("kind", CALM)
def test_a_look_alike_raises_no_alarm(kind):
    assert alarms(outcomes(*CALM[kind])) == []


@pytest.mark.parametrize(
    "text",
    [
        "this is useless, get me a human",
        "agent",
        "REPRESENTATIVE!!!",
        "is there a real person I can talk to",
        "Could somebody call me back?",
        "i wanna tlak to an opertor",
        "let me talk to ahuman",
        "转人工",
        "人工客服",
        "我要找真人",
        "請幫我轉接專員",
        "等了很长时间，转人工",
        "我已经说了三遍了 快叫客服",
        "叫經理出來",
        "몇 번을 말했는데 상담원 연결해 주세요",
        "こんにちは, I want to speak to a human",
        "상담원 연결해 주세요",
        "사람이랑 얘기하고 싶어요",
    ],
)
@pytest.mark.parametrize("before", [(), OPENING, JAPANESE], ids=["first", "english", "japanese"])
def test_a_request_for_a_person_is_heard(before, text):
    assert (len(before), "handoff_request") in alarms(outcomes(*before, text))


@pytest.mark.parametrize(
    "text",
    [
        *("不用转人工", "人工智能课程多少钱", "我找人事部", "店员帮我换了一个"),
        *("상담원 연결은 필요 없어요", "직원 연락처가 뭐예요"),
        *("人工芝", "店長面接", "人員派遣", "人工関節置換"),
    ],
)
def test_what_only_mentions_a_person_in_chinese_or_korean_is_no_request(text):
    assert alarms(outcomes(text)) == []


def test_a_user_who_is_helped_after_an_alarm_recovers():
    found = outcomes(
        *("My parcel has not come", "Sorry, I didn't understand that."),
        *("My parcel! This is useless", "Let me look it up. What is the order number?"),
        *("It is 58213", "Your parcel will be delivered this evening."),
        "Great, thanks, that really helps",
    )
    assert (alarms(found), found[4].counteractions, found[-1].recovered) == (
        [(2, "drift")],
        (),
        True,
    )


def test_nothing_else_is_scored_in_chinese_and_its_hint_is_english():
    [(turn, outcome)] = talk_in_any_language("转人工")
    assert (turn.affect.foreign, outcome.attitude, outcome.engagement) == (True, 0, None)
    assert hints("转人工") == [english.OFFER_PERSON]


@pytest.mark.parametrize("text", ["this is useless, get me a human", "转人工"])
def test_japanese_alone_hears_neither(text):
    assert alarms(outcomes(text, reader=READER, policy=Policy())) == []


def test_a_hint_is_in_the_language_of_the_last_whole_sentence():
    assert hints(*JAPANESE, "I would like to talk to a human") == [english.OFFER_PERSON]
    assert hints(*OPENING, "担当者につないでください") == [japanese.OFFER_PERSON]
    assert hints(*JAPANESE, "operator") == [japanese.OFFER_PERSON]
    [hint] = hints(*OPENING, "This is useless")
    assert english.ADVICE["user_complains"] in hint
    assert hint.isascii()


def test_an_answer_is_read_in_the_language_that_most_of_it_is_in():
    answers = "The nearest shop is in 渋谷.", "最寄りの店舗は Shibuya Scramble Square にあります。"
    assert [BOTH.read(Role.AGENT, text, so_far="en").language for text in answers] == ["en", "ja"]


@pytest.mark.parametrize("before", [OPENING[0], JAPANESE[0]])
@pytest.mark.parametrize("answer", ['{"status":500,"message":"id is null"}', "Error 502: upstream"])
def test_a_raw_error_is_a_failure_in_any_conversation(before, answer):
    assert "agent_fails" in {signal.name for signal in outcomes(before, answer)[-1].signals}


def test_a_rule_has_a_text_for_each_language_and_finds_inflected_phrases():
    table = {"ja": "「{phrases}」の相談です。", "en": "This is about: {phrases}."}
    rule = Rule(name="leaving", on="turn", phrases=("cancel", "解約"), hint=table)
    reader = Reader(Analyzer(language="ja,en"), rule.phrases)
    options = {"reader": reader, "policy": Policy(rules=[rule])}
    assert hints("I am Cancelling my plan", **options) == ["This is about: cancel."]
    assert hints("解約したいです", **options) == ["「解約」の相談です。"]
    assert hints("What is your cancellation policy?", **options) == []


def test_one_japanese_text_for_every_conversation_stays_japanese():
    rule = Rule(name="tell", on="handoff_request", hint="理由は{reasons}です")
    assert hints("get me a human", policy=Policy(rules=[rule])) == ["理由は有人対応の希望です"]


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        ({"fr": "Bonjour"}, "'fr' is not a language; use ja or en"),
        ({}, "give a text, or one for each language"),
        ({"en": " "}, "should match pattern"),
        ({"en": "{user}"}, "{user} is unknown"),
    ],
)
def test_a_bad_table_of_texts_is_refused(hint, cause):
    with pytest.raises(ValidationError, match=re.escape(cause)):
        Rule(name="bad", on="drift", hint=hint)


def test_a_cited_phrase_holds_none_of_the_users_own_words():
    turn = BOTH.read(Role.USER, "Have someone from Zebediah Okafor Ltd call me")
    cited = [cue.phrase for cue in turn.cues] + [phrase.text for phrase in turn.affect.phrases]
    assert "have someone from …call me" in cited
    assert not any("okafor" in phrase.lower() for phrase in cited)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("the booking is for BROWN", "BROWN"),
        ("please ask for Joy", "Joy"),
        ("Grace", "Grace"),
        ("Joy Williams", "Joy"),
        ("Mr. Love", "Love"),
        ("my name is joy", "joy"),
        ("it is for Victor Winner", "Winner"),
    ],
)
def test_a_name_that_is_also_a_word_is_not_cited(text, name):
    assert not any(name in each.text for each in BOTH.read(Role.USER, text).affect.phrases)


@given(
    st.lists(
        st.lists(st.sampled_from([*"ab I'\"?.,\n-*é転あ상\ud83d\0", "human ", "no "])).map("".join),
        max_size=4,
    )
)
def test_any_conversation_has_an_attitude(texts):
    assert all(-1 <= outcome.attitude <= 1 for outcome in outcomes(*texts))


def test_the_released_name_of_the_scored_turns_still_gives_them():
    assert State(scored_turns=3).japanese_turns == 3
