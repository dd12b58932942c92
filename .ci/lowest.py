"""Prints each dependency that users install, pinned to the lowest version that we allow."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["evaluation"], *extras["otlp"]):
    versions, separator, marker = requirement.partition(";")
    if ">=" not in versions and "==" not in versions:
        raise SystemExit(f"{requirement} has no lowest version")
    versions = re.sub(r"\[.*\]", "", versions)  # pip allows no extras in a constraint
    print(versions.replace(">=", "==") + separator + marker)
