"""Carries out a merge that a person has asked for on the dashboard's review page.

In a terminal, `wakeful merge` moves base itself. A page cannot, so the gates do it, for that one
request and for exactly the work that the page offered.
"""

from datetime import timedelta

from wakeful.db.landed_work import digest_landed_work
from wakeful.domain.model import Sha
from wakeful.foundation.errors import ConflictError, WakefulError
from wakeful.foundation.text import counted, listed, quote
from wakeful.git import history
from wakeful.git.base_branch import fast_forward, require_clean_checkout
from wakeful.git.late_signing import UNSIGNED
from wakeful.git.remote import is_local
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.branch.delivery import BranchDelivery
from wakeful_gates.delivery.branch.target_state import load_target_state
from wakeful_gates.queries.requests import Answer, Request

_LONGEST_WAIT = timedelta(minutes=10)
"""An older request is dropped, so that base never moves when the gates next start, hours later."""


async def merge_offered_work(job: JobContext, branch: BranchDelivery, request: Request) -> Answer:
    """Fast-forward base to the tested target. On a forge, open the target's pull request."""
    project, base = job.project, request.arguments["base"]
    if request.age > _LONGEST_WAIT:
        raise ConflictError("The gates did not begin this merge in time, so it was dropped.")
    if (project.settings.base or project.default_branch) != base:
        raise ConflictError(f"Nothing was merged, because base is no longer {base}.")
    await _require_offered_work(job, request)
    if project.forge:
        return await branch.prepare_merge()
    if not is_local(project.remote):
        raise ConflictError(f"{project.remote} is not a folder, so there is nowhere to merge.")
    await require_clean_checkout(project.remote, base)
    prepared = await branch.prepare_merge()
    if any(warning.startswith(UNSIGNED) for warning in prepared.warnings):
        raise ConflictError(
            "Nothing was merged, because your signing key is locked. `wakeful merge` can unlock it."
        )
    # The rebuild may have folded in a revision that had passed.
    await _require_offered_work(job, request)
    assert prepared.commit
    await _require_only_tasks(job, prepared.commit)
    if not (gained := await fast_forward(project.remote, base, prepared.commit)):
        return Answer(f"{base} already has all the work.", prepared.commit, prepared.warnings)
    warnings = list(prepared.warnings)
    try:
        await branch.sync(reset=False)
    except WakefulError as error:
        warnings.append(f"The work is merged, but the sync after it failed. {error}")
    return Answer(
        f"Merged {counted(len(gained), 'commit')} into {base}.", prepared.commit, warnings
    )


async def _require_offered_work(job: JobContext, request: Request) -> None:
    landed = await job.database.read(lambda tx: digest_landed_work(tx.db, tx.project.id))
    if landed != request.arguments["offered"]:
        raise ConflictError("Nothing was merged, because the work has changed since you saw it.")


async def _require_only_tasks(job: JobContext, tip: Sha) -> None:
    """Raise if the merge would take a commit that Wakeful did not make, which no page shows."""
    target = await load_target_state(job)
    commits = await history.log(job.mirror, tip, f"^{target.base}")
    if others := [quote(commit.subject) for commit in commits if not commit.trailers]:
        raise ConflictError(
            f"Nothing was merged, because {target.name} also has commits that belong to no task: "
            f"{listed(others, 5)}. `wakeful merge` takes those too."
        )
