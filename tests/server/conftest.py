import pytest

from tests.support.servers import proxy
from tests.support.wire import Ends


@pytest.fixture(scope="package")
def relay():
    ends = Ends()
    with ends.listener, proxy("--upstream", ends.url, "--act") as running:
        ends.port, running.ends = running.port, ends
        yield running


@pytest.fixture
def ends(relay):
    yield relay.ends
    relay.ends.hang_up()
