"""What the engine and the reviewer ask of a coder."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from wakeful.domain.model import TaskSpec
from wakeful.domain.round_results import CoderResult
from wakeful.foundation.text import one_line
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings


class CoderJob(Struct, frozen=True, kw_only=True):
    prompt: str
    sandbox: Sandbox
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
    spec: TaskSpec,
    prompt: str,
    sandbox: Sandbox,
    *,
    variables: Mapping[str, str],
    settings: Settings,
    budget_micros: int | None,
    log: Callable[[str], None],
    spent: Callable[[int], None],
) -> CoderJob:
    """Writes the prompt's file, and adds to `variables` those that every coder gets."""
    folder = make_job_folder(sandbox)
    prompt_file, result_file = folder / "prompt.md", folder / "result.json"
    prompt_file.write_bytes(prompt.encode(errors="replace"))
    return CoderJob(
        prompt=prompt,
        sandbox=sandbox,
        prompt_file=prompt_file,
        result_file=result_file,
        variables={
            "WAKEFUL_TASK_KEY": spec.key,
            "WAKEFUL_TASK_TITLE": one_line(spec.title),
            "WAKEFUL_PROMPT_FILE": str(prompt_file),
            "WAKEFUL_RESULT_FILE": str(result_file),
            **variables,
        },
        settings=settings,
        budget_micros=budget_micros,
        log=log,
        spent=spent,
    )


def make_job_folder(sandbox: Sandbox) -> Path:
    """A new name each time, since an old one could by now be a coder's link."""
    return Path(tempfile.mkdtemp(prefix="coder-", dir=sandbox.scratch))


class Coder(Protocol):
    name: str
    how_to_ask: str
    """The last paragraph of the prompt: how this coder asks a person a question."""

    @property
    def prepaid(self) -> bool:
        """It runs on a subscription, which the default budgets leave alone."""
        ...

    async def problem(self, sandbox: Sandbox) -> str | None:
        """What to do if the program is missing or logged out inside the box. It spends nothing."""
        ...

    async def run(self, job: CoderJob) -> CoderResult:
        """Work until done. Cancelling it, as the round's time limit does, ends its processes."""
        ...
