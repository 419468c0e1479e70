"""Parses JavaScript, TypeScript, Go and Rust with tree-sitter. Python is read with `ast`."""

import posixpath
from collections.abc import Iterator

import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

_GRAMMARS = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), tree_sitter_javascript.language),
    **dict.fromkeys((".ts", ".mts", ".cts"), tree_sitter_typescript.language_typescript),
    ".tsx": tree_sitter_typescript.language_tsx,
    ".go": tree_sitter_go.language,
    ".rs": tree_sitter_rust.language,
}


def has_grammar(path: str) -> bool:
    return posixpath.splitext(path)[1] in _GRAMMARS


def parse(path: str, text: str) -> Node | None:
    """Return the root of a file's syntax tree, or None if no grammar fits its name.

    Text that cannot be parsed becomes ERROR nodes. Offsets count the bytes of the text in UTF-8.
    """
    if not (grammar := _GRAMMARS.get(posixpath.splitext(path)[1])):
        return None
    return Parser(Language(grammar())).parse(text.encode()).root_node


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all the named nodes under it, in the order of the source."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
