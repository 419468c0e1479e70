"""Generates a command-line flag for each setting in the catalogue."""

from typing import Any

import click

from wakeful.settings import CATALOGUE, Setting, Settings, format_value, values
from wakeful_cli.commands.parsing.options import ProjectCommand
from wakeful_cli.output.settings import flag

RawSettings = dict[str, object]
"""Settings by name, as the user typed them and before they are parsed."""

_SETTINGS_BY_METAVAR = {
    "COMMAND": ("coder_command", "acp_command", "setup", "test", "lint", "scanner"),
    "NAME": ("coder", "model", "review"),
    "CODER": ("fallback", "escalate"),
    "URL": ("model_url", "notify", "forge_url"),
    "PATH": ("junit", "folder"),
    "N": ("agents", "max_consecutive_blocked", "max_gate_corrections", "process_limit"),
    "SIZE": ("memory_limit", "checkout_limit"),
    "HOST": ("allow_hosts",),
    "BRANCH": ("base", "target"),
    "DOLLARS": ("task_budget", "daily_budget"),
    "DURATION": ("round_timeout", "test_timeout"),
    "TIME": ("until",),
    "PATH[:ro]": ("mount",),
    "NAME[=VALUE]": ("env",),
    "PATTERN": ("protect", "copy", "ignore_checks"),
    "LABEL": ("issues", "linear"),
    "JQL": ("jira",),
    "ACCOUNT": ("tracker_users",),
    "MEANING=NAME": ("tracker_statuses",),
    "IDENTITY": ("author",),
    "RULES": ("semgrep",),
}
_METAVARS = {name: metavar for metavar, names in _SETTINGS_BY_METAVAR.items() for name in names}
_VALUE_FORMATS = (
    "DOLLARS is like 2.50, DURATION like 90s or 1h30m, and TIME like 07:00, 7am or 8h from now. "
    'A budget, a timeout or a limit may be "unlimited". '
    "CODER is NAME, NAME:MODEL or command:SHELL."
)


def complete_setting(ctx: click.Context, parameter: click.Parameter, prefix: str) -> list[str]:
    """Complete a setting's name, or one of its values after a name in `project set`."""
    by_name = {setting.name: setting for setting in CATALOGUE}
    before = ctx.params.get("words") if isinstance(parameter, click.Argument) else None
    named = by_name.get(before[-1]) if before else None
    return [word for word in (named.choices if named else by_name) if word.startswith(prefix)]


_SWITCHES = {flag(setting.name) for setting in CATALOGUE if setting.read is values.boolean}


class SettingsCommand(ProjectCommand):
    """A command that takes every setting's flag, and receives the given ones as `raw`.

    A flag of the command's own takes the place of a setting's flag with the same name.
    """

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        own = {name for parameter in self.params for name in parameter.opts}
        self._flags = [_setting_option(s) for s in CATALOGUE if flag(s.name) not in own]
        self.params += self._flags

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = args if ctx.resilient_parsing else self._normalise_switches(args)
        rest = super().parse_args(ctx, args)
        given = {setting.name: ctx.params.pop(setting.name, None) for setting in CATALOGUE}
        ctx.params["raw"] = {name: text for name, text in given.items() if text not in (None, ())}
        return rest

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        all_options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        own = [option for option in all_options if option not in self._flags]
        for title, options in (("Options", own), ("Settings", self._flags)):
            with formatter.section(title):
                formatter.write_dl([row for o in options if (row := o.get_help_record(ctx))])
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(_VALUE_FORMATS)

    def _normalise_switches(self, arguments: list[str]) -> list[str]:
        """Rewrite `--x false` and `--x=false` as `--no-x`, and likewise `--x true` as `--x`.

        A word after `--x` that is not a boolean is left as a separate argument.
        """
        words, normalised = list(arguments), []
        while words and words[0] != "--":
            word = words.pop(0)
            name, equals, value = word.partition("=")
            name = name.replace("_", "-")
            if name in _SWITCHES and (equals or words):
                try:
                    on = values.boolean(value if equals else words[0])
                except ValueError as expected:
                    if equals:
                        raise click.UsageError(f"{name} must be {expected}.") from None
                else:
                    word = name if on else f"--no-{name[2:]}"
                    words = words if equals else words[1:]
            normalised.append(word)
        return normalised + words


def _setting_option(setting: Setting) -> click.Option:
    name, meaning = flag(setting.name), setting.meaning
    if setting.name == "coder":
        meaning += f" One of {', '.join(setting.choices)}."
    if default := format_value(setting.stored_as, getattr(Settings(), setting.stored_as)):
        meaning += f" Default: {default}."
    if name in _SWITCHES:
        return click.Option([f"{name}/--no-{name[2:]}"], default=None, help=meaning)
    metavar = _METAVARS.get(setting.name) or f"[{'|'.join(setting.choices)}]"
    if setting.is_list:
        return click.Option([name], metavar=metavar, multiple=True, help=f"{meaning} Repeatable.")
    # The choices only complete. The value is validated later, by the same code as wakeful.toml.
    words = click.Choice(setting.choices)
    return click.Option([name], metavar=metavar, help=meaning, shell_complete=words.shell_complete)
