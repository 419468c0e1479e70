"""Reads the statements of a JavaScript, TypeScript, Go or Rust file."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from wakeful_gates.checks import syntax
from wakeful_gates.checks.statements.statement import CodeStatement, Kind, Source

_KINDS: dict[Kind, str] = {
    "function": r"(generator_)?function_(declaration|expression|item)|generator_function"
    r"|arrow_function|method_(definition|declaration)|func_literal",
    "class": r"(abstract_)?class_declaration|impl_item|trait_item",
    "handler": r"catch_clause",
    "condition": r"if_statement",
    "block": r"(try|labeled)_statement",
    "declaration": r"(import|export|empty)_statement|(import|type|type_alias|interface|ambient|enum"
    r"|const|use)_declaration|\w+_signature",
    "action": r"\w+_statement|(lexical|variable|var|short_var|let)_declaration|macro_invocation",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{types})" for kind, types in _KINDS.items()))
_BODIES = ("program", "source_file", "statement_block", "statement_list", "block")
_TYPES = ("type_annotation", "type_arguments", "type_parameters")
_LITERALS = re.compile(r"(template_|raw_|interpreted_)?string(_literal)?|regex")
_OPTIONAL = (";", ",", "(", ")", "parenthesized_expression", "formal_parameters")
"""What formatters add and remove. The shape of the tree still shows how things are grouped."""
_FAILED = re.compile(r"\b\w*[eE]rr\w* != nil$")


def read_with_grammar(path: str, text: str) -> Source | None:
    """Parse a file. Return None if no grammar fits its name, or if it has a syntax error."""
    root = syntax.parse(path, text)
    if root is None or root.has_error:
        return None
    statements: list[CodeStatement] = []
    comments: list[tuple[int, str]] = []

    def read(node: Node, parent: CodeStatement | None) -> Iterator[str]:
        """Yield the tokens that the node adds to the statement around it."""
        if node.type.endswith("comment"):
            comments.append((node.start_point.row + 1, syntax.text_of(node)))
        elif kind := _kind_of(node):
            (row, column), last_line = node.start_point, node.end_point.row + 1
            name = syntax.text_of(node.child_by_field_name("name"))
            statement = CodeStatement(kind, row + 1, column, last_line, (), parent, name)
            statements.append(statement)
            if parent:
                parent.children.append(statement)
            own = [_spelling(node)] if _is_token(node) else []
            statement.tokens = tuple(own) or tuple(
                t for child in node.children for t in read(child, statement)
            )
        elif _is_token(node):
            yield from () if node.type == ";" else [_spelling(node)]
        elif node.type not in _TYPES:
            for child in node.children:
                yield from read(child, parent)

    list(read(root, None))
    return Source(statements, comments, " ".join(_outline(root)))


def _kind_of(node: Node) -> Kind | None:
    match = _KIND.fullmatch(node.type)
    kind = next((kind for kind in _KINDS if match and match[kind]), None)
    if not kind and node.type != "statement_block" and _is_arrow_body(node):
        return "action"
    if node.type == "macro_invocation" and node.parent and node.parent.type not in _BODIES:
        return None
    if kind == "condition" and _FAILED.search(
        syntax.text_of(node.child_by_field_name("condition"))
    ):
        return "handler"
    return kind


def _is_arrow_body(node: Node) -> bool:
    outer = node.parent
    return bool(
        outer and outer.type == "arrow_function" and outer.child_by_field_name("body") == node
    )


def _is_token(node: Node) -> bool:
    return not node.children or bool(_LITERALS.fullmatch(node.type))


def _spelling(node: Node) -> str:
    text = syntax.text_of(node)
    return f'"{text[1:-1]}"' if node.type == "string" else text.strip()


def _outline(node: Node) -> Iterator[str]:
    if node.type.endswith("comment"):
        return
    if _is_token(node):
        yield from () if node.type in _OPTIONAL else filter(None, [_spelling(node)])
        return
    for child in node.children:
        yield from _outline(child)
    if node.type not in _OPTIONAL:
        yield f"{node.type}/{node.named_child_count - _count_comments(node)}"


def _count_comments(node: Node) -> int:
    return sum(child.type.endswith("comment") for child in node.named_children)
