"""Finds the linters, type checkers and formatters that a project uses, and how it runs them.

Start with `detection`. Each other module reads one kind of source into a list of `LintTool`.
"""

from wakeful.toolchain.lint.configuration import edited_configuration, task_is_about
from wakeful.toolchain.lint.detection import find_hooks_not_run, find_lint_tools
from wakeful.toolchain.lint.tool import LintTool, describe_to_coder

__all__ = [
    "LintTool",
    "describe_to_coder",
    "edited_configuration",
    "find_hooks_not_run",
    "find_lint_tools",
    "task_is_about",
]
