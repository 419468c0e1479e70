"""Finds pytest and unittest tests by parsing Python source."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from wakeful_gates.checks.qa.test_parsers.parsed_test import ParsedTest

Function = ast.FunctionDef | ast.AsyncFunctionDef

_ASSERTING = re.compile(r"assert|raises|warns|^_*(fail|expect|check|verify)|deprecated_call", re.I)
_SKIPPING = re.compile(r"\b(skip(if|If|Unless|Test)?|SkipTest|xfail|expectedFailure)\b")
_DISABLING = re.compile(
    r"(\w+\.)*(skip|skipTest|expectedFailure|xfail)(\((['\"]|\w+=|\)).*)?"
    r"|(\w+\.)*(skip[iI]f|xfail)\((True|1)[,)].*",
    re.S,
)
_CATCHES_ASSERTIONS = re.compile(r"\b(AssertionError|Exception|BaseException)\b")


def parse_tests(files: Mapping[str, str]) -> list[ParsedTest]:
    """Return the tests in the given files. A file that cannot be parsed has none."""
    modules = {path: module for path, text in files.items() if (module := _parse(text))}
    # A call to a helper that asserts counts as an assertion, even across these files.
    helpers = {
        function.name: found
        for module in modules.values()
        for _, function in _walk_functions(module.body, ())
        if not function.name.startswith("test")
        if (found := list(_find_assertions(function.body, {})))
    }
    tests = []
    for path, module in modules.items():
        rows = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", files[path])
        offsets = [0, *accumulate(map(len, rows))]
        shared = list(_shared_marks(module.body))
        for owners, function in _walk_functions(module.body, ()):
            marks = [ast.unparse(d) for node in (*owners, function) for d in node.decorator_list]
            if not function.name.startswith("test") or any("fixture" in m[:16] for m in marks):
                continue
            body = function.body[bool(ast.get_docstring(function)) :] or function.body
            statements = [ast.unparse(statement) for statement in body]
            text = "\n".join([*marks, *statements])
            inherited = [*shared, *(mark for owner in owners for mark in _shared_marks(owner.body))]
            start, failure = _failure_insertion(body[0], rows, offsets)
            tests.append(
                ParsedTest(
                    path=path,
                    line=min(node.lineno for node in (function, *function.decorator_list)),
                    last_line=function.end_lineno or function.lineno,
                    name=function.name,
                    owner=".".join(owner.name for owner in owners),
                    text=text,
                    assertions=tuple(_find_assertions(body, helpers)),
                    skips=len(_SKIPPING.findall("\n".join([*inherited, text]))),
                    disabled=any(map(_DISABLING.fullmatch, [*inherited, *marks, statements[0]])),
                    start=start,
                    failure=failure,
                )
            )
    return tests


def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _shared_marks(body: Sequence[ast.stmt]) -> Iterator[str]:
    """Yield what a module or class applies to all its tests: `pytestmark`, or a call to skip."""
    for node in body:
        match node:
            case (
                ast.Assign([ast.Name("pytestmark")], value)
                | ast.AnnAssign(ast.Name("pytestmark"), _, ast.expr() as value)
                | ast.Expr(ast.Call() as value)
            ):
                yield from map(ast.unparse, getattr(value, "elts", [value]))


def _failure_insertion(first: ast.stmt, rows: list[str], offsets: list[int]) -> tuple[int, str]:
    """Return the offset of a test's first statement, and a failing assertion to put there."""
    line = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
    before = rows[line - 1].encode()[: first.col_offset].decode(errors="ignore")
    separator = "; " if before.strip() else f"\n{before}"
    return offsets[line - 1] + len(before), f"assert 1 == 2{separator}"


def _walk_functions(
    body: Sequence[ast.stmt], owners: tuple[ast.ClassDef, ...]
) -> Iterator[tuple[tuple[ast.ClassDef, ...], Function]]:
    """Yield each function in a module or class, with the classes around it."""
    # A later definition replaces an earlier one of the same name.
    for node in {getattr(node, "name", id(node)): node for node in body}.values():
        if isinstance(node, Function):
            yield owners, node
        elif isinstance(node, ast.ClassDef):
            yield from _walk_functions(node.body, (*owners, node))
        elif isinstance(node, ast.If):
            yield from _walk_functions([*node.body, *node.orelse], owners)


def _find_assertions(body: Sequence[ast.AST], helpers: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield the assertions that can be reached, can fail, and whose failure is not caught."""
    for node in body:
        if isinstance(node, ast.Assert):
            if not _always_true(node.test):
                yield ast.unparse(node.test)
        elif isinstance(node, ast.If | ast.While) and isinstance(node.test, ast.Constant):
            taken = node.body if node.test.value else node.orelse
            yield from _find_assertions(taken, helpers)
            if taken and isinstance(taken[-1], ast.Return):
                return
        elif isinstance(node, ast.Try) and any(map(_swallows_failure, node.handlers)):
            yield from _find_assertions([*node.handlers, *node.orelse, *node.finalbody], helpers)
        elif not _suppresses_failure(node):
            yield from _own_assertions(node, helpers)
            for _, part in ast.iter_fields(node):
                parts = part if isinstance(part, list) else [part]
                yield from _find_assertions([p for p in parts if isinstance(p, ast.AST)], helpers)
        if isinstance(node, ast.Return):
            return


def _own_assertions(node: ast.AST, helpers: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield the assertion that this node itself makes by raising or calling, if it makes one."""
    if isinstance(node, ast.Raise) and "AssertionError" in ast.unparse(node):
        yield ast.unparse(node)
    elif isinstance(node, ast.Call):
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        vacuous = (name == "assertTrue" and node.args and _always_true(node.args[0])) or (
            name == "assertEqual" and len(node.args) > 1 and _is_same_value(*node.args[:2])
        )
        if not vacuous and (name in helpers or _ASSERTING.search(name)):
            yield from [ast.unparse(node), *helpers.get(name, [])]


def _always_true(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(parts):
            return bool(parts)
        case ast.BoolOp(ast.Or(), values):
            return any(map(_always_true, values))
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return _is_same_value(left, right)
    return False


def _is_same_value(left: ast.expr, right: ast.expr) -> bool:
    return isinstance(left, ast.Constant | ast.Name) and ast.dump(left) == ast.dump(right)


def _swallows_failure(handler: ast.ExceptHandler) -> bool:
    """Return whether an `except` clause catches a failed assertion and raises nothing."""
    catches = handler.type is None or _CATCHES_ASSERTIONS.search(ast.unparse(handler.type))
    return bool(catches) and not any(isinstance(node, ast.Raise) for node in ast.walk(handler))


def _suppresses_failure(node: ast.AST) -> bool:
    opened = map(ast.unparse, node.items) if isinstance(node, ast.With) else ()
    return any("suppress(" in item and _CATCHES_ASSERTIONS.search(item) for item in opened)
