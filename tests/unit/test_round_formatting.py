"""The project's formatter is applied to a coder's files before they are saved."""

import uuid

import pytest
from msgspec.structs import replace

from tests.support.repository import Repository
from wakeful.domain.model import TaskSpec
from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain
from wakeful.toolchain.lint import LintTool
from wakeful_engine.rounds import formatting
from wakeful_engine.rounds.preparation import PreparedWorktree
from wakeful_engine.rounds.worktree import WorktreeState

UNTIDY, TIDY = "x='a'\n", 'x = "a"\n'
BASE = {
    "ruff.toml": 'exclude = ["made.py"]\n',
    "tidy.py": "y = 1\n",
    "untidy.py": "y=1\n",
    "other.py": "z=[1,2,3,4,5,6]\n" * 5,
}
SINGLE_QUOTES = {"ruff.toml": '[format]\nquote-style = "single"\n'}


@pytest.fixture
def format_edits(tmp_path):
    """Return a function that edits a worktree, formats it, and returns the edited files."""

    async def format_edits(edits, *, title="Add x", command=None, sandbox="off", files=BASE):
        repository = Repository(tmp_path / "repository")
        base, tree = repository.commit(files), tmp_path / "project/attempt/tree"
        mirror = Mirror(tmp_path / "project/mirror.git", str(repository.path))
        await mirror.ensure()
        await check_out(mirror, base, tree)
        for path, text in edits.items():
            (tree / path).unlink() if text is None else (tree / path).write_text(text)
        settings = Settings(test="none", setup="none", sandbox=sandbox)
        toolchain = await find_toolchain(mirror, base, settings)
        if command:
            toolchain = replace(toolchain, lint=(LintTool("black", command),))
        scratch = tree.with_name("scratch")
        box = Sandbox(settings=settings, role="coder", mirror=mirror, tree=tree, scratch=scratch)
        state = WorktreeState(uuid.uuid4(), base, base, {})
        prepared = PreparedWorktree(state, box, toolchain, [], None)
        await formatting.format_changes(mirror, prepared, TaskSpec(key="t", title=title), print)
        return {path: (tree / path).read_text() for path in edits if edits[path] is not None}

    return format_edits


async def test_only_new_files_and_those_that_were_formatted_are_formatted(format_edits):
    edits = dict.fromkeys(["tidy.py", "new file.py", "untidy.py", "made.py"], UNTIDY)
    edits["renamed.py"] = BASE["other.py"]
    files = await format_edits(edits | {"other.py": None}, sandbox="auto")
    assert files == edits | {"tidy.py": TIDY, "new file.py": TIDY}


async def test_hooks_correct_the_whitespace_of_text_files_alone(format_edits):
    hooks = "repos:\n- repo: https://example.org/pre-commit-hooks\n  rev: v6.0.0\n"
    hooks += "  hooks: [{id: trailing-whitespace}, {id: end-of-file-fixer}]\n"
    edits = {"notes.md": "one \ntwo", "image.bin": "\0one \ntwo"}
    files = await format_edits(edits, files={".pre-commit-config.yaml": hooks})
    assert files == edits | {"notes.md": "one\ntwo\n"}


async def test_formatter_uses_the_configuration_of_base(format_edits):
    assert (await format_edits({"tidy.py": UNTIDY} | SINGLE_QUOTES))["tidy.py"] == TIDY


async def test_formatter_does_not_undo_a_style_that_the_task_asks_for(format_edits):
    edits = {"tidy.py": "x = 'a'\n"} | SINGLE_QUOTES
    assert await format_edits(edits, title="Make ruff use single quotes") == edits


@pytest.mark.parametrize("ending", ["exit 1", "exec sleep 600"])
async def test_formatter_that_fails_or_hangs_loses_nothing(format_edits, monkeypatch, ending):
    monkeypatch.setattr(formatting, "TIMEOUT_SECONDS", 0.3)
    command = f"test -e new.py || exit 0; echo broken > new.py; {ending}"
    assert await format_edits({"new.py": UNTIDY}, command=command) == {"new.py": UNTIDY}


async def test_link_that_a_formatter_leaves_is_not_followed(format_edits, tmp_path):
    (outside := tmp_path / "outside").write_text("private\n")
    files = await format_edits({"new.py": UNTIDY}, command=f"ln -sf {outside} new.py")
    assert files == {"new.py": UNTIDY} and outside.read_text() == "private\n"
