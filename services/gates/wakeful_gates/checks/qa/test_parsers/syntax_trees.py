"""Finds the tests in JavaScript, TypeScript, Go and Rust, and what each of them asserts."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from msgspec import Struct
from tree_sitter import Node

from wakeful_gates.checks.qa.test_parsers.parsed_test import ParsedTest
from wakeful_gates.checks.syntax import parse, text_of, walk

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_DECLARATIONS = ("function_declaration", "function_item")
_BLOCKS = ("statement_block", "block", "statement_list")
_CALLS = ("call_expression", "macro_invocation")
_MEMBERS = ("member_expression", "selector_expression", "field_expression")
_JS_TEST = re.compile(r"(\w+\.)?[xf]?(it|test|specify)(\.(?!describe|step|before|after)\w+)*")
_JS_GROUP = re.compile(r"(\w+\.)?[xf]?(describe|context|suite)(\.\w+)*")
_ASSERTING_CHAIN = re.compile(
    r"^(assert|expect|require)\.|\.should\b|^t\.(?!Run|Log|Skip|skip|Helper|Parallel|Cleanup"
    r"|Temp|Setenv|Name|test|end|plan|mock|context|after|before|teardown|comment|diagnostic)"
)
"""A chain of names that is one assertion as a whole, such as `expect.not.toBe`."""
_ASSERTING_NAME = re.compile(
    r"(?i)assert|^(expect|should|check|verify|unwrap(_err)?$)|equal$"
    r"|^(ok|throws|rejects|fail|fatalf?|panic|unreachable)$"
)
_VACUOUS = re.compile(
    r"assert(\.ok|!)?\(true\)|expect\((true|1)\)\.to\w+\((true|1)?\)|assert_eq!\(1,1\)"
)
_SKIPPING = re.compile(r"\.(skip|todo|Skip(f|Now)?)\b|\b(skip|todo):|\bx(it|test|desc)|\bignore\b")
_DISABLING_MARK = re.compile(r"^x|\.(skip|todo)\b|\b(skip|todo):(true|\")|#\[ignore")
_EXPECTS_FAILURE = re.compile(r"should_panic|\.(failing|fails)\b")


class _Definition(Struct, frozen=True):
    """The parts of a test in the syntax tree."""

    node: Node
    name: str
    body: Node
    failure: str
    marks: tuple[str, ...] = ()
    """Its attributes, options and modifiers, and those of the groups around it."""
    groups: tuple[str, ...] = ()


def parse_tests(path: str, text: str) -> list[ParsedTest]:
    """Return the tests in a file. One with no grammar, or that is nested too deeply, has none."""
    if not (root := parse(path, text)):
        return []
    finders = {"go": _find_go_tests, "rs": _find_rust_tests}
    find = finders.get(path.rpartition(".")[2], _find_js_tests)
    try:
        helpers = {
            text_of(node.child_by_field_name("name"))
            for node in walk(root)
            if node.type in _DECLARATIONS and any(_find_assertions(node, ()))
        }
        source = text.encode()
        return [_describe(path, source, definition, helpers) for definition in find(root)]
    except RecursionError:
        return []


def _describe(path: str, source: bytes, test: _Definition, helpers: Collection[str]) -> ParsedTest:
    marks, body = "\n".join(test.marks), _normalize(test.body)
    can_fail = test.body.type in _BLOCKS and not _EXPECTS_FAILURE.search(marks)
    assertions = [*_find_assertions(test.body, helpers), *re.findall(".*should_panic.*", marks)]
    return ParsedTest(
        path=path,
        line=source.count(b"\n", 0, test.node.start_byte) + 1,
        last_line=source.count(b"\n", 0, test.node.end_byte) + 1,
        name=test.name,
        owner=".".join(test.groups),
        text=f"{marks}\n{body}",
        assertions=tuple(found for found in assertions if not _VACUOUS.fullmatch(found)),
        skips=len(_SKIPPING.findall(f"{marks}\n{body}")),
        disabled=any(map(_DISABLING_MARK.search, test.marks))
        or bool(re.match(r"\{\s*\w+\.[Ss]kip(f|Now)?\(", body)),
        start=len(source[: test.body.start_byte + 1].decode(errors="ignore")),
        failure=test.failure if can_fail else "",
    )


def _find_go_tests(root: Node) -> Iterator[_Definition]:
    for node in root.named_children:
        name, body = text_of(node.child_by_field_name("name")), node.child_by_field_name("body")
        parameters = text_of(node.child_by_field_name("parameters"))
        parameter = re.fullmatch(r"\((\w+) \*testing\.T\)", parameters)
        if body and parameter and name.startswith("Test"):
            failure = "" if parameter[1] == "_" else f" {parameter[1]}.FailNow();"
            yield _Definition(node, name, body, failure)


def _find_rust_tests(root: Node) -> Iterator[_Definition]:
    for node in walk(root):
        if node.type == "function_item" and (body := node.child_by_field_name("body")):
            marks: list[str] = []
            above = node.prev_named_sibling
            while above and (above.type == "attribute_item" or above.is_extra):
                marks.insert(0, _normalize(above))
                above = above.prev_named_sibling
            if any(re.match(r"#\[(\w+::)*(rs)?test(_case)?\b", mark) for mark in marks):
                name = text_of(node.child_by_field_name("name"))
                yield _Definition(node, name, body, " assert!(1 == 2);", tuple(filter(None, marks)))


def _find_js_tests(
    parent: Node, groups: tuple[str, ...] = (), marks: tuple[str, ...] = ()
) -> Iterator[_Definition]:
    for node in parent.named_children:
        arguments = (
            node.child_by_field_name("arguments") if node.type == "call_expression" else None
        )
        title, *rest = (arguments and arguments.named_children) or [node]
        function = next((part for part in rest if part.type in _FUNCTIONS), None)
        body = function and function.child_by_field_name("body")
        callee = ".".join(_chain(node)) if body else ""
        is_group = _JS_GROUP.fullmatch(callee)
        # A pattern's `test` method takes no function, so it is not mistaken for a test.
        if not body or not (is_group or _JS_TEST.fullmatch(callee)):
            yield from _find_js_tests(node, groups, marks)
            continue
        name = text_of(title)
        name = re.sub(r"\\(.)", r"\1", name[1:-1]) if "string" in title.type else name
        options = [part for part in rest if part.type == "object"]
        parts = [node.children[0], *options] if "." in callee or callee[0] == "x" else options
        own = (*marks, *map(_normalize, parts))
        if is_group:
            yield from _find_js_tests(body, (*groups, name), own)
        else:
            yield _Definition(node, name, body, " if (Date) throw new Error();", own, groups)
            yield from _find_js_tests(body, (*groups, name), own)


def _chain(node: Node) -> list[str]:
    """Return the names along a chain of calls and members: `a(1).b.c(2)` gives a, b and c."""
    names = []
    while node.type in _CALLS or node.type in _MEMBERS:
        if node.type in _MEMBERS:
            names.append(text_of(node.children[-1]))
        node = node.children[0]
    return [text_of(node) if not node.child_count else "", *reversed(names)]


def _find_assertions(node: Node, helpers: Collection[str]) -> Iterator[str]:
    """Yield the assertions under a node that no unconditional `return` comes before."""
    children = node.named_children
    if node.type in _BLOCKS:
        children = list(takewhile(lambda child: text_of(child).strip(";\n") != "return", children))
    elif node.type in ("throw_statement", "try_expression"):
        yield _normalize(node)
    elif node.type == "if_statement" and (branch := node.child_by_field_name("consequence")):
        # In Go the expectation is the condition, and the call that fails only holds a message.
        if re.match(r"\{\s*\w+\.(Error|Fatal|Fail)", text_of(branch)):
            header = takewhile(lambda child: child != branch, children)
            yield "; ".join(map(_normalize, header))
            children = children[children.index(branch) + 1 :]
    elif node.type in _CALLS or node.type in _MEMBERS:
        names, arguments = _chain(node), node.children[-1]
        is_call = node.type in _CALLS
        if _ASSERTING_CHAIN.search(".".join(names)) and not text_of(node).startswith("require("):
            yield _normalize(node)
            children = [arguments]
        elif is_call and (
            _ASSERTING_NAME.search(names[-1])
            or names[-1] in helpers
            or (arguments.type == "argument_list" and "t" in map(text_of, arguments.children))
        ):
            yield _normalize(node) if len(names) == 1 else names[-1] + _normalize(arguments)
    for child in children:
        yield from _find_assertions(child, helpers)


def _normalize(node: Node) -> str:
    """Return code with one statement on each line, and without its comments or style."""
    text = ""
    for token in _tokens(node):
        if token in (")", "]", "}"):
            text = text.removesuffix(",")
        if (text[-1:] + token[:1]).replace("_", "a").isalnum() and text:
            text += " "
        text += token
    return text.strip()


def _tokens(node: Node) -> Iterator[str]:
    if node.is_extra or node.type == ";":
        return
    if node.type == "string":
        yield f'"{text_of(node)[1:-1]}"'
    elif not node.child_count or "string" in node.type or node.type == "regex":
        yield text_of(node)
    else:
        if node.type.endswith(("_statement", "_declaration")):
            yield "\n"
        for child in node.children:
            yield from _tokens(child)
