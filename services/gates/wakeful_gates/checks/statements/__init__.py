"""Reads source code as statements, so that one rule can serve every language.

`read_code_changes` parses both sides of a diff, and picks out the statements that it changes.
"""

from wakeful_gates.checks.statements.changes import (
    CodeChange,
    is_product_code,
    is_source,
    read_code_changes,
)
from wakeful_gates.checks.statements.statement import CodeStatement, Source

__all__ = [
    "CodeChange",
    "CodeStatement",
    "Source",
    "is_product_code",
    "is_source",
    "read_code_changes",
]
