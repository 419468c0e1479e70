"""`wakeful mcp`: serve the Model Context Protocol on standard input and output."""

import signal
import sys

import click

from wakeful_cli.commands.parsing.options import ProjectCommand


@click.command(cls=ProjectCommand)
@click.option("--read-only", is_flag=True, help="Offer only the tools that change nothing.")
def mcp(read_only: bool) -> None:
    """Let your own agent, such as Claude Code or Codex, queue tasks and read the report.

    This is a Model Context Protocol server on standard input and output, which the agent starts.
    It cannot change settings, give a task a check, approve or merge.
    """
    # Imported late: the `mcp` package takes a second to load.
    from wakeful_cli.mcp_server.server import build_server

    if sys.stdin.isatty():
        click.echo("Waiting for an MCP client on standard input. Ctrl-C stops this.", err=True)
    # An exception would wait for the thread that reads standard input. There is nothing to clean
    # up, because the supervisor stops what a client needed once that client has gone.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    build_server(click.get_current_context(), read_only=read_only).run()
