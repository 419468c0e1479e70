"""Reads the statements of a Python file."""

import ast
import copy
import io
import re
import tokenize
import warnings

from wakeful_gates.checks.statements.statement import CodeStatement, Kind, Source

_KINDS: dict[type[ast.AST], Kind] = {
    ast.FunctionDef: "function",
    ast.AsyncFunctionDef: "function",
    ast.ClassDef: "class",
    ast.ExceptHandler: "handler",
    ast.If: "condition",
    **dict.fromkeys((ast.Try, ast.TryStar), "block"),
    **dict.fromkeys((ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal), "declaration"),
}
_BODIES = ("body", "handlers", "orelse", "finalbody", "cases")
_TOKEN = re.compile(r"""[bf]?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\w+|\S""")


def read_python(text: str) -> Source | None:
    """Parse a file. Return None if it is not valid in the Python that runs Wakeful."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    except (SyntaxError, ValueError, tokenize.TokenError):
        return None
    comments = [
        (token.start[0], token.string) for token in tokens if token.type == tokenize.COMMENT
    ]
    statements: list[CodeStatement] = []

    def read_bodies(node: ast.AST, parent: CodeStatement | None) -> None:
        for body in filter(None, (getattr(node, name, None) for name in _BODIES)):
            for child in list(body):
                match child:
                    case ast.Expr(value=ast.Constant(value=str(docstring))):
                        comments.append((child.lineno, docstring))
                        body.remove(child)
                    case ast.match_case():
                        read_bodies(child, parent)
                    case _:
                        statements.append(statement := _read_statement(child, parent))
                        if parent:
                            parent.children.append(statement)
                        read_bodies(child, statement)

    read_bodies(module, None)
    return Source(statements, sorted(comments), ast.dump(module))


def _read_statement(node: ast.stmt, parent: CodeStatement | None) -> CodeStatement:
    kind = _KINDS.get(type(node), "action")
    header = copy.copy(node)
    for name in _BODIES:
        if hasattr(header, name):
            setattr(header, name, [])
    match header:
        case ast.AnnAssign(value=None) | ast.Pass() | ast.Expr(value=ast.Constant()):
            kind = "declaration"
        case ast.AnnAssign(value=ast.expr() as value):
            header = ast.Assign([header.target], value, lineno=0)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            header.returns, header.args = None, copy.deepcopy(header.args)
            for argument in ast.walk(header.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
    line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    tokens = tuple(_TOKEN.findall(ast.unparse(header)))
    name = getattr(node, "name", "") if kind in ("function", "class") else ""
    last_line = node.end_lineno or line
    return CodeStatement(kind, line, node.col_offset, last_line, tokens, parent, name)
