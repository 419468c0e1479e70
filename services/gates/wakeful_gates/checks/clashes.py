"""Tells a real failure from a clash with another run of the tests, by repeating the run alone."""

import re
from collections.abc import Awaitable, Callable, Set
from typing import Protocol, TypeVar

from wakeful.domain.suite_locks import LockMode
from wakeful_gates.checks.report_parsers import CaseResult

T = TypeVar("T")

_IN_USE = re.compile(
    r"already in use|EADDRINUSE|already allocated|database is locked|accessed by other users", re.I
)
"""Words that suggest a clash. They excuse nothing, and only make a repeat worth its time."""


class SuiteLock(Protocol):
    """The lock that each run of a project's tests holds."""

    async def run(self, mode: LockMode, work: Callable[[], Awaitable[T]]) -> tuple[T, bool]:
        """Do the work under the lock. Also return whether another job held it meanwhile."""

    async def has_confirmed_clash(self) -> bool:
        """Return whether a clash was certain, or has happened twice."""

    async def record_clash(self, *, certain: bool) -> None:
        """Remember a clash. It is not `certain` if a flaky test would look the same."""


class _Run(Protocol):
    @property
    def output(self) -> str: ...

    @property
    def overlapped(self) -> bool: ...

    @property
    def failures(self) -> list[CaseResult]: ...

    def still_failing(self, ids: Set[str]) -> set[str]: ...


R = TypeVar("R", bound=_Run)


async def repeat(
    lock: SuiteLock,
    failed: R,
    ids: Set[str],
    run_again: Callable[[LockMode], Awaitable[R]],
    *,
    suspect_clash: bool,
) -> R:
    """Repeat a run in which `ids` failed, and record a clash if one of them passes alone.

    Coders go on working during the repeat, because waiting for their rounds is slow. If it fails
    beside them and a clash is likely, it is repeated once more with no coder at work.
    """
    run = repeated = await run_again("alone")
    if not failed.overlapped:
        return run
    may_be_coder = run.still_failing(ids) and run.overlapped
    if may_be_coder and (
        suspect_clash or mentions_clash(run, ids) or await lock.has_confirmed_clash()
    ):
        run = await run_again("exclusive")
    if cleared := set(ids) - run.still_failing(ids):
        failed_twice = bool(repeated.still_failing(cleared))
        await lock.record_clash(certain=failed_twice or mentions_clash(failed, cleared))
    return run


def mentions_clash(run: _Run, ids: Set[str]) -> bool:
    """Return whether the output, or a failure among `ids`, says that something is in use."""
    messages = [case.message for case in run.failures if case.id in ids]
    return any(map(_IN_USE.search, [run.output, *messages]))
