"""`wakeful init`: writes a first wakeful.toml and TODO.md."""

import json
import re
from pathlib import Path

import click

from wakeful.coders.presets import PRESETS
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import one_line
from wakeful.settings import Layers, parse
from wakeful.toolchain import Toolchain
from wakeful_cli.client import detected_settings
from wakeful_cli.client.repository import SETTINGS_FILE, locate
from wakeful_cli.client.working_folder import with_detected_folder
from wakeful_cli.commands.parsing.setting_flags import RawSettings, SettingsCommand
from wakeful_cli.global_options import global_options
from wakeful_cli.output import hints, terminal
from wakeful_cli.output.hints import command
from wakeful_cli.output.terminal import Line

BACKLOG_FILE = "TODO.md"

_BACKLOG = """\
# Backlog

<!-- Write one checkbox for each task, here. Anything indented under it is its description. -->

## Examples (draft)

<!-- Tasks under a "(draft)" heading are not worked on. Delete these when you have your own. -->

- [ ] Reject an empty name
  Say what should happen, and how a test can tell.
  id: empty-name
- [ ] Explain the rules for names in the README
  after: empty-name
"""
_COMMON_SETTINGS = {
    "agents": ("1", "Agents per module."),
    "task_budget": ("5", "The most dollars to spend on one task."),
    "daily_budget": ("50", "The most dollars to spend in any 24 hours."),
    "autonomy": ('"auto"', 'With "manual", you approve each commit before it lands.'),
    "on_interrupt": (
        '"retry"',
        "After a crash or a reboot, a task that was under way is blocked until you say so.\n"
        '# With "retry", it continues from its saved work, once, without asking.',
    ),
    "allow_hosts": (
        '["none"]',
        "Without this, coders and tests can reach any host. With it, they reach only the coder's\n"
        '# provider, the package indexes, and those listed, such as "localhost:5432".',
    ),
    "notify": ("[]", "Apprise URLs to notify when Wakeful needs you."),
}


@click.command(cls=SettingsCommand, by_name=False)
def init(raw: RawSettings) -> None:
    """Write a first wakeful.toml, with any settings given, and TODO.md. Nothing is overwritten."""
    if global_options().project:
        raise InvalidError("init does not take --project. Name the folder with --repo.")
    flags, repository = parse(raw), locate(global_options().repo, suggest_init=True)
    if (checkout := repository.checkout) is None:
        raise InvalidError(f"{repository.remote} has no checkout to write files in.")
    if raw and (checkout / SETTINGS_FILE).exists():
        raise InvalidError(f"{SETTINGS_FILE} exists, so these settings are not written. Edit it.")
    if not (checkout / SETTINGS_FILE).exists():
        flags = with_detected_folder(flags, repository)
        raw = {**raw, "folder": flags["folder"]} if "folder" in flags else raw
    settings = Layers(file=repository.file_settings(), activation=flags).resolve()
    toolchain = detected_settings.detect_toolchain(repository, settings)
    coder = detected_settings.detect_coder(settings)
    files = {SETTINGS_FILE: _settings_text(raw, toolchain, coder), BACKLOG_FILE: _BACKLOG}
    created = [name for name, text in files.items() if _create_file(checkout / name, text)]

    lines: list[Line] = [
        f"Wrote {name}." if name in created else f"{name} exists, and is left as it is."
        for name in files
    ]
    where = f"in {SETTINGS_FILE}"
    lines.append(f"Coder: {coder or f'none found. Install one, or name one {where}.'}")
    if SETTINGS_FILE in created and "review" not in raw and coder in PRESETS:
        lines.append(f"Reviewer: {coder}. Each review costs one more run. See `review` {where}.")
    if toolchain is None:
        lines.append(f"Tests: no command found. Set `test` {where}.")
    else:
        lines.append(f"Tests: {one_line(toolchain.test or 'turned off')}")
    backlog = BACKLOG_FILE if Path.cwd() == checkout else str(checkout / BACKLOG_FILE)
    setup, test = (toolchain.setup, toolchain.test) if toolchain else (None, None)
    terminal.print_result(
        {"created": created, "coder": coder, "setup": setup, "test": test},
        *lines,
        "",
        hints.hint("To check that a run would work", command("doctor")),
        hints.hint(f"Write your tasks in {BACKLOG_FILE}, then", command("run", backlog)),
    )


def _settings_text(raw: RawSettings, toolchain: Toolchain | None, coder: str | None) -> str:
    """Return the text of a new wakeful.toml.

    Detected values are written as comments, so that detection keeps up as the repository changes.
    """

    def detected(value: str | None, example: str, meaning: str) -> tuple[str, str]:
        return _toml(value or example), f"{meaning} {'Detected.' if value else 'None was found.'}"

    commands = toolchain or Toolchain(None, None)
    suggestions = {
        "coder": detected(coder, "claude", "claude, codex, gemini, opencode, aider or builtin."),
        "setup": detected(commands.setup, "none", "Installs the dependencies."),
        "test": detected(commands.test, "make test", "Runs the tests."),
        **_COMMON_SETTINGS,
    }
    given = {*raw, *(["coder"] if {"coder_command", "acp_command"} & {*raw} else [])}
    paragraphs = [
        "# Wakeful's settings. A flag wins over this file. `wakeful run --help` lists them all.",
        "\n".join(_setting_line(name, value) for name, value in raw.items()),
        "" if "review" in raw else _review_text(coder),
        *(
            f"# {meaning}\n# {name} = {value}"
            for name, (value, meaning) in suggestions.items()
            if name not in given
        ),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _review_text(coder: str | None) -> str:
    """Turn the reviewer on for a known program. Any other may not know how to give a verdict."""
    meaning = '# Who reads each change against its task: "coder", a model, or "off".'
    return f'{meaning}\n{"" if coder in PRESETS else "# "}review = "coder"'


def _setting_line(name: str, typed: object) -> str:
    """Format a flag's value as a line of TOML. A whole number is written without quotes."""
    (stored,) = parse({name: typed}).values()
    is_number = not isinstance(stored, str | list) and re.fullmatch(r"0|[1-9][0-9]*", str(typed))
    return f"{name} = {typed if is_number else _toml(typed)}"


def _toml(value: object) -> str:
    # JSON strings, lists and booleans are valid TOML, except that TOML needs DEL escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _create_file(file: Path, text: str) -> bool:
    """Write the file unless it exists, and return whether it was written."""
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(text)
    except FileExistsError:
        return False
    except OSError as error:
        raise InvalidError(f"Cannot write {file}: {error.strerror}.") from None
    return True
