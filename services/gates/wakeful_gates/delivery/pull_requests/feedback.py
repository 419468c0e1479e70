"""Returns a task to `todo`, with the feedback, when a review requests changes or its CI fails."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Sha
from wakeful.domain.pulls import StoredPull
from wakeful.domain.transitions import verdicts
from wakeful.forges import ChangeRequest, CiResult, Forge
from wakeful.foundation.text import one_line, plain
from wakeful_gates.delivery.forge.clients import poll_interval
from wakeful_gates.delivery.forge.statuses import STATUS_PREFIX
from wakeful_gates.delivery.pull_requests.context import PullContext

CI_TIMEOUT = timedelta(hours=1)
"""How long after a push a run waits for CI that is under way."""
_POLLS_FOR_CI_TO_BEGIN = 4
_CI_FILES = (".github/workflows", ".gitlab-ci.yml", ".gitea/workflows", ".forgejo/workflows")
_MAX_LOGS = 3
_MAX_REVIEW_LENGTH = 20_000
# Gitea names one job differently on a branch and on a pull request.
_TRIGGER = re.compile(r" \((push|pull_request)\)$")


async def act_on_feedback(context: PullContext, pull: StoredPull) -> StoredPull:
    """Act on reviews and CI results that are new, and record whether CI is still to come."""
    revision, forge = pull.revision, context.forge
    assert revision and pull.pushed_at
    if pull.number is None:
        return await context.save(replace(pull, awaits_forge=False))

    handled = pull.handled_feedback
    requests = [r for r in await forge.change_requests(pull.number) if r.id not in handled]
    results = await _ci_results(forge, revision.head)
    age = await context.read(_now) - pull.pushed_at
    failed = [] if revision.head in handled else [r for r in results if r.state == "failure"]
    parent = revision.start_point.parent_head or revision.start_point.commit
    parent_results = await _ci_results(forge, parent) if failed else []
    failed, waits = find_own_failures(failed, parent_results, age)

    if requests or failed:
        findings = await _describe(forge, requests, failed)
        handled = [*handled, *(r.id for r in requests), *([revision.head] if failed else [])]
        pull = replace(pull, handled_feedback=handled, must_change=bool(requests))
        verdict = verdicts.Rejected(findings, by="A review" if requests else "CI")
        return await context.send_back(pull, verdict)
    waits |= age < CI_TIMEOUT and any(result.state == "pending" for result in results)
    if not results and age < _POLLS_FOR_CI_TO_BEGIN * poll_interval():
        waits = await _has_ci(context, parent)
    return await context.save(replace(pull, awaits_forge=waits))


def find_own_failures(
    failed: Sequence[CiResult], parent_results: Sequence[CiResult], age: timedelta
) -> tuple[list[CiResult], bool]:
    """Return the failures that the task caused, and whether the blame for any is still open.

    A job that also fails on the commit that the task builds on is not the task's to fix.
    """
    on_parent = {_TRIGGER.sub("", result.name): result.state for result in parent_results}
    states = [on_parent.get(_TRIGGER.sub("", result.name)) for result in failed]
    excuses = ("failure", "pending") if age < CI_TIMEOUT else ("failure",)
    own = [result for result, state in zip(failed, states, strict=True) if state not in excuses]
    return own, age < CI_TIMEOUT and "pending" in states


async def _describe(
    forge: Forge, requests: Sequence[ChangeRequest], failed: Sequence[CiResult]
) -> str:
    findings = [
        f"{one_line(request.author)} requests changes:\n{plain(request.text)[:_MAX_REVIEW_LENGTH]}"
        for request in requests
    ]
    for index, result in enumerate(failed[:20]):
        log = await forge.log(result) if index < _MAX_LOGS else ""
        summary = one_line(f"{result.name} {result.summary} {result.url}")[:1000]
        findings.append(f"CI fails on the pull request: {summary}\n{plain(log)}".strip())
    return "\n\n".join(findings)


async def _ci_results(forge: Forge, commit: Sha) -> list[CiResult]:
    return [r for r in await forge.checks(commit) if not r.name.startswith(STATUS_PREFIX)]


async def _has_ci(context: PullContext, commit: Sha) -> bool:
    configured = await context.job.mirror.git("ls-tree", context.base, "--", *_CI_FILES)
    return bool(configured or await _ci_results(context.forge, commit))


async def _now(tx: UnitOfWork) -> datetime:
    return tx.now
