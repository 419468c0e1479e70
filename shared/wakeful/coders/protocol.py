"""The `Coder` protocol, and the job that the engine and the reviewer give to a coder."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from wakeful.coders.statement import Statement
from wakeful.domain.budget import Allowance
from wakeful.domain.model import TaskSpec
from wakeful.domain.round_results import CoderResult
from wakeful.foundation.text import one_line
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings


class ExtraUsage(Protocol):
    """Counts what a subscription bills once its limit is used up."""

    def add(self, micros: int) -> None:
        """Note that this much more of the job's cost is billed."""

    async def find_exceeded(self) -> Allowance | None:
        """Return a budget that the billed costs have exceeded, if there is one."""


class CoderJob(Struct, frozen=True, kw_only=True):
    spec: TaskSpec
    prompt: str
    sandbox: Sandbox
    """Runs commands in the task's worktree, which is `sandbox.tree`."""
    prompt_file: Path
    """A file that holds the prompt. Like `result_file`, it is under `sandbox.scratch`."""
    result_file: Path
    variables: dict[str, str]
    """Environment variables for the coder's process, such as WAKEFUL_TASK_KEY."""
    settings: Settings
    budget_micros: int | None
    """The most that this job may spend, in micro-dollars. None means no limit."""
    log: Callable[[str], None]
    """Receives readable output as the coder produces it."""
    spent: Callable[[int], None]
    """Receives the job's total cost so far. If it is never called, the cost is unknown."""
    extra_usage: ExtraUsage | None = None
    """If this is None, only `budget_micros` limits extra usage."""
    statement: Statement = field(default_factory=Statement)
    """Collects what the coder says about its work, however the job ends."""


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
    extra_usage: ExtraUsage | None = None,
) -> CoderJob:
    """Create a job: write its prompt file, and add the variables that every coder gets."""
    folder = make_job_folder(sandbox)
    prompt_file, result_file = folder / "prompt.md", folder / "result.json"
    prompt_file.write_bytes(prompt.encode(errors="replace"))
    return CoderJob(
        spec=spec,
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
        extra_usage=extra_usage,
    )


def make_job_folder(sandbox: Sandbox) -> Path:
    """Create an empty folder in the sandbox's scratch space.

    The name is new each time, because a coder could have replaced an old folder with a symlink.
    """
    return Path(tempfile.mkdtemp(prefix="coder-", dir=sandbox.scratch))


class Coder(Protocol):
    name: str
    how_to_report: str
    """The last paragraph of the prompt, which says how to sum up and how to ask a question."""

    @property
    def prepaid(self) -> bool:
        """Whether it runs on a subscription, to which the default budgets do not apply."""
        ...

    async def problem(self, sandbox: Sandbox) -> str | None:
        """Check that the coder can run in the sandbox, without spending anything.

        If it cannot, for example because its program is missing or logged out, return a message
        that tells the user what to do.
        """
        ...

    async def run(self, job: CoderJob) -> CoderResult:
        """Run the job to its end. Cancelling this, as the time limit does, stops its processes."""
        ...
