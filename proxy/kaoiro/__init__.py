"""kaoiro reads how the users of a chatbot feel, in Japanese and English.

`Monitor`, `Assessment` and `UsageError` are the package's public names. Its modules are private.
"""

from typing import TYPE_CHECKING

from kaoiro.errors import UsageError

if TYPE_CHECKING:
    from kaoiro.embedded import Monitor
    from kaoiro.pipeline.posted import Assessment

__all__ = ["Assessment", "Monitor", "UsageError"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the offline commands start without the server's libraries.
    if name in __all__:
        from kaoiro import embedded

        return getattr(embedded, name)
    raise AttributeError(name)
