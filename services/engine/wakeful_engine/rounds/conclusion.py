"""Works out what a round comes to: its saved work, the coder's report, and whether to submit it."""

from wakeful.coders import CoderJob
from wakeful.coders.result_file import read_report
from wakeful.domain.model import CoderReport, Task
from wakeful.domain.round_results import Asked, Finished, GaveUp, RoundResult, SentBack
from wakeful.foundation.text import block_quote
from wakeful_engine.rounds.worktree import SavedWork, Worktree, WorktreeState


async def conclude_round(
    task: Task, job: CoderJob, worktree: Worktree, state: WorktreeState, result: RoundResult
) -> tuple[RoundResult, SavedWork, CoderReport]:
    """Save the files of a coder that has stopped, and return the round's final result."""
    said = read_report(job)
    job.log("".join(f"{line}\n" for line in said.skipped))
    saved = await worktree.save(state)

    # Each objection is a reason to send the work back instead of submitting it.
    objections = list(saved.corrections)
    if not said.complete:
        words = f" Its words:\n\n{block_quote(said.summary)}" if said.summary else ""
        objections.append(f"The coder said that it did not finish the task.{words}")
    if isinstance(result, Finished) and said.question:
        result = Asked(said.question)
    elif isinstance(result, Finished) and objections:
        result = SentBack("\n\n".join(objections))

    summary = said.summary
    if not isinstance(result, Finished | SentBack | Asked | GaveUp):
        # The coder was cut off, so it has no closing message. The last one may still hold.
        mirror = worktree.mirror
        is_same = await mirror.tree(saved.bundle.commit) == await mirror.tree(state.start)
        summary = task.report.summary if is_same else None
    message = said.commit_message or task.report.commit_message
    report = CoderReport(summary=summary, commit_message=message, result_file_error=said.error)
    return result, saved, report
