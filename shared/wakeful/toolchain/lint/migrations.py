"""Detects the checks of a project's database migrations that need no database."""

import posixpath
import re

from wakeful.toolchain.commit_files import CommitFiles
from wakeful.toolchain.lint.tool import PYTHON_FILES, LintTool

_SAMPLE = r"(?!(.*/)?(docs?|examples?|tests?|templates?|fixtures)/)"


async def detect(source: CommitFiles) -> list[LintTool]:
    """Return checks that fail if two migrations follow the same one, as parallel tasks' may.

    Django's also fails if a model has changed without a migration.
    """
    # Flask-Migrate's file lacks that setting, since only Flask's command can use it.
    folders = [
        posixpath.dirname(name)
        for name in source.matching(rf"{_SAMPLE}(.*/)?alembic\.ini")
        if re.search(r"^script_location\b", await source.text(name), re.MULTILINE)
    ]
    tools = [
        LintTool("Alembic's history", "alembic show head", (PYTHON_FILES,), folder=folder)
        for folder in (posixpath.normpath(source.path(folder)) for folder in folders)
    ]
    if "django" in await source.text("manage.py") and source.matching(r".*/migrations/\d.*\.py"):
        command = "python3 manage.py makemigrations --check --dry-run"
        tools += [LintTool("Django's migrations", command, (PYTHON_FILES,), folder=source.folder)]
    return tools
