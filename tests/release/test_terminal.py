"""Tests of completion, --version and colours, through the installed command."""

import os
import pty
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from tests.release import ROOT, interface
from wakeful.settings import CATALOGUE
from wakeful_cli.main import COMMANDS, wakeful

PROGRAM = Path(sys.executable).with_name("wakeful")


@pytest.fixture
def variables(tmp_path):
    """Yield the command's environment, then check that it started nothing and made no home."""
    home = tmp_path / "home"
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    yield {"PATH": path, "HOME": str(tmp_path), "WAKEFUL_HOME": str(home), "TERM": "xterm"}
    assert not home.exists()


def completions(line):
    *words, prefix = line.split(" ")
    items = ShellComplete(wakeful, {}, "wakeful", "").get_completions(words, prefix)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", list(COMMANDS)),
        ("st", ["stop", "status", "story"]),
        ("--ver", ["--version"]),
        ("task re", ["reopen", "revert", "revise"]),
        ("--project shop task unblock cache --f", ["--fresh"]),
        ("task list --status in", ["in-progress", "in-review"]),
        ("serve ", ["api", "drain", "engine", "gates"]),
        ("run ", ["<file>"]),
        ("run --repo ", ["<dir>"]),
        ("run TODO.md --max-g", ["--max-gate-corrections"]),
        ("run --coder c", ["claude", "codex"]),
        ("run --forge ", ["github", "gitlab", "gitea"]),
        ("run --in-order=perhaps --sandbox r", ["required"]),
        ("run --model ", []),
        ("project set auto", ["autonomy"]),
        ("project set agents 2 autonomy ", ["auto", "manual"]),
        ("project set --unset da", ["daily_budget"]),
    ],
)
def test_commands_flags_and_choices_are_completed(line, words):
    assert completions(line) == words


def test_a_setting_with_choices_takes_those_that_are_offered_and_no_other():
    for setting in CATALOGUE:
        assert all(interface.takes(setting, word) for word in setting.choices)
        if setting.read.__qualname__.startswith("choice."):
            with pytest.raises(ValueError, match=f"^one of {', '.join(setting.choices)}$"):
                setting.read("another")


_COMPLETION_SCRIPTS = {
    "bash": 'eval "$(_WAKEFUL_COMPLETE=bash_source wakeful)"; COMP_CWORD=3;'
    'COMP_WORDS=(wakeful run --coder c); _wakeful_completion wakeful; echo "${COMPREPLY[@]}"',
    "fish": "_WAKEFUL_COMPLETE=fish_source wakeful | source; complete -C 'wakeful run --coder c'",
}


@pytest.mark.parametrize("shell", _COMPLETION_SCRIPTS)
def test_a_real_shell_completes_and_starts_nothing(shell, variables):
    if not shutil.which(shell):
        pytest.skip(f"There is no {shell}.")
    result = subprocess.run(
        [shell, "-c", _COMPLETION_SCRIPTS[shell]], env=variables, capture_output=True, text=True
    )
    assert (result.stdout.split(), result.stderr) == (["claude", "codex"], "")


def test_the_version_flag_prints_the_package_version(variables):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert subprocess.check_output([PROGRAM, "--version"], env=variables, text=True) == (
        f"wakeful {version}\n"
    )


def test_the_help_imports_no_command(variables):
    timed = variables | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = subprocess.run([PROGRAM, "--help"], env=timed, capture_output=True, text=True).stderr
    assert "wakeful_cli.commands.parsing.options" in imports
    assert [name for name in ("httpx", "msgspec", "rich", "asyncio") if name in imports] == []


@pytest.mark.parametrize(
    ("extra", "coloured"),
    [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_a_terminal_gets_colours_unless_it_wants_none(variables, extra, coloured):
    reader, writer = pty.openpty()
    subprocess.run([PROGRAM, "migrate"], env=variables | extra, stdout=writer, stderr=writer)
    os.close(writer)
    shown = b""
    with os.fdopen(reader, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            shown += chunk
    assert b"WAKEFUL_DATABASE_URL is not set" in shown
    assert (b"\x1b[" in shown) == coloured
