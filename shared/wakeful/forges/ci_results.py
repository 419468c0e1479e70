"""What the forges' CI results have in common."""

import re
from collections.abc import Iterable

from wakeful.forges.protocol import CiResult, CiState
from wakeful.foundation.text import one_line, tail

LOG_CHARACTERS = 8000
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_SEVERITY: list[CiState] = ["success", "pending", "failure"]


def ci_result(
    name: str, state: CiState, summary: str | None, url: str | None, job: object = None
) -> CiResult:
    return CiResult(
        name=one_line(name),
        state=state,
        summary=one_line(summary or ""),
        url=one_line(url or ""),
        job=None if job is None else str(job),
    )


def worst_per_name(checks: Iterable[CiResult]) -> list[CiResult]:
    """Two pipelines may each have a job of one name. The green one must not hide the red one."""
    ranked = sorted(checks, key=lambda check: _SEVERITY.index(check.state))
    return sorted({check.name: check for check in ranked}.values(), key=lambda check: check.name)


def log_tail(log: str) -> str:
    return tail(_TIMESTAMP.sub("", log).rstrip(), LOG_CHARACTERS - len("…"))
