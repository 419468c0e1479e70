"""Builds the prompt that tells the coder its task, the state of its checkout and the rules."""

import os
from collections.abc import Iterator

from wakeful.coders import Coder
from wakeful.db import tasks
from wakeful.domain.model import Sha, Task, TaskSpec
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.text import block_quote, cut_middle, listed, one_line
from wakeful.git.command import GitError, split_fields
from wakeful.git.history import recent_subjects
from wakeful.git.mirror import Mirror
from wakeful.runtime.job_context import JobContext
from wakeful.settings import Settings
from wakeful.toolchain.lint import describe_to_coder
from wakeful_engine.queries.tasks import list_earlier_tasks
from wakeful_engine.rounds.guides import describe_guides
from wakeful_engine.rounds.preparation import PreparedWorktree
from wakeful_engine.rounds.revision_prompt import describe_revision

_MAX_EARLIER_TASKS = 10
_MAX_FILES_PER_TASK = 12
_MAX_EARLIER_SUMMARY_LENGTH = 1000
_NO_FILES = "no files listed"

_changed_files: LruCache[Sha, str] = LruCache()
_subjects: LruCache[Sha, list[str]] = LruCache()


async def build_prompt(
    job: JobContext, task: Task, prepared: PreparedWorktree, coder: Coder
) -> tuple[TaskSpec, str]:
    """Return what the task asks for, and the coder's whole prompt as Markdown."""
    database = job.database.unfenced
    spec = await database.read(lambda db: tasks.load_spec(db, task.id))
    earlier = await database.read(lambda db: list_earlier_tasks(db, task.id, _MAX_EARLIER_TASKS))
    if task.rework:
        # A landed task is reworked at its own place in history, before those that came after it.
        base = prepared.state.base
        earlier = [done for done in earlier if await _is_in_history(job.mirror, base, done[1])]
    done_lines = [await _describe_earlier_task(job.mirror, *done) for done in earlier]
    context = await database.read(lambda db: describe_revision(db, task))
    context += await describe_guides(job.mirror, prepared)
    context += await _describe_commit_style(job.mirror, prepared.toolchain.commit)
    rules = _format_rules(spec, prepared, job.project.settings)
    sections = [
        *_format_sections(spec, task, prepared, done_lines, context),
        rules,
        coder.how_to_report,
    ]
    return spec, "\n\n".join(section.strip() for section in sections) + "\n"


def _format_sections(
    spec: TaskSpec,
    task: Task,
    prepared: PreparedWorktree,
    done_lines: list[str],
    context: list[str],
) -> Iterator[str]:
    yield f"# Task {spec.key}: {one_line(spec.title)}\n\n{spec.description}"
    if spec.story_title:
        yield f"## It is part of: {one_line(spec.story_title)}\n\n{spec.story_description}"
    if done_lines:
        yield "## Already done, and in your checkout\n\n" + "\n".join(done_lines)
    yield from context
    if prepared.state.start != prepared.state.base:
        yield (
            "## Work so far\n\nThe checkout holds the earlier work on this task. Go on from it. "
            f"`git diff {prepared.state.base[:12]}` shows it."
        )
    # Work that was sent back as unfinished has these words in its feedback.
    if (words := block_quote(task.report.summary or "")) and words not in (task.feedback or ""):
        yield (
            f"## What the coder said after the last round\n\n{words}\n\nYour closing message "
            "replaces this one. Begin it with any reason that you are asked for, and then sum up "
            "the whole task, not only this round."
        )
    if prepared.conflicts:
        yield (
            "## Merge conflicts\n\nOther work has landed, and these files conflict with it. Keep "
            "what both sides meant, and leave no conflict markers. A file that is gone was deleted "
            "there on purpose.\n\n"
            + "\n".join(f"- {one_line(path)}" for path in prepared.conflicts)
        )
    if prepared.setup_failure:
        yield f"## Setup\n\n{prepared.setup_failure}"
    if task.feedback:
        yield f"## Why it was sent back\n\n{task.feedback}"
    if task.note:
        yield f"## A note from a person\n\n{task.note}"


def _format_rules(spec: TaskSpec, prepared: PreparedWorktree, settings: Settings) -> str:
    lines = [
        "Nobody is watching. Do this task, and only this one, in the current folder, then stop. "
        "The files are taken as they stand; you need not commit. Stay on the current commit: "
        "do not reset to an older one, or restore old files.",
    ]
    if (folder := prepared.toolchain.folder) != ".":
        lines.append(f"The project is in `{folder}`. Run the commands below from there.")
    if prepared.toolchain.test:
        lines.append(
            f"`{prepared.toolchain.test}` is then run in a clean checkout, without ignored files. "
            "Run it yourself first."
        )
        lines.append(
            "The change must add a test that fails without it."
            if settings.require_new_tests
            else "Add tests for what you add."
        )
        if prepared.toolchain.full_coverage:
            lines.append("The project requires 100% coverage, so test every new line and branch.")
    if copied := one_line(listed(prepared.state.copied)):
        lines.append(
            f"Every checkout gets the user's own {copied}. Your edits there are discarded. "
            "Put none of the secret values in another file or a commit message."
        )
    lines += describe_to_coder(prepared.toolchain.lint)
    if spec.check:
        lines.append(f"`{spec.check}` must pass too.")
    if "test-removal" not in spec.allow:
        lines.append(
            "You may update tests for behaviour that the task changes, and move or merge them. Do "
            "not remove, skip or weaken tests, or alter how they are run or reported. If a test "
            "has to go, remove it and say why in your closing message: the change then waits for "
            "a person."
        )
    protected = ", ".join(["wakeful.toml", *settings.protect])
    lines.append(f"Put no secrets in files. Leave these alone: {protected}.")
    return "## How to work\n\n" + "\n".join(f"- {line}" for line in lines)


async def _describe_commit_style(mirror: Mirror, base: Sha | None) -> list[str]:
    subjects = await _subjects.get(base, lambda: recent_subjects(mirror, base)) if base else []
    if not subjects:
        return []
    return [
        "## Commit messages\n\nThe task lands as one commit, with your message if you commit or "
        "give one. Follow the style of these recent subjects:\n\n"
        + block_quote("\n".join(subjects))
    ]


async def _is_in_history(mirror: Mirror, tip: Sha, commit: Sha) -> bool:
    return await mirror.has_commit(commit) and await mirror.contains(tip, commit)


async def _describe_earlier_task(
    mirror: Mirror, title: str, commit: Sha, summary: str | None
) -> str:
    line = f"- {one_line(title)} ({await _describe_changed_files(mirror, commit)})"
    if not summary:
        return line
    words = cut_middle(one_line(summary), _MAX_EARLIER_SUMMARY_LENGTH)
    return f"{line}. Its coder said:\n  {block_quote(words)}"


async def _describe_changed_files(mirror: Mirror, commit: Sha) -> str:
    async def ask_git() -> str:
        listing = await mirror.git("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit)
        files = [os.fsencode(path).decode(errors="replace") for path in split_fields(listing)]
        return one_line(listed(files, _MAX_FILES_PER_TASK)) or _NO_FILES

    try:
        return await _changed_files.get(commit, ask_git)
    except GitError:
        return _NO_FILES
