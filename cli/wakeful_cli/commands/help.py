"""`wakeful help`: prints the same as `--help`."""

import click

from wakeful_cli.commands.parsing.options import Command


@click.command(cls=Command)
@click.argument("names", metavar="[COMMAND]...", nargs=-1)
def help(names: tuple[str, ...]) -> None:
    """Show a command's options and examples. With no COMMAND, list all the commands."""
    root = click.get_current_context().find_root()
    root.command.main([*names, "--help"], root.info_name)
