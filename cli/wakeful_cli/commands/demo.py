"""`wakeful demo`: the whole loop on a sample repository, with a scripted coder."""

import itertools
import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import click

from wakeful.foundation.errors import ConflictError, WakefulError
from wakeful.foundation.locks import try_lock
from wakeful.schemas.request_bodies import Revise
from wakeful.schemas.response_bodies import ProjectView, Report
from wakeful.settings import environment
from wakeful_cli.client.api import ApiClient, connect, path
from wakeful_cli.commands.demo_repository import create_sample
from wakeful_cli.commands.parsing.options import GlobalCommand
from wakeful_cli.commands.run import RunOptions, start_run
from wakeful_cli.commands.run_following import RunResult
from wakeful_cli.global_options import global_options
from wakeful_cli.output import terminal
from wakeful_cli.output.hints import bare_command, command, hint
from wakeful_cli.output.terminal import Line

_EXPECTED = {
    # The task's status, and its numbers of flags and rounds.
    "discount": ("done", 1, 2),
    "receipt": ("done", 0, 3),
    "tax": ("blocked", 0, 1),
    "tax-line": ("todo", 0, 0),
}
_NOTE = 'Say "To pay" instead of "Total".'
_INTRODUCTION = """
Wakeful works through four tasks on a sample repository. The coder is scripted: it copies prepared
answers, so no model, key or network is used. Git, the tests and Wakeful's checks are real.
Each run of the coder is called a round. Watch for:
  - a flag: no test runs one line of `discount`, so after a warning it lands marked for you to read;
  - a rejection: `receipt` fails a test, and the next round corrects it;
  - a block: the coder gives up on `tax`, so `tax-line`, which needs it, waits for you;
  - a revision: in the morning, `receipt` is changed on request, within its own commit.
"""


@click.command(cls=GlobalCommand)
def demo() -> None:
    """Watch a run on a sample repository, with a scripted coder. Needs no API key."""
    options, home = global_options(), environment.home()
    if os.environ.get("WAKEFUL_HOME"):
        options.variables += f"WAKEFUL_HOME={shlex.quote(str(home))} "
    # Always use the local stack, because a remote one could not reach the sample repository.
    if os.environ.pop("WAKEFUL_API_URL", None):
        options.variables += "WAKEFUL_API_URL= "
    terminal.echo(("Wakeful demo", "strong"), _INTRODUCTION, ("The night", "strong"))
    with connect("bus") as api:
        samples = home / "demo"
        samples.mkdir(exist_ok=True)
        with try_lock(samples / ".lock") as lock:
            if lock is None:
                raise ConflictError("Another demo is running. Let it end first.")
            name = _remove_old_demos(api, samples)
            create_sample(samples / name)
            options.repo, options.project = str(samples / name), name
            outcome = _run_and_revise(samples / name / "TODO.md")
    if outcome.stop:
        raise outcome.stop
    report = outcome.report
    outcome.show()
    if {t.key: (t.status, len(t.flags), t.rounds) for t in report.tasks} != _EXPECTED:
        raise WakefulError(f"The demo did not go as scripted. Try: {bare_command('doctor')}")
    terminal.echo(*_closing_hints(report))


def _run_and_revise(backlog: Path) -> RunResult:
    """Work through the backlog, and then have `receipt` revised, as a user would in the morning."""
    with start_run(RunOptions(backlog, {})) as run:
        night = run.follow()
        if night.stop or run.project.task("receipt").status != "done":
            return night
        terminal.echo(
            "",
            ("The morning", "strong"),
            "You have read `receipt`, and want other wording. The demo does what this would:",
            (
                f"  {shlex.join(['wakeful', 'task', 'revise', 'receipt', '--note', _NOTE])}",
                "command",
            ),
        )
        with run.noting_stop():
            run.project.ask_gates("tasks", "receipt", "revise", body=Revise(note=_NOTE))
        return run.follow()


def _remove_old_demos(api: ApiClient, samples: Path) -> str:
    """Remove the projects of earlier demos, and return a free project name.

    A demo that was killed in the middle of a round may not be removable yet, and keeps its name.
    """
    taken = set()
    for view in list(api.each(path("projects"), ProjectView)):
        taken.add(view.name)
        if Path(view.repo).parent == samples:
            api.post(path("projects", view.name, "pause"), ProjectView)
            with suppress(ConflictError):
                api.request("DELETE", path("projects", view.name))
                taken.remove(view.name)
    names = itertools.chain(["demo"], (f"demo-{number}" for number in itertools.count(2)))
    name = next(name for name in names if name not in taken)
    shutil.rmtree(samples / name, ignore_errors=True)
    return name


def _closing_hints(report: Report) -> list[Line]:
    return [
        "",
        ("Where to look", "strong"),
        hint("  The flag and its evidence", command("task", "show", "discount")),
        hint("  The rejection and the revision", command("task", "show", "receipt")),
        hint("  The revised commit", command("task", "diff", "receipt")),
        hint("  What the blocked coder said", command("task", "logs", "tax")),
        hint("  Every step", command("events")),
        f"  The sample repository is {report.overview.repo}",
        "",
        ("In your own repository", "strong"),
        hint("  Write a first wakeful.toml and TODO.md", bare_command("init")),
        hint("  Check the coder and the tests", bare_command("doctor")),
        hint("  Work through your tasks", bare_command("run", "TODO.md")),
    ]
