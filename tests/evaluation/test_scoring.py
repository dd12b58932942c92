import pytest
from msgspec.structs import replace

from kaoiro.conversation import Policy, load_profile
from kaoiro.errors import UsageError
from kaoiro.evaluation import scoring
from kaoiro.evaluation.scoring import score
from kaoiro.transcripts import read_conversations
from tests.support.logs import SOUR, SWEET, conversation, observations, write_log

DEAF = replace(load_profile(None), weights={})


def figures(turns):
    return [(t.outcome.attitude, t.outcome.engagement, t.outcome.alarms) for t in turns]


@pytest.fixture
def logged(tmp_path):
    def logged(seen, shown=lambda _: "本です", mode="default"):
        return list(read_conversations([write_log(tmp_path / "log", seen, shown, mode)]))

    return logged


@pytest.mark.parametrize("paper", [False, True])
def test_a_dialogue_scores_as_it_would_live(paper):
    [scored] = score([conversation(SOUR)], paper=paper)
    assert figures(scored.turns) == figures(observations(SOUR, policy=Policy(paper=paper)))
    assert (scored.tendency, scored.attitude < 0) == ("negative", True)


def test_trouble_is_judged_with_the_reaction_once_there_is_one():
    live = observations(SOUR[:4])
    [scored] = score([conversation(SOUR[:4])])
    expected = [None, live[2].outcome.trouble, None, live[3].outcome.trouble]
    assert [turn.trouble for turn in scored.turns] == expected
    assert live[1].outcome.trouble != live[2].outcome.trouble


def test_a_log_keeps_what_was_published_whatever_the_profile_was(logged):
    live = observations(SOUR, policy=Policy(profile=DEAF))
    [scored] = score(logged(live))
    assert figures(scored.turns) == figures(live) != figures(observations(SOUR))


def test_a_profile_weighs_the_recorded_signals_and_needs_no_text(logged):
    chats = logged(observations(SOUR, policy=Policy(profile=DEAF)), shown=lambda _: None)
    [scored] = score(chats, profile=load_profile(None))
    assert figures(scored.turns) == figures(observations(SOUR))


@pytest.mark.parametrize("option", ["rescore", "paper"])
def test_reading_a_log_again_uses_its_masked_text_and_says_so(logged, option):
    notes = []
    [scored] = score(logged(observations(SOUR)), notify=notes.append, **{option: True})
    assert scored.tendency == "undetermined"
    assert "may be masked" in notes[0]
    with pytest.raises(UsageError, match=f"without its text.*--{option}"):
        list(score(logged(observations(SOUR), shown=lambda _: None), **{option: True}))


@pytest.mark.parametrize("paper", [False, True])
def test_a_log_of_paper_mode_stays_in_paper_mode(logged, paper):
    [scored] = score(
        logged(observations(SOUR, policy=Policy(paper=True)), mode="paper"), paper=paper
    )
    assert (scored.paper, scored.attitude) == (True, -1)


def test_a_conversation_without_turns():
    [scored] = score([conversation([])])
    assert (scored.engagement, scored.tendency, scored.attitude) == (None, "undetermined", 0)


def test_several_processes_give_the_same_results_in_the_same_order(logged, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH", 6)
    chats = [conversation(SOUR if n % 3 else SWEET, id=str(n)) for n in range(30)]
    chats[10:10] = logged(observations(SOUR))
    assert list(score(chats, jobs=2)) == list(score(chats))
