"""What the engine and the reviewer ask of a coder."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from wakeful.domain.model import Brief
from wakeful.domain.round_results import CoderEnding
from wakeful.foundation.text import one_line
from wakeful.sandbox import Box
from wakeful.settings import Settings


class Job(Struct, frozen=True, kw_only=True):
    prompt: str
    box: Box
    """Runs commands in the task's worktree, which is `box.tree`."""
    prompt_file: Path
    """Holds the prompt. Like `result_file`, it lies in `box.scratch`."""
    result_file: Path
    variables: dict[str, str]
    """WAKEFUL_TASK_KEY and the like, for the coder's process."""
    settings: Settings
    budget_micros: int | None
    """What this job may spend. None is unlimited."""
    log: Callable[[str], None]
    """Takes readable output as it comes."""
    spent: Callable[[int], None]
    """Takes the job's whole cost so far, whenever it is known. Never called: unknown."""


def new_job(
    brief: Brief,
    prompt: str,
    box: Box,
    *,
    variables: Mapping[str, str],
    settings: Settings,
    budget_micros: int | None,
    log: Callable[[str], None],
    spent: Callable[[int], None],
) -> Job:
    """Writes the prompt's file, and adds to `variables` those that every coder gets."""
    folder = new_folder(box)
    prompt_file, result_file = folder / "prompt.md", folder / "result.json"
    prompt_file.write_bytes(prompt.encode(errors="replace"))
    return Job(
        prompt=prompt,
        box=box,
        prompt_file=prompt_file,
        result_file=result_file,
        variables={
            "WAKEFUL_TASK_KEY": brief.key,
            "WAKEFUL_TASK_TITLE": one_line(brief.title),
            "WAKEFUL_PROMPT_FILE": str(prompt_file),
            "WAKEFUL_RESULT_FILE": str(result_file),
            **variables,
        },
        settings=settings,
        budget_micros=budget_micros,
        log=log,
        spent=spent,
    )


def new_folder(box: Box) -> Path:
    """A new name each time, since an old one could by now be a coder's link."""
    return Path(tempfile.mkdtemp(prefix="coder-", dir=box.scratch))


class Coder(Protocol):
    name: str
    how_to_ask: str
    """The last paragraph of the prompt: how this coder asks a person a question."""

    @property
    def prepaid(self) -> bool:
        """It runs on a subscription, which the default budgets leave alone."""
        ...

    async def problem(self, box: Box) -> str | None:
        """What to do if the program is missing or logged out inside the box. It spends nothing."""
        ...

    async def run(self, job: Job) -> CoderEnding:
        """Work until done. Cancelling it, as the round's time limit does, ends its processes."""
        ...
