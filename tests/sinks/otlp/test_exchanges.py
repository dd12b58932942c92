"""When an exchange closes. The times are given, so nothing here waits."""

from kaoiro.conversation import Role, Verdict
from kaoiro.sinks.otlp.exchanges import QUIET_SECONDS, OpenExchanges
from tests.support.observations import observed


def opened(most=10):
    closed = []
    return OpenExchanges(most, 120, closed.append), closed


def answer(index, **fields):
    return observed(index, role=Role.AGENT, **fields)


def turns(closed):
    return [[seen.index for seen in span.observations] for span in closed]


def test_an_exchange_closes_once_the_agent_has_fallen_silent():
    exchanges, closed = opened()
    exchanges.add(observed(0), 0)
    exchanges.add(answer(1), 10)
    exchanges.add(answer(2), 11)
    exchanges.close_due(10 + QUIET_SECONDS)
    assert closed == []
    exchanges.close_due(11 + QUIET_SECONDS)
    assert turns(closed) == [[0, 1, 2]]


def test_the_next_turn_of_the_user_closes_it_at_once():
    exchanges, closed = opened()
    for seen in answer(0), observed(1), observed(2), answer(3), observed(4):
        exchanges.add(seen, 0)
    assert turns(closed) == [[0], [1], [2, 3]]


def test_an_answer_is_awaited_only_so_long_and_a_later_one_stands_alone():
    exchanges, closed = opened()
    exchanges.add(observed(0, reference="order-7"), 0)
    exchanges.close_due(119)
    assert closed == []
    exchanges.close_due(120)
    exchanges.add(answer(1), 130)
    exchanges.close_due(140)
    assert turns(closed) == [[0], [1]]
    assert [span.identity.reference for span in closed] == ["order-7", "order-7"]


def test_past_the_limit_an_answered_exchange_closes_first_and_then_the_oldest():
    exchanges, closed = opened(most=2)
    exchanges.add(observed(0, conversation="a"), 0)
    exchanges.add(observed(0, conversation="b"), 0)
    exchanges.add(answer(1, conversation="b"), 0)
    assert closed == []
    for name in "cd":
        exchanges.add(observed(0, conversation=name), 0)
    assert [span.observations[0].conversation for span in closed] == ["b", "a"]


def test_an_agent_that_never_falls_silent_fills_one_span_after_another():
    exchanges, closed = opened()
    for index in range(33):
        exchanges.add(answer(index), 0)
    assert turns(closed) == [[*range(16)], [*range(16, 32)]]


def test_a_verdict_finds_the_exchange_that_was_judged_until_that_is_forgotten():
    exchanges, closed = opened(most=2)
    verdict = observed(2, verdict=Verdict(0.0, turns=2))
    for seen in observed(0), answer(1), observed(2), verdict:
        exchanges.add(seen, 0)
    assert closed[1].judged is closed[0].identity
    for seen in answer(3), observed(4), answer(5), verdict:
        exchanges.add(seen, 0)
    assert closed[-1].judged is None
