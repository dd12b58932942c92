import pytest

from kaoiro.judge.allowance import Cap, Share


def admitted(share, doubts):
    allowance, found = Share(share), []
    for doubtful in doubts:
        allowance.begun()
        found.append(allowance.admits(doubtful=doubtful))
    return found


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
@pytest.mark.parametrize("doubtful", [False, True])
def test_the_share_is_kept(share, doubtful):
    assert sum(admitted(share, [doubtful] * 1000)) == pytest.approx(1000 * share, abs=6)


def test_doubtful_conversations_go_first():
    doubts = [number % 10 == 0 for number in range(1000)]
    found = admitted(0.2, doubts)
    assert all(found[::10]) and sum(found) <= 201


def test_a_cap_counts_what_is_reserved_and_frees_what_is_old():
    cap = Cap(10, 60)
    cap.spend(6, now=0)
    assert not cap.is_reached(1)
    cap.reserved = 4
    assert cap.is_reached(59) and not cap.is_reached(60)
