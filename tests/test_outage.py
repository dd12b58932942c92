import logging

import pytest

from kaoiro.outage import Outage, describe


@pytest.fixture
def clock(caplog):
    caplog.set_level(logging.INFO)
    return [0.0]


def test_a_long_outage_is_two_lines(caplog, clock):
    outage = Outage(logging.getLogger("test"), "The store", lambda: clock[0])
    outage.ended()
    for clock[0] in range(1000):
        outage.failed(TimeoutError())
    outage.ended()
    outage.ended()
    assert caplog.messages == ["The store is failing: TimeoutError", "The store works again"]


def test_flapping_is_mentioned_once_a_minute(caplog, clock):
    outage = Outage(logging.getLogger("test"), "The store", lambda: clock[0])
    for clock[0] in range(120):
        outage.failed("slow")
        outage.ended()
    assert len(caplog.messages) == 4


@pytest.mark.parametrize(
    "url",
    [
        "redis://:SECRET@host:1/0",
        "mqtts://SECRET:p@SECRET@host:1",
        "https://host:1/services/SECRET",
        "https://host:1?key=SECRET",
    ],
)
def test_a_url_is_cut_down_to_its_host(url):
    scheme = url.partition(":")[0]
    assert describe(OSError(f"no\nway to '{url}'")) == f"OSError: no way to '{scheme}://host:1'"
