"""Builds CI results and trims CI logs in the same way for every forge."""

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
    """Build a result from a forge's fields, which may be missing or span several lines."""
    return CiResult(
        name=one_line(name),
        state=state,
        summary=one_line(summary or ""),
        url=one_line(url or ""),
        job=None if job is None else str(job),
    )


def worst_per_name(checks: Iterable[CiResult]) -> list[CiResult]:
    """Keep the worst result of each name, sorted by name.

    Two pipelines may have a job of the same name, and a success must not hide a failure.
    """
    ranked = sorted(checks, key=lambda check: _SEVERITY.index(check.state))
    return sorted({check.name: check for check in ranked}.values(), key=lambda check: check.name)


def log_tail(log: str) -> str:
    """Return the end of a log, without the timestamp on each line."""
    return tail(_TIMESTAMP.sub("", log).rstrip(), LOG_CHARACTERS - len("…"))
