"""The key of the hashes, for a history in a file whose operator has set no KAOIRO_SECRET."""

import contextlib
import os
import secrets
from pathlib import Path

from kaoiro.errors import UsageError


def secret_beside(database: Path) -> str:
    """It outlasts a restart, so ids are still found. A copy of the database alone lacks it."""
    path = database.with_name(f"{database.name}.secret")
    try:
        with contextlib.suppress(FileExistsError):
            created = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with os.fdopen(created, "w") as file:
                file.write(secrets.token_hex() + "\n")
        secret = path.read_text("utf-8", "replace").strip()
    except OSError as error:
        raise UsageError(f"cannot use {path}: {error.strerror}; or set KAOIRO_SECRET") from None
    if not secret:
        raise UsageError(f"{path} is empty: delete it, or set KAOIRO_SECRET")
    return secret
