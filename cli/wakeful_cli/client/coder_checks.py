"""Checks every coder that a run may use: its own, the fallbacks, `escalate` and those of tasks."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from wakeful.coders.lineup import CoderChoice, Lineup
from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.settings import Settings
from wakeful_cli.client import preflight
from wakeful_cli.client.repository import Repository
from wakeful_cli.output import terminal

Role = Literal["coder", "fallback", "escalate", "task coder"]


class CoderCheck(Struct, frozen=True):
    """The result of checking one coder."""

    role: Role
    label: str
    problem: str | None
    warning: str = ""
    trial: str | None = None

    @property
    def detail(self) -> str:
        """The line that `doctor` shows: the coder's name, with its problem or its trial's cost.

        A problem of the project's own coder is shown without the name.
        """
        if self.problem and self.role == "coder":
            return self.problem
        said = self.problem or self.trial
        return f"{self.label}: {said}" if said else self.label


def list_coders(
    settings: Settings, of_tasks: Iterable[str | None]
) -> list[tuple[Role, CoderChoice]]:
    """Return each coder once, under its first role. `of_tasks` are the tasks' `coder` fields."""
    lineup = Lineup(settings)
    coders: list[tuple[Role, CoderChoice]] = [("coder", lineup.own)]
    if settings.coder != "noop":
        coders += [("fallback", coder) for coder in lineup.fallbacks]
        coders += [("escalate", lineup.stronger)] if lineup.stronger else []
        coders += [("task coder", lineup.named(name)) for name in dict.fromkeys(of_tasks) if name]
    first_roles: dict[str, tuple[Role, CoderChoice]] = {}
    for role, coder in coders:
        first_roles.setdefault(coder.provider, (role, coder))
    return list(first_roles.values())


def check_coders(
    repository: Repository,
    base: str,
    settings: Settings,
    of_tasks: Iterable[str | None],
    *,
    try_edit: bool = False,
) -> Iterator[CoderCheck]:
    """Check that each coder is installed and logged in, inside a sandbox of its own."""
    for role, coder in list_coders(settings, of_tasks):
        try:
            working = preflight.check_coder(repository, base, coder.settings, try_edit=try_edit)
        except WakefulError as error:
            yield CoderCheck(role, coder.label, str(error))
        else:
            yield CoderCheck(
                role, coder.label, None, preflight.explain_hidden(working.hidden), working.trial
            )


def announce_coders(checks: Iterable[CoderCheck]) -> None:
    """Name a run's coders, and warn of any that cannot run.

    Raise if neither the project's own coder nor any fallback can run.
    """
    own, *others = checks
    if own.problem and all(check.problem for check in others if check.role == "fallback"):
        raise InvalidError(own.problem)
    for check in (own, *others):
        if check.problem:
            terminal.warn(f"{check.label} cannot run. {check.problem}")
        else:
            terminal.echo(f"{check.role.capitalize()}: {check.label}")
        if check.warning:
            terminal.warn(check.warning)
