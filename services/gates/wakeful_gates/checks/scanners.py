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
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import Diff, list_regular_files, read_files, split_lines

# Passwords (S105 to S107) are left to the search for secrets: ruff's message would quote them.
_RUFF_IGNORED = "S101,S105,S106,S107,S110,S112,S311,S603,S606,S607"
_RUFF_ADVISORY = re.compile(r"S(104|108|113|308|310|31[3-9]|704)")
_PARAMETERIZED_SQL = re.compile(r"placeholders|['\"]\?['\"]|^[^{%+]*(\{[A-Z_]+\}[^{%+]*)+$")

_SUPPRESSION = re.compile(
    r"no(sem(grep)?|sec|qa|lint|sonar)\b|eslint-disable|(gitleaks|trivy|tfsec|checkov):\w+"
    r"|\b(lgtm|codeql) ?\[",
    re.I,
)
_SCANNER_SETTINGS = re.compile(
    r"(^|/)(\.(?!git/)[^/]*(ignore|semgrep|bandit|gitleaks|snyk|eslintrc|golangci)[^/]*(/|$)"
    r"|\.?ruff\.toml$|eslint\.config\.|trivy\.ya?ml$)"
)


class Alert(Struct, frozen=True, kw_only=True):
    rule: str
    message: str
    path: str | None
    line: int | None
    code: str
    """The text that it points at, by which it is known again after lines have moved."""
    advisory: bool


class _Row(Struct):
    row: int


class _RuffAlert(Struct):
    code: str | None
    message: str
    filename: str
    location: _Row
    end_location: _Row


async def run_ruff(context: CheckContext, files: Mapping[str, str]) -> list[Alert]:
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

    if not files:
        return []
    folder, paths, printed = context.new_folder(), list(files), list[str]()

    def write() -> None:
        for number, path in enumerate(paths):
            (folder / f"{number}.py").write_bytes(files[path].encode())

    await asyncio.to_thread(write)
    options = ("--isolated", "--ignore-noqa", "--no-cache", "--no-respect-gitignore", "--exit-zero")
    rules = ("--select=S", f"--ignore={_RUFF_IGNORED}", "--output-format=json")
    try:
        launch = process.Launch([find_ruff_bin(), "check", *options, *rules, "."], folder, {})
        ended = await process.run(launch, timeout=300, stdout=printed.append)
        if ended.status != 0:
            raise GateFault(tail(ended.output) or f"exit status {ended.status}")
        found = msgspec.json.decode("".join(printed), type=list[_RuffAlert])
    except (OSError, WakefulError, msgspec.DecodeError) as error:
        raise GateFault(f"ruff could not scan the change: {error}") from error
    alerts, rows = [], {path: split_lines(text) for path, text in files.items()}
    for alert in found:
        if alert.code and re.fullmatch(r"S\d+", alert.code):
            path = paths[int(Path(alert.filename).stem)]
            code = " ".join(
                " ".join(rows[path][alert.location.row - 1 : alert.end_location.row]).split()
            )
            harmless = "seems safe" in alert.message or (
                alert.code == "S608" and _PARAMETERIZED_SQL.search(code)
            )
            alerts.append(
                Alert(
                    rule=alert.code,
                    message=alert.message,
                    path=path,
                    line=alert.location.row,
                    code=code,
                    advisory=bool(harmless or _RUFF_ADVISORY.fullmatch(alert.code)),
                )
            )
    return alerts


def semgrep_command(rules: str) -> str:
    options = "--sarif --quiet --metrics=off --disable-version-check"
    return f"semgrep scan {options} --config {shlex.quote(rules)} ."


async def checkout_to_scan(context: CheckContext, diff: Diff, command: str) -> Sandbox:
    """The commit with the target's scanner settings, and without the suppressions that it adds."""
    named = {word.removeprefix("./").rstrip("/") for word in re.findall(r"[\w./-]+", command)}
    restored = [
        file.path
        for file in diff.files
        if _SCANNER_SETTINGS.search(file.path)
        or (file.path in named and _configures_scanner(file.path, command))
        or (
            context.settings.semgrep
            and f"{file.path}/".startswith(_folder(context.settings.semgrep))
        )
    ]
    sandbox = await context.mixed_checkout(diff.commit, diff.base, restored)

    def remove_suppressions() -> None:
        for file in diff.files:
            marked = [number for number, line in file.added if _SUPPRESSION.search(line)]
            if marked and file.path not in restored:
                rows = split_lines(file.new or "")
                for number in marked:
                    rows[number - 1] = _SUPPRESSION.sub("", rows[number - 1])
                (sandbox.tree / file.path).write_bytes("\n".join(rows).encode())

    await asyncio.to_thread(remove_suppressions)
    return sandbox


def _folder(path: str) -> str:
    return path.removeprefix("./").rstrip("/") + "/"


def _configures_scanner(path: str, command: str) -> bool:
    """A file that the command runs or takes its settings from, as against one that it scans."""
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
    runs: list[_SarifRun]


async def run_sarif_scanner(
    context: CheckContext, sandbox: Sandbox, command: str, commit: Sha
) -> list[Alert]:
    """Scanners disagree on what their exit status means, so a whole report is the test."""
    printed: list[str] = []
    ended = await sandbox.run(command, timeout=context.settings.test_timeout, stdout=printed.append)
    try:
        runs = msgspec.json.decode("".join(printed), type=_Sarif).runs
    except msgspec.DecodeError:
        runs = []
    results = [result for run in runs for result in run.results]
    invocations = [invocation for run in runs for invocation in run.invocations]
    crashed = any(not invocation.execution_successful for invocation in invocations)
    if not runs or crashed or ended.status is None or (ended.status and not results):
        how = "ran out of time" if ended.status is None else f"exited with status {ended.status}"
        notices = [
            note.message.text
            for invocation in invocations
            for note in invocation.tool_execution_notifications
        ]
        why = tail("\n".join([ended.output, *notices]).strip())
        raise GateFault(f"The scanner `{command}` {how} and gave no whole SARIF report. {why}")

    places = []
    for result in results:
        place = result.locations[0].physical_location if result.locations else _PhysicalLocation()
        path = unquote(place.artifact_location.uri).removeprefix("file://")
        places.append(
            (path.removeprefix(f"{sandbox.tree}/").removeprefix("./"), place.region.start_line)
        )
    blobs = await list_regular_files(context.mirror, commit)
    texts = await read_files(context.mirror, {p: blobs[p] for p, _ in places if p in blobs})
    rows = {path: split_lines(text) for path, text in texts.items()}
    alerts = []
    for result, (path, line) in zip(results, places, strict=True):
        if result.kind == "fail" and not result.suppressions:
            code = "".join(rows.get(path, [])[(line or 1) - 1 : line or 0]).strip()
            message = one_line(result.message.text)[:500]
            # A scanner for secrets may quote what it found.
            for literal in re.findall(r"""['"]([^'"]{6,})['"]""", code):
                message = message.replace(literal, "…")
            alerts.append(
                Alert(
                    rule=result.rule_id,
                    message=message,
                    path=path or None,
                    line=line,
                    code=code or message,
                    advisory=result.level in ("note", "none"),
                )
            )
    return alerts
