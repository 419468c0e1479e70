"""What the forges' CI results have in common."""

import re
from collections.abc import Iterable

from wakeful.forges.protocol import CiResult, CiState
from wakeful.foundation.text import one_line, tail

LOG_CHARACTERS = 8000
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_WORST_LAST: list[CiState] = ["success", "pending", "failure"]


def check(
    name: str, state: CiState, summary: str | None, url: str | None, job: object = None
) -> CiResult:
    return CiResult(
        name=one_line(name),
        state=state,
        summary=one_line(summary or ""),
        url=one_line(url or ""),
        job=None if job is None else str(job),
    )


def each_name_once(checks: Iterable[CiResult]) -> list[CiResult]:
    """Two pipelines may each have a job of one name. The green one must not hide the red one."""
    ranked = sorted(checks, key=lambda check: _WORST_LAST.index(check.state))
    return sorted({check.name: check for check in ranked}.values(), key=lambda check: check.name)


def log_end(log: str) -> str:
    return tail(_TIMESTAMP.sub("", log).rstrip(), LOG_CHARACTERS - len("…"))
