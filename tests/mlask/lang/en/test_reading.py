"""English words, emotemes, shifters and scope. The sentences are model-written."""

import pytest

from mlask import Analyzer, Kind, LexiconError
from mlask.lang.en import tagger

analyze = Analyzer(language="en").analyze
LISTED = Kind.EXPRESSION, Kind.EVALUATION


def listed(text):
    return [each for each in analyze(text).evidence if each.kind in LISTED]


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("I am delighted with it", "yorokobi"),
        ("I love this jacket", "suki"),
        ("What a relief", "yasu"),
        ("I'm furious", "ikari"),
        ("That is disgusting", "iya"),
        ("I am heartbroken", "aware"),
        ("I'm terrified of flying", "kowa"),
        ("I feel so ashamed", "haji"),
        ("I'm so excited", "takaburi"),
        ("I was astonished", "odoroki"),
    ],
)
def test_each_of_the_ten_types_is_named(text, emotion):
    analysis = analyze(text)
    assert (emotion in analysis.emotions, analysis.language) == (True, "en")


@pytest.mark.parametrize(
    ("text", "kind", "cited"),
    [
        ("Oh, it is on Tuesday", Kind.INTERJECTION, "Oh"),
        ("I said the BLUE one", Kind.MARK, "BLUE"),
        ("it takes sooooo long", Kind.MARK, "sooooo"),
        ("It is on Tuesday!!!", Kind.MARK, "!!!"),
        ("where is the f***ing box", Kind.VULGAR, "f***ing"),
        ("it is on Tuesday :(", Kind.EMOTICON, ":("),
        ("it is on Tuesday 😡", Kind.EMOTICON, "😡"),
        ("it is on Tuesday, mate", Kind.ENDEARMENT, "mate"),
    ],
)
def test_an_emoteme_makes_an_utterance_emotive(text, kind, cited):
    analysis = Analyzer("paper", language="en").analyze(text)
    assert (analysis.level, [(e.kind, e.text) for e in analysis.evidence]) == (1, [(kind, cited)])


@pytest.mark.parametrize(
    "text",
    [
        "Is the PDF on the USB stick?",
        "My mate will collect it.",
        "It is for OKAFOR, at 10:30 (room 8).",
        "See https://example.com/happy:(",
    ],
)
def test_abbreviations_names_and_addresses_are_no_emotemes(text):
    assert Analyzer("paper", language="en").analyze(text).evidence == ()


@pytest.mark.parametrize(
    ("text", "shift", "polarity"),
    [
        ("I'm not happy", "negated", "negative"),
        ("i dont think it is very good", "negated", "negative"),
        ("It is far from perfect", "negated", "negative"),
        ("I am not worried anymore", "negated", "positive"),
        ("I am extremely disappointed", "intensified", "negative"),
        ("this is USELESS", "intensified", "negative"),
        ("I am a bit annoyed", "softened", "negative"),
        ("The box is lovely, but the contents are awful", "conceded", "negative"),
        ("If it is faulty, can I return it?", "condition", "neutral"),
        ("I would be upset if it came on Sunday", "condition", "neutral"),
        ("Is the hotel noisy at night?", "question", "neutral"),
        ('The subject line is "angry customer"', "quoted", "neutral"),
        ("My son is scared of dogs, so which floor is it?", "other_person", "neutral"),
        ("I used to love this shop", "thwarted", "negative"),
        ("Please send it to Joy in accounts", "topic", "neutral"),
    ],
)
def test_grammar_shifts_a_phrase(text, shift, polarity):
    assert (shift in listed(text)[0].shifts, analyze(text).polarity) == (True, polarity)


@pytest.mark.parametrize(
    ("text", "polarity"),
    [
        ("I have never been so happy", "positive"),
        ("No, it's great", "positive"),
        ("no its great", "positive"),
        ("no not happy", "negative"),
        ("😡😡", "negative"),
        ("👍", "positive"),
        ("not bad at all", "positive"),
        ("there ain't no joy in it", "negative"),
        ("It is not only cheap, it is beautiful", "positive"),
        ("I did not order this. It is lovely.", "positive"),
        ("Why is this app so terrible?", "negative"),
        ("This is awful, can you fix it?", "negative"),
        ("this is useless, get me a human", "negative"),
        ("Good morning, I would like to change my address", "neutral"),
        ("I need to cancel my order", "neutral"),
    ],
)
def test_what_only_looks_like_a_shifter_or_a_feeling(text, polarity):
    assert analyze(text).polarity == polarity


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("  It’s   a  RIP-OFF", "RIP-OFF"),
        ("ｉ ａｍ ａｎｇｒｙ", "ａｎｇｒｙ"),
        ("see http://x.example/a, it pissed me off", "pissed me off"),
        ("\u200b👍🏻 it was a waste of my time", "waste of my time"),
        ("the app keeps crashing", "keeps crashing"),
        ("x " * 2000 + "and I am furious", "furious"),
    ],
)
def test_evidence_is_a_span_of_the_text_as_given(text, cited):
    assert text[(found := listed(text)[-1]).start : found.end] == cited


def test_contractions_are_written_out_whatever_their_apostrophe():
    for text in "I can't, I'm not", "i cant, im not", "I cannot, I’m not":
        assert [t.key for t in analyze(text).tokens] == "i can not , i am not".split()


def test_a_name_or_a_number_is_neither_shown_to_a_model_nor_remembered():
    analysis = analyze("I am Zebediah Okafor, order 55501234, and this is terrible")
    assert [token.feature for token in analysis.tokens][2:4] == ["<word>", "<word>"]
    kept = " ".join([*tagger._chunks, *(surface for surface, _ in tagger._words)])
    assert "terrible" in kept
    assert not any(private in kept for private in ("Zebediah", "Okafor", "55501234"))


def test_an_overlay_serves_both_languages_and_its_english_rows_inflect(tmp_path):
    overlay = tmp_path / "words.tsv"
    rows = (
        "phrase\tkind\tpolarity\nzonk out\t\tnegative\nhappy meal\tmute\t\nもっさり\t\tnegative\n"
    )
    overlay.write_text(rows, encoding="utf-8")
    own = Analyzer(overlays=[overlay], language="ja,en").analyze
    texts = "my router zonked out again", "one happy meal for table four", "画面がもっさりです"
    assert [own(text).polarity for text in texts] == ["negative", "neutral", "negative"]


def test_tone_weights_are_used_only_for_their_own_language(tmp_path):
    weights = tmp_path / "tone.tsv"
    header = "feature\tpositive\tnegative\tikari\tkowa\tiya\tyasu\n<bias>\t9\t0\t0\t0\t0\t0\n"
    weights.write_text("# language: en\n" + header, encoding="utf-8")
    own = Analyzer(tone=weights, language="ja,en").analyze
    assert [own(text).polarity for text in ("The shop is there", "店はそこです")] == [
        "positive",
        "neutral",
    ]
    with pytest.raises(LexiconError, match="for 'en', which is not enabled"):
        Analyzer(tone=weights)
