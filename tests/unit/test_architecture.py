"""The rules of the code's layout that import-linter cannot see."""

import ast
import re
from collections import Counter

import pytest

from tests.support.source import source_modules

SQL = re.compile(
    r"\b(SELECT|INSERT INTO|DELETE FROM|UPDATE \w+ .*SET|WHERE|ORDER BY|IS (NOT )?NULL"
    r"|(CREATE|DROP|ALTER) (TABLE|SCHEMA|DATABASE))\b"
)
QUERY_METHODS = {"execute", "executemany", "fetchrow", "fetchval", "cursor"}


def may_hold_sql(path):
    in_queries = path.parts[0] == "services" and path.parts[3] == "queries"
    return in_queries or path.is_relative_to("shared/wakeful/db")


def lines_with_sql(nodes):
    """Find SQL text, calls that run a query, and imports of the builders of statements."""
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match node:
            case ast.Constant(value=str(text)) if node not in docstrings and SQL.search(text):
                yield node.lineno
            case ast.Call(func=ast.Attribute(attr=method)) if method in QUERY_METHODS:
                yield node.lineno
            case ast.Call(func=ast.Attribute(attr="fetch", value=receiver)):
                if re.search(r"(db|connection)$", ast.unparse(receiver)):
                    yield node.lineno
            case ast.ImportFrom(module="wakeful.db") if "bulk" in [a.name for a in node.names]:
                yield node.lineno


def test_sql_stands_only_in_db_and_in_the_services_queries():
    with_sql = {path: list(lines_with_sql(nodes)) for path, nodes in source_modules().items()}
    assert {
        path: lines for path, lines in with_sql.items() if lines and not may_hold_sql(path)
    } == {}
    owners = {path.parts[1] for path, lines in with_sql.items() if lines}
    assert owners == {"wakeful", "api", "drain", "engine", "gates"}


@pytest.mark.parametrize(
    "code",
    [
        'query = f"SELECT {columns} FROM tasks"',
        'condition = "stage IS NOT NULL"',
        "tx.db.fetch(query)",
        "anything.fetchval(query)",
        "from wakeful.db import bulk, tasks",
    ],
)
def test_each_way_of_writing_sql_is_noticed(code):
    assert list(lines_with_sql(list(ast.walk(ast.parse(code))))) == [1]


def test_no_two_public_classes_share_a_name():
    top_level = (node for nodes in source_modules().values() for node in nodes[0].body)
    names = Counter(node.name for node in top_level if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_every_module_says_what_it_does():
    modules = source_modules().items()
    assert [path for path, nodes in modules if not ast.get_docstring(nodes[0])] == []
