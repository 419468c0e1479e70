"""The SecOps gate, which rejects a change that adds a secret or insecure code.

A scanner that raises alerts on the commit is run on the target too, and only new alerts count.
"""

import asyncio
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.foundation.text import counted
from wakeful_gates.checks import file_kinds, scanners
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.copied_secrets import check_copied_files
from wakeful_gates.checks.diff import ChangedFile, Diff
from wakeful_gates.checks.scanners import Alert
from wakeful_gates.checks.secrets import Secret

_MIN_SIMILARITY = 0.8
_ADVICE = "Remove it, and read it from the environment. No comment can suppress this."


async def run_secops(
    context: CheckContext, diff: Diff, secrets: Sequence[Secret], message: str = ""
) -> GateResult:
    """Run the code scanners, and report their new alerts with the `secrets` found earlier."""
    ran, alerts = ["detect-secrets"], []
    files = [file for file in diff.files if _is_python_code(file)]
    if any(file.new for file in files):
        ran.append("ruff")
        if on_commit := await scanners.run_ruff(context, {f.path: f.new for f in files if f.new}):
            on_target = await scanners.run_ruff(context, {f.path: f.old for f in files if f.old})
            new = await asyncio.to_thread(_find_new_alerts, on_commit, on_target)
            alerts += [replace(a, advisory=True) if _is_old_hash(a, files) else a for a in new]
    for name, command in scanners.configured_commands(context.settings).items():
        ran.append(name)
        sandbox = await scanners.checkout_to_scan(context, diff, command)
        if on_commit := await scanners.run_sarif(context, sandbox, command, diff.commit):
            sandbox = await context.clean_checkout(diff.base)
            on_target = await scanners.run_sarif(context, sandbox, command, diff.base)
            alerts += await asyncio.to_thread(_find_new_alerts, on_commit, on_target)

    # A line gets one finding, for the first secret on it.
    kinds = {(secret.path, secret.line): secret.kind for secret in reversed(secrets)}
    findings = await asyncio.to_thread(check_copied_files, context.copied, diff, message)
    reported = {(finding.path, finding.line) for finding in findings}
    findings += [
        Finding(f"The change adds a secret ({kind}). {_ADVICE}", path, line)
        for (path, line), kind in sorted(kinds.items())
        if (path, line) not in reported
    ]
    findings += [_as_finding(alert) for alert in alerts if not alert.advisory]
    outcome = counted(len(findings), "finding") if findings else "nothing found"
    return GateResult(
        gate="secops",
        passed=not findings,
        summary=f"Security scan: {outcome} ({', '.join(ran)})",
        findings=tuple(findings),
        notes=tuple(str(_as_finding(alert)) for alert in alerts if alert.advisory)[:20],
        figures={"files": len(diff.files), "findings": len(findings)},
    )


def _is_python_code(file: ChangedFile) -> bool:
    """Return whether a file is Python, by its name or its `#!` line, and is not a test."""
    first = (file.new or file.old or "")[:100].partition("\n")[0]
    python = file.path.endswith((".py", ".pyw")) or (first.startswith("#!") and "python" in first)
    return python and not file_kinds.is_test(file.path)


def _is_old_hash(alert: Alert, files: list[ChangedFile]) -> bool:
    """Return whether the alert is for a weak hash that the file used before the change.

    Such code usually has to stay compatible, so the coder cannot simply pick another hash.
    """
    named = re.search(r"`(\w+)`$", alert.message) if alert.rule == "S324" else None
    return named is not None and any(
        f"hashlib.{named[1]}" in (file.old or "") for file in files if file.path == alert.path
    )


def _find_new_alerts(on_commit: list[Alert], on_target: list[Alert]) -> list[Alert]:
    """Return the alerts that the change adds.

    Each alert on the target excuses one on the commit that has the same rule and the same code, or
    failing that similar code. So old code may be moved or lightly edited.
    """
    old_code = defaultdict(list)
    for alert in on_target:
        old_code[alert.rule].append(alert.code)

    def excuse(alert: Alert, is_match: Callable[[str, str], bool]) -> bool:
        for code in old_code[alert.rule]:
            if is_match(code, alert.code):
                old_code[alert.rule].remove(code)
                return True
        return False

    unmatched = [alert for alert in on_commit if not excuse(alert, operator.eq)]
    return [alert for alert in unmatched if not excuse(alert, _is_similar)]


def _is_similar(old: str, new: str) -> bool:
    return SequenceMatcher(None, old[:500], new[:500]).ratio() >= _MIN_SIMILARITY


def _as_finding(alert: Alert) -> Finding:
    return Finding(f"{alert.rule}: {alert.message}", alert.path, alert.line)
