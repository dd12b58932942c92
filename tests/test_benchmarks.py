"""No test runs the benchmarks, so a rename could otherwise break one unnoticed."""

import ast
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
OURS = ("kaoiro", "mlask", "training")


@pytest.mark.parametrize(
    "path", sorted(BENCHMARKS.rglob("*.py")), ids=lambda path: str(path.relative_to(BENCHMARKS))
)
def test_what_a_benchmark_imports_from_the_project_exists(path):
    missing = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] in OURS:
            module = __import__(node.module, fromlist=[each.name for each in node.names])
            missing += [each.name for each in node.names if not hasattr(module, each.name)]
    assert not missing
