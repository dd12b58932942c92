"""Programs and corpora from outside the project. A missing one skips, and fails under CI."""

import json
import os
import shutil
from pathlib import Path

import pytest


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is required under CI")
    pytest.skip(f"{what} is not available")


def program(*names):
    """The path of the first of these programs that is installed."""
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return missing(f"the program {' or '.join(names)}")


def corpus_path(name):
    """A file such as "dialogues/asdc.jsonl" under the directory that CORPORA names."""
    root = os.environ.get("CORPORA")
    if root and (path := Path(root, name)).is_file():
        return path
    return missing(f"the corpus {name} (set CORPORA to its directory)")


def corpus(name):
    with corpus_path(name).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
