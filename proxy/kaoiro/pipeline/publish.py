"""The publish stage: hand each observation to each sink. A sink queues it and never blocks."""

from collections.abc import Sequence

from kaoiro.observation import Observation, Sink
from kaoiro.pipeline.faults import Faults


def publish(observations: Sequence[Observation], sinks: Sequence[Sink], faults: Faults) -> None:
    for observation in observations:
        for sink in sinks:
            try:
                sink.publish(observation)
            except Exception as error:
                faults.failed(type(sink).__name__, error)
            else:
                if faults.outages:
                    faults.ended(type(sink).__name__)
