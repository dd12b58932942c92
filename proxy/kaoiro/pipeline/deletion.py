"""Deletes a conversation from the store."""

import contextlib
from collections.abc import Sequence

from kaoiro.observation import KEY_LENGTH
from kaoiro.pipeline.fingerprints import Hasher
from kaoiro.pipeline.record import UnreadableRecord, decode
from kaoiro.stores.base import Store


async def delete(store: Store, hashers: Sequence[Hasher], name: str) -> tuple[set[str], int]:
    """`name` is the bot's id or ours. Returns the keys that it may mean, and how many existed."""
    keys = [hasher.name("conversation", name) for hasher in hashers]
    if len(name) > KEY_LENGTH and name.isascii() and name.isalnum():
        keys.append(name[:KEY_LENGTH])
    aliases = [hasher.name("alias", name) for hasher in hashers]
    meant: set[str] = set()
    existed = 0
    # A link gives only its newest few records, and a group chat has one for each member.
    while keys := [key for key in (*keys, *await store.find(aliases)) if key not in meant]:
        meant.update(keys)
        found = await store.load(keys)
        for key in keys:
            links: Sequence[str] = ()
            with contextlib.suppress(UnreadableRecord):  # it is deleted too, and its links expire
                links = decode(found[key].data).links if key in found else ()
            await store.delete(key, (*links, *aliases))
        existed += len(found)
    return meant, existed
