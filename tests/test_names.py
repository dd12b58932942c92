"""A search for a class's name finds one class."""

import ast
import gc
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_classes_share_a_name():
    gc.collect()  # Python 3.11's parser can fail if an earlier test's finalizer runs inside it
    places = defaultdict(list)
    for folder in ("lexicons", "mlask", "proxy", "training"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ClassDef):
                    places[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))
    assert "Flow" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
