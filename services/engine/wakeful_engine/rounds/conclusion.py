"""Concludes a round: saves its work, reads the coder's report, and decides whether to submit."""

import re

from msgspec.structs import replace

from wakeful.coders import CoderJob
from wakeful.coders.result_file import read_report
from wakeful.domain.model import CoderReport, Sha, Task
from wakeful.domain.round_results import (
    Asked,
    Finished,
    GaveUp,
    RoundResult,
    SentBack,
)
from wakeful.domain.transitions.agents import NOT_SUBMITTED
from wakeful.foundation.text import block_quote, listed, one_line
from wakeful_engine.rounds import earlier_work
from wakeful_engine.rounds.coder_commits import CoderCommits, choose_message, read_commits
from wakeful_engine.rounds.stray_work import describe_stray_work
from wakeful_engine.rounds.worktree import SavedWork, Worktree, WorktreeState

_SAYS_REVERT = re.compile(r"\brevert", re.I)
_BRING_IT_BACK = (
    "The task does not ask for that. Bring that work back: `git diff {base}` shows what is lost. "
    "If the task does need it gone, say in your closing message that you revert it, and why."
)


async def conclude_round(
    task: Task, job: CoderJob, worktree: Worktree, state: WorktreeState, result: RoundResult
) -> tuple[RoundResult, SavedWork, CoderReport]:
    """Save the files of a coder that has stopped, and return the round's final result."""
    mirror, said = worktree.mirror, read_report(job)
    job.log("".join(f"{line}\n" for line in said.skipped))
    saved = await worktree.save(state)
    commits = await read_commits(job.sandbox, mirror, state.base)
    is_moved = await earlier_work.is_based_on(
        mirror, saved.bundle.commit, commits.parent, state.base
    )
    if is_moved:
        job.log(f"The coder moved to {commits.parent[:10]}. Only its own change is kept.\n")
        saved = await _apply_to_base(worktree, state, saved, commits.parent)
    stray = None
    if isinstance(result, Finished) and not is_moved:
        stray = await describe_stray_work(job.sandbox, mirror, state, saved.bundle.commit)
    after = replace(
        state, messages=commits.messages, is_reusable=not is_moved, has_stray_work=bool(stray)
    )
    if after != state:
        worktree.write_state(after)

    undone = task.report.undone_work
    if isinstance(result, Finished):
        # Each objection is a reason to send the work back instead of submitting it.
        objections = [*saved.corrections, *filter(None, [stray])]
        if not objections:
            request = f"{job.spec.title}\n{job.spec.description}\n{task.note or ''}"
            work = saved.bundle.commit
            undone = await earlier_work.describe_undone_work(mirror, state.base, work, request)
            if undone and not _means_to_revert(task, commits, said.summary):
                objections.append(f"{undone} {_BRING_IT_BACK.format(base=state.base[:12])}")
                undone = None
        if not said.complete:
            words = f" Its words:\n\n{block_quote(said.summary)}" if said.summary else ""
            objections.append(f"The coder said that it did not finish the task.{words}")
        if said.question:
            result = Asked(said.question)
        elif objections:
            result = SentBack("\n\n".join(objections))

    summary = said.summary
    if not isinstance(result, Finished | SentBack | Asked | GaveUp):
        # The coder was cut off, so it has no closing message. The last one may still hold.
        is_same = await mirror.tree(saved.bundle.commit) == await mirror.tree(state.start)
        summary = task.report.summary if is_same else None
    message = said.commit_message or choose_message(task, state.messages, commits.messages)
    report = CoderReport(
        summary=summary,
        commit_message=message,
        result_file_error=said.error,
        undone_work=undone,
        follow_ups=said.follow_ups,
        refused_hosts=tuple(sorted(job.sandbox.refused_hosts)),
    )
    return result, saved, report


async def _apply_to_base(
    worktree: Worktree, state: WorktreeState, saved: SavedWork, since: Sha
) -> SavedWork:
    """Save only what the coder changed after it moved its checkout to `since`."""
    mirror, work, base = worktree.mirror, saved.bundle.commit, state.base
    merge = await mirror.merge(since=since, change=work, onto=base)
    moved = f"The checkout was moved to {since[:10]}, and the task builds on {base[:10]}."
    corrections = list(saved.corrections)
    if merge.conflicts:
        # Work that is saved on another commit is merged, with markers, when the next round begins.
        applied = await worktree.store(await mirror.tree(work), since, state)
        corrections.append(f"{moved} That conflicts in: {one_line(listed(merge.conflicts))}.")
    else:
        applied = await worktree.store(merge.tree, base, state)
        if merge.tree == await mirror.tree(base):
            corrections.append(f"{moved} That changes nothing. To undo a commit, use `git revert`.")
    return replace(applied, corrections=corrections)


def _means_to_revert(task: Task, commits: CoderCommits, summary: str | None) -> bool:
    """Return whether the coder, or whoever sent the work back, has spoken of reverting.

    A word proves little, so such work is submitted with a warning.
    """
    asked, _, objected = (task.feedback or "").partition(NOT_SUBMITTED)
    # A summary may use the word in passing, so it counts only once the coder was asked to use it.
    answer = summary if _SAYS_REVERT.search(objected) else None
    stated = (asked, answer, *commits.messages, task.report.commit_message)
    return bool(task.report.undone_work) or any(_SAYS_REVERT.search(text or "") for text in stated)
