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

_SAME_CODE = 0.8
_REMOVE = "Remove it, and read it from the environment. No comment can suppress this."


async def secops(context: CheckContext, change: Diff, secrets: Sequence[Secret]) -> GateResult:
    ran, alerts = ["detect-secrets"], []
    python = [file for file in change.files if _is_python(file)]
    if any(file.new for file in python):
        ran.append("ruff")
        if found := await scanners.ruff(context, {f.path: f.new for f in python if f.new}):
            known = await scanners.ruff(context, {f.path: f.old for f in python if f.old})
            added = await asyncio.to_thread(_added, found, known)
            alerts += [replace(a, advisory=True) if _hash_in_use(a, python) else a for a in added]
    for name, command in commands(context).items():
        ran.append(name)
        sandbox = await scanners.checkout_to_scan(context, change, command)
        if found := await scanners.sarif(context, sandbox, command, change.commit):
            sandbox = await context.clean_checkout(change.base)
            known = await scanners.sarif(context, sandbox, command, change.base)
            alerts += await asyncio.to_thread(_added, found, known)

    places = {(secret.path, secret.line): secret.kind for secret in reversed(secrets)}
    findings = [
        Finding(f"The change adds a secret ({kind}). {_REMOVE}", path, line)
        for (path, line), kind in sorted(places.items())
    ]
    findings += [_finding(alert) for alert in alerts if not alert.advisory]
    count = counted(len(findings), "finding") if findings else "nothing found"
    return GateResult(
        gate="secops",
        passed=not findings,
        summary=f"{', '.join(ran)}: {count}",
        findings=tuple(findings),
        notes=tuple(str(_finding(alert)) for alert in alerts if alert.advisory)[:20],
        figures={"files": len(change.files), "findings": len(findings)},
    )


def commands(context: CheckContext) -> dict[str, str]:
    """The scanners that the project has configured."""
    rules, scanner = context.settings.semgrep, context.settings.scanner
    named = {"semgrep": rules and scanners.semgrep_command(rules), "scanner": scanner}
    return {name: command for name, command in named.items() if command}


def _is_python(file: ChangedFile) -> bool:
    first = (file.new or file.old or "")[:100].partition("\n")[0]
    python = file.path.endswith((".py", ".pyw")) or (first.startswith("#!") and "python" in first)
    return python and not file_kinds.is_test(file.path)


def _hash_in_use(alert: Alert, files: list[ChangedFile]) -> bool:
    """Whether it is about a weak hash that the file used already, and so cannot simply drop."""
    named = re.search(r"`(\w+)`$", alert.message) if alert.rule == "S324" else None
    return named is not None and any(
        f"hashlib.{named[1]}" in (file.old or "") for file in files if file.path == alert.path
    )


def _added(found: list[Alert], known: list[Alert]) -> list[Alert]:
    """The alerts that the target lacks. Each of its own excuses one, though moved or touched up."""
    left = defaultdict(list)
    for alert in known:
        left[alert.rule].append(alert.code)
    unmatched = []
    for alert in found:
        if alert.code in left[alert.rule]:
            left[alert.rule].remove(alert.code)
        else:
            unmatched.append(alert)
    added = []
    for alert in unmatched:
        for code in left[alert.rule]:
            if SequenceMatcher(None, code[:500], alert.code[:500]).ratio() >= _SAME_CODE:
                left[alert.rule].remove(code)
                break
        else:
            added.append(alert)
    return added


def _finding(alert: Alert) -> Finding:
    return Finding(f"{alert.rule}: {alert.message}", alert.path, alert.line)
