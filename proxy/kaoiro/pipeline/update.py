"""Changes a stored record for a cause that is no turn, such as an action of the staff's."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from kaoiro.pipeline.commit import ATTEMPTS, save
from kaoiro.pipeline.lookup import load
from kaoiro.pipeline.record import Record
from kaoiro.stores.base import Store, StoreError

_T = TypeVar("_T")


async def update(store: Store, key: str, change: Callable[[Record | None], _T]) -> _T:
    """`change` edits a copy of the record, and is called again if another writer came first."""
    for _ in range(ATTEMPTS):
        loaded = (await load(store, [key])).get(key)
        record = replace(loaded.record) if loaded else None
        result = change(record)
        if not (loaded and record) or record == loaded.record or await save(store, record, loaded):
            return result
    raise StoreError("too many changes to one conversation at once")
