"""Runs the code scanners: ruff's security rules, semgrep, and any command that prints SARIF."""

import asyncio
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import one_line, tail
from wakeful.sandbox import Sandbox, process
from wakeful.sandbox.process import describe_ending
from wakeful.settings import Settings
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import Diff, list_regular_files, read_files, split_lines

_RUFF_IGNORED = "S101,S105,S106,S107,S110,S112,S311,S603,S606,S607"
"""Rules that mostly raise false alarms, and those for passwords (S105 to S107).

Passwords are left to the search for secrets, because ruff's message would quote them.
"""
_RUFF_ADVISORY = re.compile(r"S(104|108|113|308|310|31[3-9]|704)")
_PARAMETERIZED_SQL = re.compile(r"placeholders|['\"]\?['\"]|^[^{%+]*(\{[A-Z_]+\}[^{%+]*)+$")
"""A query into which only placeholders or constants are formatted."""

_SUPPRESSION = re.compile(
    r"no(sem(grep)?|sec|qa|lint|sonar)\b|eslint-disable|(gitleaks|trivy|tfsec|checkov):\w+"
    r"|\b(lgtm|codeql) ?\[",
    re.I,
)
_SCANNER_SETTINGS = re.compile(
    r"(^|/)(\.(?!git/)[^/]*(ignore|semgrep|bandit|gitleaks|snyk|eslintrc|golangci)[^/]*(/|$)"
    r"|\.?ruff\.toml$|eslint\.config\.|trivy\.ya?ml$)"
)


class Alert(Struct, frozen=True):
    """One thing that a scanner reported."""

    rule: str
    message: str
    path: str | None
    line: int | None
    code: str
    """The source text that it points at, by which it is recognised after lines have moved."""
    advisory: bool
    """True if it is only noted, and does not reject the change."""


class _Row(Struct):
    row: int


class _RuffAlert(Struct):
    code: str | None
    message: str
    filename: str
    location: _Row
    end_location: _Row


async def run_ruff(context: CheckContext, files: Mapping[str, str]) -> list[Alert]:
    """Scan the given texts with ruff's security rules. Raises GateFault if ruff fails.

    The files are written under numbered names, and the project's ruff settings and `noqa` comments
    are ignored, so that a change cannot exclude itself.
    """
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

    if not files:
        return []
    folder, paths, printed = context.new_folder(), list(files), list[str]()

    def write_files() -> None:
        for number, path in enumerate(paths):
            (folder / f"{number}.py").write_bytes(files[path].encode())

    await asyncio.to_thread(write_files)
    options = ("--isolated", "--ignore-noqa", "--no-cache", "--no-respect-gitignore", "--exit-zero")
    rules = ("--select=S", f"--ignore={_RUFF_IGNORED}", "--output-format=json")
    try:
        launch = process.Launch([find_ruff_bin(), "check", *options, *rules, "."], folder, {})
        ended = await process.run(launch, timeout=300, stdout=printed.append)
        if ended.status != 0:
            raise GateFault(tail(ended.output) or f"exit status {ended.status}")
        reported = msgspec.json.decode("".join(printed), type=list[_RuffAlert])
    except (OSError, WakefulError, msgspec.DecodeError) as error:
        raise GateFault(f"ruff could not scan the change: {error}") from error
    alerts, lines = [], {path: split_lines(text) for path, text in files.items()}
    for alert in reported:
        if (rule := alert.code) and re.fullmatch(r"S\d+", rule):
            path, line = paths[int(Path(alert.filename).stem)], alert.location.row
            code = " ".join(" ".join(lines[path][line - 1 : alert.end_location.row]).split())
            safe_sql = rule == "S608" and _PARAMETERIZED_SQL.search(code)
            advisory = safe_sql or "seems safe" in alert.message or _RUFF_ADVISORY.fullmatch(rule)
            alerts.append(Alert(rule, alert.message, path, line, code, bool(advisory)))
    return alerts


def configured_commands(settings: Settings) -> dict[str, str]:
    """Return the command of each SARIF scanner that the project has set, by the setting's name."""
    semgrep = "semgrep scan --sarif --quiet --metrics=off --disable-version-check --config"
    commands = {
        "semgrep": settings.semgrep and f"{semgrep} {shlex.quote(settings.semgrep)} .",
        "scanner": settings.scanner,
    }
    return {name: command for name, command in commands.items() if command}


async def checkout_to_scan(context: CheckContext, diff: Diff, command: str) -> Sandbox:
    """Check the commit out in a form in which it cannot have silenced the scanner.

    The scanner's settings and rules come from the target, and added suppressions are removed.
    """
    named = {word.removeprefix("./").rstrip("/") for word in re.findall(r"[\w./-]+", command)}
    rules = context.settings.semgrep
    rules_folder = rules and rules.removeprefix("./").rstrip("/") + "/"
    restored = [
        file.path
        for file in diff.files
        if _SCANNER_SETTINGS.search(file.path)
        or (file.path in named and _configures_scanner(file.path, command))
        or (rules_folder and f"{file.path}/".startswith(rules_folder))
    ]
    sandbox = await context.mixed_checkout(diff.commit, diff.base, restored)

    def remove_suppressions() -> None:
        for file in diff.files:
            numbers = [number for number, line in file.added if _SUPPRESSION.search(line)]
            if numbers and file.path not in restored:
                lines = split_lines(file.new or "")
                for number in numbers:
                    lines[number - 1] = _SUPPRESSION.sub("", lines[number - 1])
                (sandbox.tree / file.path).write_bytes("\n".join(lines).encode())

    await asyncio.to_thread(remove_suppressions)
    return sandbox


def _configures_scanner(path: str, command: str) -> bool:
    """Return whether the command runs this file or takes settings from it."""
    before = r"(^|[;&|] *|\b(\w*sh|python[\d.]*|node) +|(-c|-f|--config\S*|--rules)[ =])"
    return bool(re.search(rf"{before}(\./)?{re.escape(path)}", command))


class _Text(Struct):
    text: str = ""


class _Artifact(Struct):
    uri: str = ""


class _Region(Struct, rename="camel"):
    start_line: int | None = None


class _PhysicalLocation(Struct, rename="camel"):
    artifact_location: _Artifact = msgspec.field(default_factory=_Artifact)
    region: _Region = msgspec.field(default_factory=_Region)


class _Location(Struct, rename="camel"):
    physical_location: _PhysicalLocation = msgspec.field(default_factory=_PhysicalLocation)


class _Result(Struct, rename="camel"):
    message: _Text
    rule_id: str = ""
    kind: str = "fail"
    level: str = "warning"
    locations: list[_Location] = []
    suppressions: list[object] | None = None


class _Notification(Struct):
    message: _Text


class _Invocation(Struct, rename="camel"):
    execution_successful: bool = True
    tool_execution_notifications: list[_Notification] = []


class _SarifRun(Struct):
    results: list[_Result]
    invocations: list[_Invocation] = []


class _Sarif(Struct):
    """The parts of a SARIF 2.1 report that are read."""

    runs: list[_SarifRun]


async def run_sarif(
    context: CheckContext, sandbox: Sandbox, command: str, commit: Sha
) -> list[Alert]:
    """Run a scanner that prints SARIF in a checkout of `commit`, and return its alerts.

    Scanners disagree on what an exit status means, so a complete report is what shows success.
    Raises GateFault if there is none.
    """
    printed: list[str] = []
    ended = await sandbox.run(command, timeout=context.settings.test_timeout, stdout=printed.append)
    try:
        runs = msgspec.json.decode("".join(printed), type=_Sarif).runs
    except msgspec.DecodeError:
        runs = []
    results = [result for run in runs for result in run.results]
    calls = [call for run in runs for call in run.invocations]
    crashed = any(not call.execution_successful for call in calls)
    if not runs or crashed or ended.status is None or (ended.status and not results):
        how = describe_ending(ended.status, ended.limit, context.settings.test_timeout)
        notes = [note.message.text for call in calls for note in call.tool_execution_notifications]
        why = tail("\n".join([ended.output, *notes]).strip())
        raise GateFault(f"The scanner `{command}` {how} and gave no complete SARIF report. {why}")

    locations = [_locate(result, sandbox.tree) for result in results]
    blobs = await list_regular_files(context.mirror, commit)
    texts = await read_files(context.mirror, {p: blobs[p] for p, _ in locations if p in blobs})
    lines = {path: split_lines(text) for path, text in texts.items()}
    alerts = []
    for result, (path, line) in zip(results, locations, strict=True):
        if result.kind == "fail" and not result.suppressions:
            code = "".join(lines.get(path, [])[(line or 1) - 1 : line or 0]).strip()
            message = one_line(result.message.text)[:500]
            # A scanner for secrets may quote what it found.
            for literal in re.findall(r"""['"]([^'"]{6,})['"]""", code):
                message = message.replace(literal, "…")
            rule, advisory = result.rule_id, result.level in ("note", "none")
            alerts.append(Alert(rule, message, path or None, line, code or message, advisory))
    return alerts


def _locate(result: _Result, tree: Path) -> tuple[str, int | None]:
    """Return a result's path in the checkout, which is empty if it has none, and its line."""
    location = result.locations[0].physical_location if result.locations else _PhysicalLocation()
    path = unquote(location.artifact_location.uri).removeprefix("file://")
    return path.removeprefix(f"{tree}/").removeprefix("./"), location.region.start_line
