"""The SecOps gate: secrets and insecure code, as far as the change adds them."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.foundation.text import counted
from wakeful_gates.checks import file_kinds, scanners
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.diff import ChangedFile, Diff
from wakeful_gates.checks.scanners import Alert
from wakeful_gates.checks.secrets import Secret

_MIN_SIMILARITY = 0.8
_REMOVE = "Remove it, and read it from the environment. No comment can suppress this."


async def run_secops(context: CheckContext, diff: Diff, secrets: Sequence[Secret]) -> GateResult:
    ran, alerts = ["detect-secrets"], []
    python = [file for file in diff.files if _is_python(file)]
    if any(file.new for file in python):
        ran.append("ruff")
        if on_commit := await scanners.run_ruff(context, {f.path: f.new for f in python if f.new}):
            on_target = await scanners.run_ruff(context, {f.path: f.old for f in python if f.old})
            added = await asyncio.to_thread(_new_alerts, on_commit, on_target)
            alerts += [
                replace(a, advisory=True) if _is_existing_weak_hash(a, python) else a for a in added
            ]
    for name, command in scanner_commands(context).items():
        ran.append(name)
        sandbox = await scanners.checkout_to_scan(context, diff, command)
        if on_commit := await scanners.run_sarif_scanner(context, sandbox, command, diff.commit):
            sandbox = await context.clean_checkout(diff.base)
            on_target = await scanners.run_sarif_scanner(context, sandbox, command, diff.base)
            alerts += await asyncio.to_thread(_new_alerts, on_commit, on_target)

    places = {(secret.path, secret.line): secret.kind for secret in reversed(secrets)}
    findings = [
        Finding(f"The change adds a secret ({kind}). {_REMOVE}", path, line)
        for (path, line), kind in sorted(places.items())
    ]
    findings += [_as_finding(alert) for alert in alerts if not alert.advisory]
    count = counted(len(findings), "finding") if findings else "nothing found"
    return GateResult(
        gate="secops",
        passed=not findings,
        summary=f"{', '.join(ran)}: {count}",
        findings=tuple(findings),
        notes=tuple(str(_as_finding(alert)) for alert in alerts if alert.advisory)[:20],
        figures={"files": len(diff.files), "findings": len(findings)},
    )


def scanner_commands(context: CheckContext) -> dict[str, str]:
    """The scanners that the project has configured."""
    rules, scanner = context.settings.semgrep, context.settings.scanner
    named = {"semgrep": rules and scanners.semgrep_command(rules), "scanner": scanner}
    return {name: command for name, command in named.items() if command}


def _is_python(file: ChangedFile) -> bool:
    first = (file.new or file.old or "")[:100].partition("\n")[0]
    python = file.path.endswith((".py", ".pyw")) or (first.startswith("#!") and "python" in first)
    return python and not file_kinds.is_test(file.path)


def _is_existing_weak_hash(alert: Alert, files: list[ChangedFile]) -> bool:
    """Whether it is about a weak hash that the file used already, and so cannot simply drop."""
    named = re.search(r"`(\w+)`$", alert.message) if alert.rule == "S324" else None
    return named is not None and any(
        f"hashlib.{named[1]}" in (file.old or "") for file in files if file.path == alert.path
    )


def _new_alerts(on_commit: list[Alert], on_target: list[Alert]) -> list[Alert]:
    """The alerts that the target lacks. Each of its own excuses one, though moved or touched up."""
    unclaimed = defaultdict(list)
    for alert in on_target:
        unclaimed[alert.rule].append(alert.code)
    unmatched = []
    for alert in on_commit:
        if alert.code in unclaimed[alert.rule]:
            unclaimed[alert.rule].remove(alert.code)
        else:
            unmatched.append(alert)
    added = []
    for alert in unmatched:
        for code in unclaimed[alert.rule]:
            if SequenceMatcher(None, code[:500], alert.code[:500]).ratio() >= _MIN_SIMILARITY:
                unclaimed[alert.rule].remove(code)
                break
        else:
            added.append(alert)
    return added


def _as_finding(alert: Alert) -> Finding:
    return Finding(f"{alert.rule}: {alert.message}", alert.path, alert.line)
