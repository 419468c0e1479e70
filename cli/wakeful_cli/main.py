"""The entry point of the `wakeful` command.

A subcommand's module is imported only when it is called, so that `--help` is quick.
"""

import atexit
import gc
import importlib
import io
import sys
from typing import Any

import click
from click.shell_completion import CompletionItem

from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful_cli.commands.parsing.options import Group
from wakeful_cli.output import terminal
from wakeful_cli.signals import StopRequested, stop_on_signals

# By help section and name: each command's module under `commands`, and its line in the help.
SECTIONS = {
    "Start": {
        "demo": ("demo", "Watch a run on a sample repository. Needs no API key."),
        "init": ("init", "Write a first wakeful.toml and TODO.md."),
        "doctor": ("doctor", "Check that a run would work."),
        "plan": ("plan", "Have the coder write a backlog for a goal, or review one."),
        "run": ("run", "Work through a backlog."),
        "attach": ("detached", "Follow a run that was started with --detach."),
        "stop": ("detached", "Stop that run, and save its work."),
        "help": ("help", "Show a command's options and examples."),
    },
    "See what happened": {
        "open": ("dashboard", "Open the dashboard in a browser."),
        "status": ("status", "Show the agents and the tasks."),
        "report": ("status", "Show what landed, what is blocked, and what to do next."),
        "events": ("status", "Show the event log."),
    },
    "Steer": {
        "review": ("review", "Go through the night's tasks, with one key for each."),
        "merge": ("delivery", "Merge the finished work into your base branch."),
        "sync": ("delivery", "Rebuild the finished work on your latest base branch."),
        "task": ("task", "Add, import, inspect, unblock, revise and revert tasks."),
        "story": ("story", "List stories and promote drafts."),
        "approval": ("approval", "Approve or deny commits that are waiting for you."),
        "agent": ("agent", "List, rearm and add agents."),
        "project": ("project", "Register repositories and change their settings."),
        "mcp": ("mcp", "Let your own agent queue tasks and read the report, over MCP."),
    },
    "Operate": {
        "up": ("stack", "Start the local stack and keep it running."),
        "down": ("stack", "Stop the local stack."),
        "bus": ("stack", "Show the message bus: its streams, consumers and outbox."),
        "backup": ("backup", "Write the database, with all saved work, to a file."),
        "restore": ("backup", "Replace the database with a backup."),
        "token": ("token", "Add, list and revoke the api's tokens."),
        "serve": ("serve", "Run one service in this process."),
        "migrate": ("serve", "Create or update the database's schema."),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}


class _Root(Group):
    """The top-level group. It imports commands lazily, and turns errors into exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"wakeful_cli.commands.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n.ljust(width), line) for n, (_, line) in commands.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Complete a command's name from COMMANDS. Click's version would import every command."""
        lines = {name: line for name, (_, line) in COMMANDS.items() if name.startswith(incomplete)}
        matches = [CompletionItem(name, help=line) for name, line in lines.items()]
        return matches + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WakefulError as error:
            terminal.print_error(str(error))
            ctx.exit(2 if isinstance(error, InvalidError) else 1)
        except StopRequested as stop:
            ctx.exit(stop.exit_status)


@click.group(
    cls=_Root,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        # A setting's flag may be spelled as the setting is: --max_gate_corrections.
        "token_normalize_func": lambda word: word.replace("_", "-"),
    },
)
@click.version_option(package_name="wakeful", message="wakeful %(version)s")
def wakeful() -> None:
    """Keep coding agents working through a backlog, with nobody watching."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Keep httpx from importing its own command line, which loads much of rich and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Exit faster: the garbage collector would otherwise walk every object of every module.
    atexit.register(gc.freeze)
    stop_on_signals()
    wakeful(prog_name="wakeful")
