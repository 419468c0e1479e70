"""Reads a source's issues as a backlog. Nothing is stored here."""

from collections.abc import Collection

from wakeful.backlogs import ParseResult
from wakeful.backlogs.issues import read_issues
from wakeful.db import task_sources
from wakeful.domain.issues import followed_sources
from wakeful.foundation.text import counted
from wakeful.git.checkout import task_branch_name
from wakeful.runtime.job_context import JobContext
from wakeful.schemas.backlog import Backlog
from wakeful.sources import TaskSource
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.sources.clients import open_source
from wakeful_gates.queries.requests import Answer


async def read_source(
    job: JobContext, forges: ForgeClients, source: TaskSource, name: str
) -> ParseResult:
    known = await job.database.read(
        lambda tx: task_sources.load_known_issues(tx.db, tx.project.id, name)
    )
    selected = await source.issues(known.begun)
    if known.waiting - {issue.key for issue in selected}:
        # Confirm that an issue is gone: a listing can miss one if its pages shift.
        selected = await source.issues(known.begun)
    taken = await _find_open_pulls(job, forges, {issue.key for issue in selected} - known.every)
    in_order = job.project.settings.in_order
    return await read_issues(source, selected, name=name, in_order=in_order, taken=taken)


def headline(source: TaskSource, backlog: Backlog) -> str:
    return f"{source.title}: {counted(len(backlog.tasks), 'open issue')}"


async def preview(job: JobContext, forges: ForgeClients) -> tuple[Answer, list[Backlog]]:
    """Read each source that the settings follow, and say what an import would find there."""
    lines, warnings, backlogs = [], [], []
    for name in followed_sources(job.project.settings):
        async with open_source(job.project, forges, name) as source:
            parsed = await read_source(job, forges, source, name)
        lines.append(f"{headline(source, parsed.backlog)}.")
        warnings += parsed.warnings
        backlogs.append(parsed.backlog)
    return Answer("\n".join(lines), warnings=warnings), backlogs


async def _find_open_pulls(
    job: JobContext, forges: ForgeClients, new_keys: Collection[str]
) -> dict[str, str]:
    """Return the URL of each open pull request for an issue that is not yet one of our tasks.

    A teammate's run, or a run from a home that has since been deleted, may have done it already.
    """
    if not new_keys or job.project.forge is None:
        return {}
    forge, heads = await forges.get(job.project), await job.mirror.fetch()
    return {
        key: pull.url
        for key in new_keys
        if task_branch_name(key) in heads
        for pull in await forge.pulls(task_branch_name(key))
        if pull.state == "open"
    }
