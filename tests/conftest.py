import pytest
from hypothesis import HealthCheck, settings

from tests.support.servers import agent

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def bot():
    with agent() as running:
        yield running
