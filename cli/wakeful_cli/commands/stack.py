"""`wakeful up` and `down` start and stop the local stack, and `wakeful bus` inspects NATS."""

import click

from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import counted
from wakeful.schemas.response_bodies import BusView
from wakeful.settings import environment
from wakeful_cli import launcher
from wakeful_cli.client.api import connect, path
from wakeful_cli.commands.parsing.options import GlobalCommand
from wakeful_cli.output import formatting, hints, terminal
from wakeful_cli.output.hints import bare_command
from wakeful_cli.output.terminal import Line, Span, table

_MAX_SUBJECTS = 40


@click.command(cls=GlobalCommand)
@click.option("--detach", "-d", is_flag=True, help="Run in the background until `wakeful down`.")
def up(detach: bool) -> None:
    """Start the local stack, whose agents then work on every active project.

    With --json, print its addresses with their credentials.
    """
    if launcher.remote_url():
        raise InvalidError("WAKEFUL_API_URL names another stack. Unset it to start a local one.")
    if detach:
        _print_addresses(launcher.pin(), hints.hint("To stop it", bare_command("down")))
        return
    with launcher.attach("workers") as stack:
        _print_addresses(stack, "Ctrl-C stops it.")
        stack.wait_until_stopped()
    terminal.echo("The stack was stopped.")


@click.command(cls=GlobalCommand)
def down() -> None:
    """Stop the local stack. Work under way is saved."""
    stopped = launcher.down()
    terminal.print_result({"stopped": stopped}, "Stopped." if stopped else "Nothing was running.")


@click.command(cls=GlobalCommand)
def bus() -> None:
    """Show the streams, each consumer's lag, the outbox's size, and any messages set aside."""
    with connect("bus") as api:
        view = api.get(path("bus"), BusView)
    lines: list[Line] = []
    if view.error:
        lines += [[("NATS does not answer: ", "bad"), view.error], ""]
    streams = [[s.name, f"{s.messages:,}", f"{s.bytes:,}"] for s in view.streams]
    subjects = sorted(item for stream in view.streams for item in stream.subjects.items())
    by_subject = [[subject, f"{count:,}"] for subject, count in subjects[:_MAX_SUBJECTS]]
    if len(subjects) > _MAX_SUBJECTS:
        by_subject.append([f"and {len(subjects) - _MAX_SUBJECTS:,} more, with --json", ""])
    consumers = [[c.stream, c.name, f"{c.lag:,}", f"{c.unacknowledged:,}"] for c in view.consumers]
    for header, rows in (
        (["stream", "messages", "bytes"], streams),
        (["subject", "messages"], by_subject),
        (["stream", "consumer", "lag", "unacknowledged"], consumers),
    ):
        if rows:
            lines += [*table(header, rows), ""]
    lines.append(f"Outbox: {counted(view.outbox, 'row')} to publish")
    lines.append(f"Set aside: {counted(len(view.set_aside), 'message')}")
    if view.set_aside:
        aside: list[list[Span]] = [
            [formatting.local_time(m.at), m.subject, m.reason, formatting.shorten(m.body, 200)]
            for m in view.set_aside
        ]
        lines += table(["at", "subject", "reason", "body"], aside)
    terminal.print_result(view, *lines)
    click.get_current_context().exit(1 if view.error else 0)


def _print_addresses(stack: launcher.LocalStack, how_to_stop: Line) -> None:
    home = environment.home()
    addresses = ("api_url", "token", "nats_url", "database_url", "metrics_urls", "pids")
    terminal.print_result(
        {name: getattr(stack, name) for name in addresses},
        ("The stack is up.", "good"),
        f"  api    {stack.api_url}",
        f"  token  {home / 'token'}",
        f"  logs   {home / 'logs'}",
        how_to_stop,
    )
