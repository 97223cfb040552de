"""Imports point one way, and only one module knows scikit-learn's private names."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "sk_evalkit"
LAYERS = [
    "_typing", "_numbers", "_undefined", "_parallel", "_validation", "_predictions", "_statistics",
    "_metric", "_registry", "metrics", "scoring", "selection", "decisions", "inference", "segments",
    "calibrating", "displays", "report", "__init__",
]  # fmt: skip
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))


def imports(module):
    for node in ast.walk(ast.parse((PACKAGE / module).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_imports(module):
    layer = LAYERS.index(module.parts[0].removesuffix(".py"))
    for top, *rest in imports(module):
        if top == "sk_evalkit":
            assert LAYERS.index(rest[0]) <= layer
        elif top == "sklearn" and any(part.startswith("_") for part in rest):
            assert module.name == "adapter.py"
        elif top == "matplotlib":
            assert layer >= LAYERS.index("displays")
