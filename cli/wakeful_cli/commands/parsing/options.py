"""The command classes that add --repo, --project and --json, and examples in the help.

These options may stand before a command's name or after it.
"""

from typing import Any

import click

from wakeful.foundation.errors import did_you_mean
from wakeful_cli.commands.parsing.help_examples import EXAMPLES, examples
from wakeful_cli.global_options import global_options
from wakeful_cli.output import terminal


def require_name(name: str) -> str:
    """Return the name, or raise if it is blank.

    An unset variable in a script must not silently select the project in the current folder.
    """
    if not name.strip():
        raise click.UsageError("The name of the project or its repository is empty.")
    return name


def _store_option(_: click.Context, option: click.Parameter, value: object) -> None:
    if value not in (None, False):
        checked = require_name(value) if isinstance(value, str) else value
        setattr(global_options(), str(option.name), checked)


def _option(name: str, **attributes: Any) -> click.Option:
    return click.Option([name], expose_value=False, callback=_store_option, **attributes)


# Used for completion only. As a type, it would pre-empt the command's own, clearer errors.
complete_folder = click.Path(file_okay=False).shell_complete


column_option = click.option(
    "--column",
    "columns",
    metavar="MEANING=NAME",
    multiple=True,
    help="Name a column of a CSV backlog, as in status=Estado. Can be repeated.",
)


def _json_option() -> click.Option:
    return _option("--json", is_flag=True, help="Print one JSON document.")


def _all_options() -> list[click.Option]:
    return [
        _option(
            "--repo",
            metavar="PATH|URL",
            help="The repository. Default: the one you are in.",
            shell_complete=complete_folder,
        ),
        _option("--project", metavar="NAME", help="The project, by name."),
        _json_option(),
    ]


class Command(click.Command):
    """A command whose help ends with its examples."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names: list[str] = []
        while ctx.parent:
            names.insert(0, str(ctx.info_name))
            ctx = ctx.parent
        with formatter.section("Examples"):
            # Not wrapped, so that each can be copied.
            formatter.write("".join(f"  {line}\n" for line in examples(" ".join(names))))


class GlobalCommand(Command):
    """A command that is not about one project. It takes only --json."""

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params.append(_json_option())

    def invoke(self, ctx: click.Context) -> Any:
        # Only warn, because a script may put --project or --repo before every command.
        if global_options().project or global_options().repo:
            terminal.warn(f"`{ctx.command_path}` is not limited to the project that you named.")
        return super().invoke(ctx)


class ProjectCommand(Command):
    """A command about one project. It takes --repo, --project and --json.

    `by_name=False` leaves out --project, for a command that does not use the api.
    """

    def __init__(self, *arguments: Any, by_name: bool = True, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params[:0] = [o for o in _all_options() if by_name or o.name != "project"]


class Group(Command, click.Group):
    """A group of project commands, which suggests the closest name for an unknown command."""

    command_class: type[Command] = ProjectCommand

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += _all_options() if self.command_class is ProjectCommand else [_json_option()]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            advice = "" if ctx.parent else _suggest_subcommands(args[0])
            ctx.fail(f"No such command {args[0]!r}.{advice or did_you_mean(args[0], names)}")
        return super().resolve_command(ctx, args)


class GlobalGroup(Group):
    command_class = GlobalCommand


def _suggest_subcommands(word: str) -> str:
    """Suggest subcommands with this name. EXAMPLES lists them all, so none has to be imported."""
    matches = [f'"{name}"' for name in EXAMPLES if name.endswith(f" {word}")]
    return f" Did you mean {' or '.join(matches)}?" if matches else ""
