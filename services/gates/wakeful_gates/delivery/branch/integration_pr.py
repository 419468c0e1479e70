"""Opens the one pull request from the target to base, which `wakeful merge` asks for."""

from wakeful.domain.gate_results import GateResult
from wakeful.forges import Forge
from wakeful.foundation.text import counted
from wakeful.git import history
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.branch.target_state import TargetState
from wakeful_gates.delivery.forge import templates
from wakeful_gates.delivery.forge.statuses import set_statuses
from wakeful_gates.queries.delivered_tasks import flagged_among, issues_of


async def open_integration_pr(
    job: JobContext, forge: Forge, target: TargetState
) -> tuple[str, str | None]:
    """Open or update the pull request. Return what was done, and its URL if there is one."""
    commits = await history.own_commits(job.mirror, target.tip, [target.base])
    if not commits:
        return f"Nothing to merge: {target.base_name} has all that is on {target.name}.", None

    keys = [commit.task for commit in commits if commit.task]
    issues = await job.database.read(lambda tx: issues_of(tx.db, tx.project.id, keys))
    tested = (
        "with the tests turned off" if job.project.settings.test == "none" else "with the tests"
    )
    summary = f"{counted(len(issues), 'task')} passed Wakeful's gates, {tested}."
    if by_people := sum(not commit.trailers for commit in commits):
        summary += f" Commits by people, which the gates have not judged: {by_people:,}."
    else:
        results = [GateResult(gate=gate, passed=True, summary=summary) for gate in ("qa", "secops")]
        await set_statuses(forge, target.tip, results)

    title = commits[0].subject if len(commits) == 1 else f"Wakeful: {len(commits):,} changes"
    listed = [templates.TargetCommit(c.subject, issues.get(c.task or "")) for c in commits]
    flagged = await job.database.read(lambda tx: flagged_among(tx.db, tx.project.id, keys))
    body = templates.target_body(listed, summary, flagged)
    text = {"title": templates.title(title), "body": body}
    if existing := next((p for p in await forge.pulls(target.name) if p.state == "open"), None):
        await forge.edit_pull(existing.number, base=target.base_name, **text)
        return f"Updated {existing.url}", existing.url
    opened = await forge.open_pull(branch=target.name, base=target.base_name, **text)
    return f"Opened {opened.url}", opened.url
