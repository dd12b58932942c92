import pytest

from kaoiro import Monitor
from kaoiro.conversation import Reader, Role, Rule
from mlask import Analyzer

READER = Reader(Analyzer(), ["解約", "解約料金", "消費者センター", "訴える", "京都", "BPO"])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("もう解約したいです", ("解約",)),
        ("解約料金はいくら", ("解約", "解約料金")),
        ("消費者ｾﾝﾀｰに相談します", ("消費者センター",)),
        ("訴えますよ", ("訴える",)),
        ("ｂｐｏに言う", ("BPO",)),
        ("東京都に住んでいます", ()),
        ("ご理解、約束します", ()),
    ],
)
def test_phrases_match_whole_words_in_any_form(text, found):
    assert READER.read(Role.USER, text).rule_phrases == found


async def test_a_rule_acts_on_its_own_phrases_in_the_users_turns():
    rules = [
        {"name": "risk", "on": "turn", "phrases": ["解約", "返金"], "notify": "話題：{phrases}"},
        {"name": "other", "on": "turn", "phrases": ["領収書"], "notify": True},
    ]
    async with Monitor(act=True, rules=rules) as monitor:
        await monitor.observe("c", "解約も承ります。", role="agent")
        assert (await monitor.observe("c", "住所を変えたい")).counteractions == []
        [notice] = (await monitor.observe("c", "返金してください")).counteractions
    assert (notice.rule, notice.text) == ("risk", "話題：返金")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"on": "turn", "phrases": [" "]}, "phrases"),
        ({"on": "turn", "phrases": "解約"}, "phrases"),
        ({"on": "turn", "phrases": ["^$"]}, "has no words"),
        ({"on": "verdict", "phrases": ["解約"]}, "could never act"),
        ({"on": "turn", "topics": ["解約"]}, "could never act"),
        ({"on": "verdict", "causes": ["lazy"]}, "'repeats'"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(keys, cause):
    with pytest.raises(ValueError, match=cause):
        Rule(name="r", notify=True, **keys)
