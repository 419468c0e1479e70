"""Carries out what people ask of the gates: check, sync, merge and revert."""

import dataclasses
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project, Sha, Snapshot
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import counted
from wakeful.git.remote import checked_out_at
from wakeful.runtime.job_context import JobContext
from wakeful.sandbox import sandbox_problem
from wakeful_gates.checks import check_base
from wakeful_gates.delivery.branch import integration_pr
from wakeful_gates.delivery.branch.target import Target
from wakeful_gates.delivery.forge.backoff import Contacts
from wakeful_gates.delivery.pull_requests import reconcile
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.review.check_runner import run_check

_RED_BASE = (
    "Mend them, or give another command with --test. If they pass in your shell, pass what they "
    "need with --env and --mount. With per-test results (--junit), old failures are excused. "
    "To start all the same, give --allow-red-base."
)


class Request(Struct, frozen=True):
    id: int
    kind: str
    arguments: dict[str, Any]


class Answer(Struct, frozen=True):
    message: str
    commit: Sha | None = None
    warnings: list[str] = []
    url: str | None = None


async def carry_out(
    job: JobContext, project: Project, request: Request, contacts: Contacts
) -> Answer:
    """Raises WakefulError with the reason if it cannot be done."""
    if request.kind == "check":
        activated = replace(project, layers=project.layers.activate(request.arguments))
        if activated.settings.needs_forge:
            await (await contacts.of(activated)).verify()
        return await _check(dataclasses.replace(job, project=activated), activated)
    if request.kind == "sync" and project.forge:
        context = PullContext(job, project, await contacts.of(project))
        await reconcile.tend(context)
        if project.settings.deliver == "pr":
            return Answer(await reconcile.account(context))
    target = Target(job, project, {})
    if request.kind == "revert":
        works = await job.database.read(lambda tx: _to_revert(tx, **request.arguments))
        now = await (target.revert(works) if works else target.follow())
        reverted = ", ".join(works) or request.arguments["key"]
        return Answer(f"Reverted {reverted}.", now.tip, target.warnings)
    now = await target.follow(reset=request.arguments.get("reset", False))
    if request.kind == "merge" and project.forge:
        context = PullContext(job, project, await contacts.of(project))
        message, url = await integration_pr.propose(context, now)
        return Answer(message, now.tip, target.warnings, url)
    ahead = int(await target.mirror.git("rev-list", "--count", now.tip, f"^{now.base}"))
    commits = counted(ahead, "commit")
    return Answer(f"{target.name} is {now.base_name} plus {commits}.", now.tip, target.warnings)


async def _check(job: JobContext, project: Project) -> Answer:
    """Whether a run with these settings could work: the target follows base, and its tests pass."""
    settings = project.settings
    target = Target(job, project, {})
    now = await target.follow()
    if settings.deliver == "pr" and now.tip != now.base:
        raise WakefulError(
            f"{target.name} holds work that {now.base_name} lacks, and pull requests would be made "
            "without it. Bring it in first, with `wakeful merge`."
        )
    if settings.coder == "noop":
        return Answer("The noop coder needs no tests.", now.tip, target.warnings)
    report = await run_check(job, lambda bench: check_base(bench, now.tip))
    warnings = [*target.warnings, *report.warnings]
    if report.refusal and not (report.red and settings.allow_red_base):
        raise WakefulError(f"{report.refusal}\n{_RED_BASE}" if report.red else report.refusal)
    if report.refusal:
        warnings.append("The tests failed before the run began, and allow_red_base is set.")
    if settings.sandbox != "off" and (problem := await sandbox_problem()):
        warnings.append(f"There is no sandbox, so coders and tests run unconfined. {problem}")
    if folder := await checked_out_at(project.remote, target.name):
        warnings.append(f"{target.name} is checked out in {folder}. Nothing lands until it is not.")
    return Answer(report.summary, now.tip, warnings)


async def _to_revert(tx: UnitOfWork, key: str, cascade: bool) -> dict[str, Snapshot]:
    """The task and its landed dependents, latest first. None, if a repeat finds it reverted."""
    task = await tasks.load(tx.db, tx.project.id, key)
    if task.status != "done":
        return {}
    later = await tasks.to_revert_with(tx.db, task, cascade=cascade)
    rows = await tx.db.fetch(
        """SELECT key, work_base, work_commit FROM tasks WHERE project = $1 AND key = ANY($2)
           ORDER BY changed_at DESC""",
        tx.project.id,
        [key, *later],
    )
    return {row["key"]: Snapshot(row["work_base"], row["work_commit"]) for row in rows}
