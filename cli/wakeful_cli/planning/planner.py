"""Runs the coder in a checkout that is thrown away, until it has written a usable answer."""

import asyncio
import os
import time
import uuid
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from wakeful.coders import choose_coder, new_job
from wakeful.coders.lineup import Lineup
from wakeful.coders.result_file import read_report
from wakeful.coders.safe_open import open_regular
from wakeful.domain.budget import Allowance
from wakeful.domain.model import TERMINAL, Sha, TaskSpec
from wakeful.domain.round_results import (
    Asked,
    CoderResult,
    Finished,
    GaveUp,
    Outage,
    OutOfBudget,
    Unavailable,
)
from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.foundation.secrets import known_secrets, redacted
from wakeful.foundation.text import dollars, duration, normalize_text, one_line
from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository, run_git, unmerged_commits
from wakeful_cli.output import terminal
from wakeful_cli.output.footer import Footer
from wakeful_cli.output.terminal import Line
from wakeful_cli.planning import prompts
from wakeful_cli.planning.goal import MAX_BYTES
from wakeful_cli.planning.spending import RunCost, Spending

T = TypeVar("T")

MAX_TRIES = 3
_SAVE_SECONDS = 1.0


class _Checkout(NamedTuple):
    mirror: Mirror
    commit: Sha
    tree: Path
    about: str
    """The prompt's section on the project."""


class Planner:
    """Asks the project's coder about the repository, within one task's budget."""

    def __init__(self, project: ProjectClient, repository: Repository, settings: Settings) -> None:
        """Raise InvalidError if there is no money for planning."""
        lineup = Lineup(settings)
        self._project, self._repository, self._settings = project, repository, settings
        self._choices = [lineup.own, *lineup.fallbacks]
        """The coder in use, and then the fallbacks that have not been tried."""
        self._latest_line = ""
        self._began = time.monotonic()
        self.found_no_tests = False
        """Whether no test command is set or detected, so that a run would refuse to start."""
        self.spending = Spending(project, settings)
        self._allowance = self.spending.left(prepaid=choose_coder(lineup.own.settings).prepaid)
        if self._allowance.micros == 0:
            raise InvalidError(_explain_budget(self._allowance))
        known_secrets.add_variables(os.environ)

    def ask(
        self,
        build_prompt: Callable[[str], str],
        check: Callable[[str], tuple[T, list[str]]],
        keep: Callable[[str], None],
        *,
        suffix: str,
        titles: Collection[str] = (),
    ) -> tuple[T, list[str]]:
        """Return the coder's answer as `check` reads it, with its warnings.

        `build_prompt` gets a description of the project. An answer for which `check` raises
        InvalidError is sent back, and one with warnings is sent back once. `keep` gets each
        version of the answer as soon as it is written. `titles` are those of the tasks that the
        prompt itself lists.
        """
        usable: tuple[T, list[str]] | None = None
        with self._open_checkout(titles) as checkout:
            request, feedback = build_prompt(checkout.about), ""
            # The name is random, so that no file of the repository passes for the answer.
            file = checkout.tree / f"wakeful-plan-{uuid.uuid4().hex[:8]}{suffix}"
            for tries in range(1, MAX_TRIES + 1):
                parts = (request, feedback, prompts.say_where_to_write(file.name))
                try:
                    said = self._run_to_end(checkout, "\n\n".join(filter(None, parts)), file, keep)
                except WakefulError as error:
                    if usable is None:
                        raise
                    return usable[0], [*usable[1], f"The coder could not fix that. {error}"]
                text, problems = _read_answer(file), []
                try:
                    checked = check(_require_answer(file, said))
                except InvalidError as error:
                    problems = [str(error)]
                    if usable:
                        return usable
                else:
                    if usable or not checked[1] or tries == MAX_TRIES:
                        return checked
                    usable, problems = checked, checked[1]
                if tries < MAX_TRIES:
                    terminal.echo(*(f"Sent back to the coder: {one_line(p)}" for p in problems))
                feedback = prompts.ask_again(text, problems)
        raise WakefulError(f"The coder gave no usable answer in {MAX_TRIES} tries. {problems[0]}")

    @contextmanager
    def _open_checkout(self, titles: Collection[str]) -> Iterator[_Checkout]:
        """Yield a checkout of the files that tasks would start from."""
        settings, view = self._settings, self._project.view
        branch = self._repository.resolve_base(settings.base)
        unmerged = unmerged_commits(view) or set()
        behind = ("rev-list", "-1", f"refs/heads/{view.target}..refs/heads/{branch}", "--")
        if unmerged and not run_git(Path(view.repo), *behind):
            branch, unmerged = view.target, set()
        known = [
            task
            for task in self._project.tasks()
            if (task.ready and task.status not in TERMINAL) or task.commit in unmerged
            if task.title not in titles
        ]
        limit = self._allowance.micros
        budget = "" if limit is None else f", with a budget of {dollars(limit)}"
        terminal.echo(f"The coder is reading {branch}{budget}…")

        async def prepare(mirror: Mirror, commit: str) -> _Checkout:
            tree = mirror.path.with_name("tree")
            await check_out(mirror, commit, tree, as_stored=True)
            toolchain = None
            with suppress(InvalidError):  # A repository with no tests can be planned for.
                toolchain = await find_toolchain(mirror, commit, settings)
            self.found_no_tests = toolchain is None
            return _Checkout(
                mirror, commit, tree, prompts.describe_project(settings, toolchain, known)
            )

        with self._repository.shallow_mirror(branch) as (mirror, commit):
            yield asyncio.run(prepare(mirror, commit))

    def _run_to_end(
        self, checkout: _Checkout, prompt: str, file: Path, keep: Callable[[str], None]
    ) -> str | None:
        """Run the coder, or a fallback if it cannot run, and return its closing message.

        Raise if it does not finish.
        """
        while True:
            result, said = self._run_coder(checkout, prompt, file, keep)
            if isinstance(result, Finished):
                return said
            if isinstance(result, Asked):
                raise WakefulError(f"The coder cannot go on without an answer: {result.question}")
            if isinstance(result, GaveUp) or len(self._choices) == 1:
                raise WakefulError(redacted(result.reason))
            failed = self._choices.pop(0)
            terminal.warn(f"{failed.label} cannot run. {redacted(result.reason)}")
            terminal.echo(f"Going on with {self._choices[0].label}…")

    def _run_coder(
        self, checkout: _Checkout, prompt: str, file: Path, keep: Callable[[str], None]
    ) -> tuple[Finished | Asked | GaveUp | Outage | Unavailable, str | None]:
        """Run the coder in use once, and return its result and message. Raise if money runs out."""
        settings, kept = self._choices[0].settings, ""
        coder = choose_coder(settings)
        cost = self.spending.begin_run(prepaid=coder.prepaid)
        if cost.allowance.micros == 0:
            raise WakefulError(_explain_budget(cost.allowance))
        with suppress(OSError):
            file.unlink()
        # Each run has its own scratch and home folders, so that no coder sees another's login.
        mirror, tree = checkout.mirror, checkout.tree
        scratch = tree.with_name(f"scratch-{uuid.uuid4().hex[:8]}")
        sandbox = Sandbox(
            settings=settings,
            role="coder",
            mirror=mirror,
            tree=tree,
            scratch=scratch,
            base=checkout.commit,
        )
        job = new_job(
            TaskSpec(key="plan", title="Plan the work"),
            f"{prompt}\n",
            sandbox,
            variables={"WAKEFUL_PLAN_FILE": str(file)},
            settings=settings,
            budget_micros=cost.allowance.micros,
            log=self._note_output,
            spent=cost.set_total,
            extra_usage=cost,
        )

        def save_progress() -> None:
            nonlocal kept
            try:
                if (text := _read_answer(file)).strip() and text != kept:
                    keep(kept := text)
            finally:
                self.spending.report()

        try:
            with Footer().showing(self._describe_progress):
                result = asyncio.run(self._watch(coder.run(job), cost, save_progress))
        finally:
            save_progress()
        if isinstance(result, OutOfBudget):
            raise WakefulError(_explain_budget(cost.exceeded_by_extra_usage or cost.allowance))
        return result, read_report(job).summary

    async def _watch(
        self, run: Awaitable[CoderResult], cost: RunCost, save_progress: Callable[[], None]
    ) -> CoderResult:
        """Hold a run to the time limit and the budget, and save its progress at intervals."""
        running = asyncio.ensure_future(run)
        seconds, began = self._settings.round_timeout, time.monotonic()
        try:
            while not (await asyncio.wait([running], timeout=_SAVE_SECONDS))[0]:
                if cost.allowance.is_exceeded_by(cost.micros):
                    return OutOfBudget()
                if seconds is not None and time.monotonic() - began > seconds:
                    reason = f"The coder ran out of time: round_timeout is {duration(seconds)}."
                    return GaveUp("policy", reason)
                await asyncio.to_thread(save_progress)
            return running.result()
        finally:
            running.cancel()
            await asyncio.wait([running])

    def _note_output(self, text: str) -> None:
        if lines := text.strip().splitlines():
            self._latest_line = lines[-1]

    def _describe_progress(self) -> list[Line]:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        cost = "" if self.spending.micros is None else f"  {dollars(self.spending.micros)}"
        latest = one_line(redacted(self._latest_line[:1000]))
        return [[f"{minutes}:{seconds:02}{cost}  ", (latest, "faint")]]


def _explain_budget(allowance: Allowance) -> str:
    if allowance.partial:
        return "Too little of the daily budget is left for planning. Raise --daily-budget."
    return "Planning has one task's budget, and that is too little. Raise --task-budget."


def _read_bytes(file: Path) -> bytes:
    """Return the file's contents, up to one byte past the limit, or none if it is no plain file."""
    try:
        with open_regular(file) as opened:
            return opened.read(MAX_BYTES + 1)
    except OSError:
        return b""


def _read_answer(file: Path) -> str:
    return known_secrets.hide(normalize_text(_read_bytes(file).decode("utf-8-sig", "replace")))


def _require_answer(file: Path, closing_message: str | None) -> str:
    """Return the answer, or raise InvalidError if it is missing, empty or too large."""
    if len(_read_bytes(file)) > MAX_BYTES:
        raise InvalidError(f"The answer is larger than {MAX_BYTES >> 10} KiB, the limit.")
    if not (text := _read_answer(file)).strip():
        said = f" The coder said: {redacted(closing_message)}" if closing_message else ""
        raise InvalidError(f"The answer's file, WAKEFUL_PLAN_FILE, is missing or empty.{said}")
    return text
