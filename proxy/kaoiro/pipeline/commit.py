"""The commit stage: save the record, unless another turn has changed it since we loaded it."""

from kaoiro.pipeline.decide import taken
from kaoiro.pipeline.flow import Flow
from kaoiro.pipeline.record import LoadedRecord, Record, encode
from kaoiro.staff import STAFF_RULE
from kaoiro.stores.base import Change, Store

ATTEMPTS = 50


async def commit(flow: Flow, store: Store) -> bool:
    """False if the record has changed. The earlier stages must then run again."""
    record = flow.record
    if record is None or flow.repeat:
        return True
    if flow.observations and flow.from_user:
        # Retries and tool calls of this turn carry the same counteractions, and a reroute lasts.
        record.counteractions = taken(flow, flow.observations[-1].outcome.counteractions)
        for counteraction in record.counteractions:
            record.rerouted = counteraction.upstream or record.rerouted
            if counteraction.rule == STAFF_RULE:
                record.missed, record.staff_hint = (), ""
    flow.loaded = await save(store, record, flow.loaded)
    return flow.loaded is not None


async def save(store: Store, record: Record, loaded: LoadedRecord | None) -> LoadedRecord | None:
    """None if the store no longer holds what was loaded."""
    revision, old = (loaded.revision, loaded.links or loaded.record.links) if loaded else (None, ())
    links = record.links
    revision = await store.save(Change(record.key, revision, encode(record), links, old))
    return None if revision is None else LoadedRecord(record, revision, links)
