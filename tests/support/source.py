"""The product's source as syntax trees, for the tests that check its text."""

import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]


@cache
def source_modules():
    """Return every node of each module, with the module itself first, by its relative path."""
    paths = (path for top in ("shared", "services", "cli") for path in (ROOT / top).rglob("*.py"))
    return {path.relative_to(ROOT): list(ast.walk(ast.parse(path.read_bytes()))) for path in paths}
