"""What the coder is told."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from wakeful.coders import Coder
from wakeful.db import tasks
from wakeful.domain.model import Sha, Task, TaskSpec
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.text import listed, one_line
from wakeful.git.command import GitError, fields
from wakeful.git.mirror import Mirror
from wakeful.runtime.job_context import JobContext
from wakeful_engine.rounds.preparation import PreparedWorktree

_GUIDE_BYTES = 32 * 1024
_EARLIER_TASKS = 10
_FILES_EACH = 12
_NO_FILES = "no files listed"
_EARLIER = f"""
    SELECT title, coalesce(landed, work_commit) FROM (
        SELECT after AS id, true AS needed FROM dependencies WHERE task = $1
        UNION ALL (
            SELECT id, false FROM tasks
            WHERE status = 'done' AND story = (SELECT story FROM tasks WHERE id = $1)
            ORDER BY changed_at DESC LIMIT $2)
    ) near JOIN tasks USING (id) WHERE {tasks.SATISFIES}
    GROUP BY 1, 2 ORDER BY bool_or(needed) DESC, max(changed_at) DESC LIMIT $2"""

_files_of: LruCache[Sha, str] = LruCache()


class EarlierTask(Struct, frozen=True):
    """A done task that this one comes after, or that landed lately in the same story."""

    title: str
    files: str


async def build_prompt(
    job: JobContext, task: Task, prepared: PreparedWorktree, coder: Coder
) -> tuple[TaskSpec, str]:
    spec = await job.database.unfenced.read(lambda db: tasks.load_spec(db, task.id))
    landed = await job.database.unfenced.read(
        lambda db: db.fetch(_EARLIER, task.id, _EARLIER_TASKS)
    )
    project, mirror = job.project, job.mirror
    earlier = [EarlierTask(title, await _files(mirror, commit)) for title, commit in landed]
    guide = ""
    note = prepared.note
    # A checkout of base itself shows, with no git, that base has no such file.
    if note.start != note.base or os.path.lexists(prepared.sandbox.tree / "AGENTS.md"):
        with suppress(GitError):
            content = await mirror.read(note.base, "AGENTS.md")
            guide = content[:_GUIDE_BYTES].decode("utf-8-sig", errors="replace")
    rules = _rules(spec, prepared, project.settings.protect, project.settings.require_new_tests)
    sections = [*_sections(spec, task, prepared, earlier, guide), rules, coder.how_to_ask]
    return spec, "\n\n".join(section.strip() for section in sections) + "\n"


def _sections(
    spec: TaskSpec,
    task: Task,
    prepared: PreparedWorktree,
    earlier: Sequence[EarlierTask],
    guide: str,
) -> Iterator[str]:
    yield f"# Task {spec.key}: {one_line(spec.title)}\n\n{spec.description}"
    if spec.story_title:
        yield f"## It is part of: {one_line(spec.story_title)}\n\n{spec.story_description}"
    if earlier:
        lines = [f"- {one_line(done.title)} ({done.files})" for done in earlier]
        yield "## Already done, and in your checkout\n\n" + "\n".join(lines)
    if guide.strip():
        yield f"## AGENTS.md\n\n{guide}"
    if prepared.note.start != prepared.note.base:
        yield (
            "## Work so far\n\nThe checkout holds the earlier work on this task. Go on from it. "
            f"`git diff {prepared.note.base[:12]}` shows it."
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


def _rules(
    spec: TaskSpec, prepared: PreparedWorktree, protect: Sequence[str], new_tests: bool
) -> str:
    lines = [
        "Nobody is watching. Do this task, and only this one, in the current folder, then stop. "
        "The files are taken as they stand; you need not commit.",
    ]
    if prepared.toolchain.test:
        lines.append(
            f"`{prepared.toolchain.test}` is then run in a clean checkout, without ignored files. "
            "Run it yourself first."
        )
        lines.append(
            "The change must add a test that fails without it."
            if new_tests
            else "Add tests for what you add."
        )
    if spec.check:
        lines.append(f"`{spec.check}` must pass too.")
    if "test-removal" not in spec.allow:
        lines.append("Do not remove, skip or weaken tests, or alter how they are run or reported.")
    lines.append(
        f"Put no secrets in files. Leave these alone: {', '.join(['wakeful.toml', *protect])}."
    )
    return "## How to work\n\n" + "\n".join(f"- {line}" for line in lines)


async def _files(mirror: Mirror, commit: Sha) -> str:
    async def find() -> str:
        listing = await mirror.git("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit)
        files = [os.fsencode(path).decode(errors="replace") for path in fields(listing)]
        return one_line(listed(files, _FILES_EACH)) or _NO_FILES

    try:
        return await _files_of.get(commit, find)
    except GitError:
        return _NO_FILES
