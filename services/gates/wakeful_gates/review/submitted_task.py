"""A submitted task as the gates see it, and the transaction that gives it a verdict."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.output_recorder import OutputRecorder
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Project, Snapshot, Submission, Task, TaskSpec
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import NO_CHANGE
from wakeful.foundation.text import one_line, storable

FAULTS_THAT_PAUSE = 3
_FINDINGS_LENGTH = 20_000
_SUBJECT_LENGTH = 200


class SubmittedTask(Struct, frozen=True):
    project: Project
    task: Task
    work: Snapshot
    submission: Submission
    spec: TaskSpec

    def new_recorder(self) -> OutputRecorder:
        return OutputRecorder(uuid4(), self.task.id, self.task.rounds, self.submission.attempt)


async def load_submitted(tx: UnitOfWork, task_id: int) -> SubmittedTask | None:
    task = await tasks.load(tx.db, tx.project.id, task_id)
    submission = Submission.of(task)
    if submission is None or task.work is None:
        return None
    return SubmittedTask(
        tx.project, task, task.work, submission, await tasks.load_spec(tx.db, task_id)
    )


def findings(results: Sequence[GateResult], lead: str = "") -> str:
    lines = [lead] if lead else []
    for result in results:
        if not result.passed:
            lines += [f"{result.gate}: {result.summary}", *(f"- {f}" for f in result.findings)]
    text = "\n".join(lines)
    return f"{text[:_FINDINGS_LENGTH]}…" if len(text) > _FINDINGS_LENGTH else text


def paths(conflicts: Sequence[str]) -> list[str]:
    return [one_line(path) for path in conflicts]


def commit_message(spec: TaskSpec) -> str:
    return f"{one_line(spec.title)[:_SUBJECT_LENGTH]}\n\nWakeful-Task: {spec.key}\n"


def storable_results(results: Sequence[GateResult]) -> list[GateResult]:
    return msgspec.convert(_storable(msgspec.to_builtins(results)), list[GateResult])


def fault(error: Exception) -> verdicts.GateFailed:
    return verdicts.GateFailed(f"A gate itself failed, so the change was not judged. {error}")


async def apply_verdict(
    tx: UnitOfWork,
    case: SubmittedTask,
    verdict: verdicts.Verdict,
    results: Sequence[GateResult] = (),
) -> bool:
    """False if the task has moved on, and the verdict changes nothing. Needs the project's lock."""
    task = await tasks.lock(tx.db, tx.project.id, case.task.id)
    change = verdicts.judge(task, case.submission, verdict, tx.project.settings)
    if change == NO_CHANGE:
        return False
    await tx.apply(change)
    if results:
        await tx.db.execute(
            """INSERT INTO verdicts (task, round, commit, passed, results)
               VALUES ($1, $2, $3, $4, $5)""",
            task.id,
            task.rounds,
            case.work.commit,
            all(result.passed for result in results),
            storable_results(results),
        )
    if isinstance(verdict, verdicts.Passed) and tx.project.settings.autonomy == "manual":
        await tx.db.execute(
            "INSERT INTO approvals (project, task, commit) VALUES ($1, $2, $3)",
            *(tx.project.id, task.id, case.work.commit),
        )
    await _count_faults(tx, verdict)
    return True


async def _count_faults(tx: UnitOfWork, verdict: verdicts.Verdict) -> None:
    if isinstance(verdict, verdicts.GateFailed):
        count = tx.project.gate_faults + 1
        await tx.update_project(replace(tx.project, gate_faults=count))
        if count >= FAULTS_THAT_PAUSE:
            await tx.pause(
                f"{count} tasks in a row were blocked by a gate's fault. {verdict.reason}"
            )
    elif isinstance(verdict, verdicts.Passed | verdicts.Rejected) and tx.project.gate_faults:
        await tx.update_project(replace(tx.project, gate_faults=0))


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _storable(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(part) for part in value]
    return storable(value) if isinstance(value, str) else value
