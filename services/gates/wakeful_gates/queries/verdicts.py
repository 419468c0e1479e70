"""The `verdicts` table, and the approvals that a passing verdict can ask for."""

from collections.abc import Sequence
from uuid import UUID

import msgspec

from wakeful.db.connection import Connection
from wakeful.domain.gate_results import GateResult, storable_copy
from wakeful.domain.model import Sha, Submission
from wakeful.foundation.secrets import redacted


async def add_results(
    db: Connection, task: int, submission: Submission, results: Sequence[GateResult]
) -> None:
    passed = all(result.passed for result in results)
    await db.execute(
        "INSERT INTO verdicts (task, round, commit, passed, results) VALUES ($1, $2, $3, $4, $5)",
        *(task, submission.round, submission.commit, passed, list(map(storable_copy, results))),
    )


async def last_passing_results(db: Connection, task: int) -> list[GateResult]:
    query = "SELECT results FROM verdicts WHERE task = $1 AND passed ORDER BY id DESC LIMIT 1"
    return msgspec.convert(await db.fetchval(query, task) or [], list[GateResult])


async def request_approval(
    db: Connection, project: UUID, task: int, commit: Sha, reason: str | None
) -> None:
    query = "INSERT INTO approvals (project, task, commit, reason) VALUES ($1, $2, $3, $4)"
    await db.execute(query, project, task, commit, reason and redacted(reason))
