"""A Prometheus counter that is cheap to add to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily


class _Collected:
    """The registry needs something that it can hash."""

    def __init__(self, collect: Callable[[], Iterator[CounterMetricFamily]]) -> None:
        self.collect = collect


class Series(defaultdict[Any, float]):
    """A counter's values by label. A turn adds to ten, and `Counter.inc` would lock for each.

    The key is the value itself where there is one label, and a tuple where there are more.
    """

    def __init__(
        self, registry: CollectorRegistry, name: str, meaning: str, **labels: Iterable[str]
    ) -> None:
        super().__init__(float)
        self._name, self._meaning, self._labels = f"kaoiro_{name}", meaning, labels
        registry.register(_Collected(self.collect))

    def start(self, first: str) -> None:
        """Show, at 0, every known series whose first label has this value."""
        for rest in product(*list(self._labels.values())[1:]):
            self.setdefault((first, *rest) if rest else first, 0.0)

    def collect(self) -> Iterator[CounterMetricFamily]:
        family = CounterMetricFamily(self._name, self._meaning, labels=list(self._labels))
        # Copied first, because a scrape may run in another thread.
        for key, value in list(self.items()):
            family.add_metric([str(key)] if isinstance(key, str) else [*map(str, key)], value)
        yield family
