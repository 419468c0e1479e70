"""The one pull request from the target to base, which `wakeful merge` asks for."""

from wakeful.domain.gate_results import GateResult
from wakeful.domain.issues import issue_number
from wakeful.foundation.text import counted
from wakeful.git import history
from wakeful_gates.delivery.branch.target import TargetState
from wakeful_gates.delivery.forge import templates
from wakeful_gates.delivery.pull_requests import forge_updates
from wakeful_gates.delivery.pull_requests.context import PullContext


async def propose(context: PullContext, now: TargetState) -> tuple[str, str | None]:
    """What was done, and the pull request's address if there is one."""
    settings = context.project.settings
    commits = await history.own_commits(context.mirror, now.tip, [now.base])
    if not commits:
        return f"Nothing to merge: {now.base_name} has all that is on {settings.target}.", None
    rows = await context.read(
        lambda tx: tx.db.fetch(
            "SELECT key, source, file_key FROM tasks WHERE project = $1 AND key = ANY($2)",
            tx.project.id,
            [commit.task for commit in commits if commit.task],
        )
    )
    issues = {row["key"]: issue_number(row["source"], row["file_key"]) for row in rows}
    delivered = [templates.Delivered(c.subject, issues.get(c.task)) for c in commits]
    tasks, by_hand = len(issues), sum(not commit.trailers for commit in commits)
    tested = "with the tests turned off" if settings.test == "none" else "with the tests"
    summary = f"{counted(tasks, 'task')} passed Wakeful's gates, {tested}."
    if by_hand:
        summary += f" Commits by people, which the gates have not judged: {by_hand:,}."
    else:
        results = [GateResult(gate=gate, passed=True, summary=summary) for gate in ("qa", "secops")]
        await forge_updates.set_statuses(context, now.tip, results)
    title = commits[0].subject if len(commits) == 1 else f"Wakeful: {len(commits):,} changes"
    words = {"title": templates.title(title), "body": templates.target_body(delivered, summary)}
    found = next((p for p in await context.forge.pulls(settings.target) if p.state == "open"), None)
    if found:
        await context.forge.edit_pull(found.number, base=now.base_name, **words)
        return f"Updated {found.url}", found.url
    opened = await context.forge.open_pull(branch=settings.target, base=now.base_name, **words)
    return f"Opened {opened.url}", opened.url
