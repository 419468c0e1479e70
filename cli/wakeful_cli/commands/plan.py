"""`wakeful plan`: has the coder write a backlog for a goal, or review an existing one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from msgspec.structs import asdict, replace

from wakeful.backlogs import read_backlog
from wakeful.foundation.errors import InvalidError
from wakeful.settings import Settings, Stored, parse
from wakeful_cli.client import preflight
from wakeful_cli.client.api import connect
from wakeful_cli.client.coder_checks import announce_coders, check_coders
from wakeful_cli.client.current_project import get_repository, prepare_project
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository
from wakeful_cli.client.working_folder import with_detected_folder
from wakeful_cli.commands.parsing.setting_flags import RawSettings, SettingsCommand
from wakeful_cli.output import hints, terminal
from wakeful_cli.output.settings import as_flags
from wakeful_cli.planning import summary, workflows
from wakeful_cli.planning.goal import read_goal
from wakeful_cli.planning.plan_file import PlanFile

_FILE = click.Path(path_type=Path, readable=False)


@click.command(cls=SettingsCommand)
@click.argument("goal", required=False)
@click.option("--output", "-o", metavar="FILE", type=_FILE, help="A new file. Default: PLAN.md.")
@click.option(
    "--review", "backlog", metavar="FILE", type=_FILE, help="Ask what is unclear in this backlog."
)
def plan(goal: str | None, output: Path | None, backlog: Path | None, raw: RawSettings) -> None:
    """Have the coder read the repository and write a backlog for GOAL.

    GOAL is a sentence, or a file such as a specification. The coder's edits are thrown away, no
    file is overwritten, and no task starts. Planning may cost as much as one task.
    """
    if backlog and (goal is not None or output):
        raise InvalidError("--review takes a backlog file, and no GOAL or --output.")
    if backlog:
        _review(backlog, parse(raw))
    elif goal is None:
        raise InvalidError('Give a goal, such as "Add a CSV export", or a file that describes one.')
    else:
        _plan(goal, output, parse(raw))


def _plan(argument: str, output: Path | None, flags: Stored) -> None:
    goal, file = read_goal(argument), PlanFile(output) if output else None
    with _open_for_planning(flags, goal.file) as (project, repository, settings):
        saved = workflows.make_plan(project, repository, settings, goal, file)
    terminal.warn(*saved.warnings)
    if saved.found_no_tests:
        terminal.warn("No tests were found, so only each task's `check` will test its work.")
        flags = flags | parse({"test": "none"})
    lines = [*summary.describe_plan(saved, settings), "", _suggest_run(saved.path, flags)]
    terminal.print_result(summary.plan_as_json(saved), *lines)


def _suggest_run(file: Path, flags: Stored) -> terminal.Line:
    """Return the command that runs the plan. It repeats the flags, which are not remembered."""
    command = hints.command("run", f"./{file}" if str(file).startswith("-") else str(file))
    words = " ".join([command, *as_flags(flags)])
    if "…" in words:  # It stands for a secret.
        return hints.hint("Read and edit it. Then run it, with the same settings", command)
    return hints.hint("Read and edit it. Then run it", words)


def _review(path: Path, flags: Stored) -> None:
    parsed = read_backlog(path, for_project=True)
    shown = workflows.describe_for_review(parsed.backlog, path)
    terminal.warn(*parsed.warnings)
    with _open_for_planning(flags, path) as opened:
        review, cost = workflows.review_backlog(*opened, parsed.backlog, shown)
    document = {"file": str(path), **asdict(review), "cost_micros": cost}
    terminal.print_result(document, *summary.describe_review(review, path, cost))


@contextmanager
def _open_for_planning(
    flags: Stored, given_file: Path | None
) -> Iterator[tuple[ProjectClient, Repository, Settings]]:
    """Check the sandbox and the coder, but not the tests. No stored setting changes."""
    repository = get_repository()
    preflight.check_git()
    with connect() as api:
        project, repository = prepare_project(api, repository, flags, only_trying=True)
        if repository is None:
            raise InvalidError(
                f"Planning needs the repository, and {project.view.repo} is not here."
            )
        settings = project.settings_with(with_detected_folder(flags, repository, project.view))
        base = repository.resolve_base(settings.base)
        terminal.warn(*preflight.check_checkout(repository, base, given_file))
        terminal.warn(*filter(None, [preflight.check_sandbox(settings)]))
        announce_coders(check_coders(repository, base, replace(settings, escalate=None), []))
        yield project, repository, settings
