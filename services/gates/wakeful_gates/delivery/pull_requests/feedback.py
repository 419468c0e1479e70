"""Returns a task to `todo`, with the feedback, when a review requests changes or its CI fails."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Sha
from wakeful.domain.pulls import Revision, StoredPull
from wakeful.domain.transitions import verdicts
from wakeful.forges import ChangeRequest, CiResult, Forge
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import listed, one_line, plain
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
    """Act on reviews and CI results that are new, and record whether CI is still to come.

    A check sends the same change back only once. If it still fails, a person must see to it.
    """
    revision, forge = pull.revision, context.forge
    assert revision and pull.pushed_at
    if pull.number is None:
        return await context.save(replace(pull, awaits_forge=False, problem=None))

    handled, ignored = pull.handled_feedback, context.job.project.settings.ignore_checks
    requests = [r for r in await forge.change_requests(pull.number) if r.id not in handled]
    results = await _ci_results(forge, revision.head, ignored)
    age = await context.read(_now) - pull.pushed_at
    failed = [result for result in results if result.state == "failure"]
    parent = revision.start_point.parent_head or revision.start_point.commit
    parent_results = await _ci_results(forge, parent, ignored) if failed else []
    failed, waits = find_own_failures(failed, parent_results, age)
    change = await _digest_change(context, revision) if failed else ""
    ids = {result: f"{change} {_TRIGGER.sub('', result.name)}" for result in failed}
    # Version 0.1.0 recorded the commit that had failed, and not its checks.
    new = [result for result in failed if {ids[result], revision.head}.isdisjoint(handled)]

    if requests or new:
        findings = await _describe(forge, requests, new)
        handled = [*handled, *(r.id for r in requests), *(ids[result] for result in new)]
        pull = replace(pull, handled_feedback=handled, must_change=bool(requests), problem=None)
        verdict = verdicts.Rejected(findings, by="A review" if requests else "CI")
        return await context.send_back(pull, verdict)
    waits |= age < CI_TIMEOUT and any(result.state == "pending" for result in results)
    if not results and age < _POLLS_FOR_CI_TO_BEGIN * poll_interval():
        waits = await _has_ci(context, parent)
    problem = _describe_lasting_failures(failed)
    updated = replace(pull, awaits_forge=waits, problem=problem)
    if problem and problem != pull.problem:
        return await context.announce(updated, "pr.problem", problem)
    return await context.save(updated)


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


def _describe_lasting_failures(failed: Sequence[CiResult]) -> str | None:
    if not failed:
        return None
    return redacted(
        "CI still fails after a round that changed nothing, so the task is not sent back again: "
        f"{listed([result.name for result in failed])}. If no coder can fix such a check, name it "
        "in ignore_checks."
    )


async def _digest_change(context: PullContext, revision: Revision) -> str:
    """Identify the task's change, whatever its commit's date, message or parent."""
    commits = (revision.start_point.commit, revision.head)
    changed_files = await context.job.mirror.git("diff-tree", "-r", *commits)
    return hashlib.sha256(changed_files).hexdigest()[:20]


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    """Return whether `ignore_checks` names a check. Only `*` is special: names have brackets."""
    expressions = (".*".join(map(re.escape, pattern.split("*"))) for pattern in patterns)
    names = (name, _TRIGGER.sub("", name))
    return any(re.fullmatch(each, one, re.IGNORECASE) for each in expressions for one in names)


async def _ci_results(forge: Forge, commit: Sha, ignored: Sequence[str]) -> list[CiResult]:
    patterns = (f"{STATUS_PREFIX}*", *ignored)
    return [
        result for result in await forge.checks(commit) if not is_ignored(result.name, patterns)
    ]


async def _has_ci(context: PullContext, commit: Sha) -> bool:
    configured = await context.job.mirror.git("ls-tree", context.base, "--", *_CI_FILES)
    ignored = context.job.project.settings.ignore_checks
    return bool(configured or await _ci_results(context.forge, commit, ignored))


async def _now(tx: UnitOfWork) -> datetime:
    return tx.now
