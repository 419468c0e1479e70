"""Sends a task back for a collaborator's review, or for red CI."""

import re
from datetime import timedelta

from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.domain.pulls import Pull
from wakeful.domain.transitions import verdicts
from wakeful.forges import CiResult
from wakeful.foundation.text import one_line, plain
from wakeful.settings.environment import forge_poll_seconds
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.pull_requests.forge_updates import STATUS_PREFIX

CI_PATIENCE = timedelta(hours=1)
"""How long after a push a run stays up for CI that is under way."""
_POLLS_FOR_CI_TO_BEGIN = 4
_CI_FILES = (".github/workflows", ".gitlab-ci.yml", ".gitea/workflows", ".forgejo/workflows")
_MOST_LOGS = 3
_REVIEW_LENGTH = 20_000
# Gitea names one job differently on a branch and on a pull request.
_TRIGGER = re.compile(r" \((push|pull_request)\)$")


async def hear(context: PullContext, pull: Pull) -> Pull:
    revision = pull.revision
    assert revision and pull.pushed_at
    if pull.number is None:
        return await context.save(replace(pull, awaits_forge=False))
    change_requests = [
        o
        for o in await context.forge.change_requests(pull.number)
        if o.id not in pull.handled_feedback
    ]
    checks, age = await _checks(context, revision.head), await context.now() - pull.pushed_at
    red = (
        []
        if revision.head in pull.handled_feedback
        else [c for c in checks if c.state == "failure"]
    )
    waits = age < CI_PATIENCE and any(check.state == "pending" for check in checks)
    under = revision.start_point.included_heads.get(
        revision.start_point.parent or 0, revision.start_point.commit
    )
    if red:
        # What fails beneath it too is not this task's to mend.
        beneath = {
            _TRIGGER.sub("", check.name): check.state for check in await _checks(context, under)
        }
        excuses = ("failure", "pending") if age < CI_PATIENCE else ("failure",)
        states = [beneath.get(_TRIGGER.sub("", check.name)) for check in red]
        waits |= age < CI_PATIENCE and "pending" in states
        red = [check for check, state in zip(red, states, strict=True) if state not in excuses]
    if not change_requests and not red:
        grace = _POLLS_FOR_CI_TO_BEGIN * forge_poll_seconds()
        if not checks and age.total_seconds() < grace:
            waits = await _has_ci(context, under)
        return await context.save(replace(pull, awaits_forge=waits))

    findings = [
        f"{one_line(o.author)} requests changes:\n{plain(o.text)[:_REVIEW_LENGTH]}"
        for o in change_requests
    ]
    for index, check in enumerate(red[:20]):
        log = await context.forge.log(check) if index < _MOST_LOGS else ""
        said = one_line(f"{check.name} {check.summary} {check.url}")[:1000]
        findings.append(f"CI fails on the pull request: {said}\n{plain(log)}".strip())
    handled_feedback = [
        *pull.handled_feedback,
        *(o.id for o in change_requests),
        *([revision.head] if red else []),
    ]
    verdict = verdicts.Rejected("\n\n".join(findings), by="A review" if change_requests else "CI")
    return await context.send_back(
        replace(pull, handled_feedback=handled_feedback, must_change=bool(change_requests)), verdict
    )


async def _checks(context: PullContext, commit: Sha) -> list[CiResult]:
    return [c for c in await context.forge.checks(commit) if not c.name.startswith(STATUS_PREFIX)]


async def _has_ci(context: PullContext, commit: Sha) -> bool:
    configured = await context.mirror.git("ls-tree", context.base, "--", *_CI_FILES)
    return bool(configured or await _checks(context, commit))
