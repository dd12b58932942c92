"""Profiles, and the notation of the signal phrases."""

from itertools import accumulate

import pytest

from kaoiro import UsageError
from kaoiro.conversation import SIGNALS, Role, load_profile
from kaoiro.conversation.lang.ja.text_rules import NOTATION
from kaoiro.conversation.phrases import SignalLexicon
from kaoiro.conversation.signals import JUDGE_ONLY
from mlask import LexiconError

FORMAT_1 = """{"format": 1, "note": "", "threshold": 1.5, "slow_seconds": 8.0, "trouble_bias": -1.2,
"weights": {"user_repeats": {"attitude": -0.1, "pressure": 0.4, "trouble": 0.6}}}"""


def phrases(tmp_path, *rows):
    path = tmp_path / "signals.tsv"
    path.write_text("\n".join(["signal\tstrength\tpattern\tunless", *rows]), encoding="utf-8")
    return SignalLexicon(path, NOTATION)


def test_the_shipped_profile_weighs_every_signal():
    assert set(load_profile().weights) == set(SIGNALS) - JUDGE_ONLY


def test_a_profile_of_format_1_opens_whole(tmp_path):
    (path := tmp_path / "profile.json").write_text(FORMAT_1)
    profile = load_profile(path)
    assert (profile.threshold, profile.slow_seconds) == (1.5, 8)
    assert profile.weights["user_repeats"].pressure == 0.4
    path.write_bytes(profile.to_json())
    assert load_profile(path) == profile


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "format 2"),
        ("user_repeats", "user_sighs", "not a signal"),
        ("-0.1", "0.1", "wrong sign"),
        ("1.5", "0", "threshold"),
        ("note", "nota", "nota"),
        ("}}}", "", "truncated"),
    ],
)
def test_a_bad_profile_names_its_file_and_cause(tmp_path, old, new, cause):
    (path := tmp_path / "mine.json").write_text(FORMAT_1.replace(old, new))
    with pytest.raises(UsageError, match=f"mine.json.*{cause}"):
        load_profile(path)


@pytest.mark.parametrize(
    ("pattern", "text", "phrase"),
    [
        ("(あ|い|)うえ", "うえ", "うえ"),
        ("^あい$", "お、あいー", "あい"),
        ("^あい", "おあい", None),
        ("あい$", "あいお", None),
        ("あ~お", "あいうえお", "あ…お"),
        ("あ~お", "あ\nお", None),
        ("{色}い", "青い", "青い"),
        ("あい\tかき", "あいとかき", None),
        ("あい\tかき", "あい\nかき", "あい"),
        ("あい\tかき", "かき\nあい", "あい"),
        ("あい\tかき", "かき?あい", "あい"),
        ("あい\tかき", "あい、かき\nお", None),
        ("^あい?", "あい?", "あい?"),
        ("あ~お", "あお", "あお"),
        ("あ~お", f"あ{'ん' * 10}お", "あ…お"),
        ("あ~お", f"あ{'ん' * 11}お", None),
        ("あい$", "あいーーーっwwww", "あい"),
        ("あい$", "あい" + "w" * 9, None),
    ],
)
def test_the_notation(tmp_path, pattern, text, phrase):
    table = phrases(tmp_path, "{色}\t\t赤|青", f"user_curt\t1\t{pattern}")
    assert [each.phrase for each in table.find(Role.USER, f"\n{text}\n")] == [phrase] * bool(phrase)


def test_the_strongest_row_wins_wherever_it_matches(tmp_path):
    table = phrases(tmp_path, "user_curt\t0.5\tあい", "user_curt\t1\tかき")
    for text in ("\nあい、かき\n", "\nかき、あい\n"):
        assert [each.phrase for each in table.find(Role.USER, text)] == ["かき"]


@pytest.mark.parametrize(
    ("words", "matches"),
    [(["バカ", "者"], True), (["バカな"], True), (["バカンス"], False), (["カバカ"], False)],
)
def test_a_match_is_made_of_whole_words_but_for_an_inflection(tmp_path, words, matches):
    edges = [0, *accumulate(map(len, words), initial=1)]
    table = phrases(tmp_path, "user_abusive\t1\tバカ")
    assert bool(table.find(Role.USER, f"\n{''.join(words)}\n", edges)) == matches


@pytest.mark.parametrize(
    "row",
    [
        "user_sighs\t1\tあ",
        "user_curt\t2\tあ",
        "user_curt\t1\t(あ",
        "user_curt\t1\tあ)",
        "user_curt\t1\t~あ",
        "user_curt\t1\t{色}",
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, row):
    with pytest.raises(LexiconError, match=r"signals\.tsv:2"):
        phrases(tmp_path, row)
