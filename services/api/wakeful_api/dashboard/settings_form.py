"""Turns the catalogue of settings into the fields of the settings page."""

from datetime import datetime

from msgspec import Struct

from wakeful.domain.model import Project
from wakeful.settings import CATALOGUE, Layers, format_value
from wakeful_api.auth.redaction import redact_setting

_GROUPS = {
    "Limits and budgets": """max_consecutive_blocked max_gate_corrections task_budget daily_budget
        round_timeout test_timeout until agents""",
    "Coder": "coder model model_url coder_command acp_command fallback escalate on_interrupt",
    "Gates": """setup test folder junit lint review protect require_new_tests semgrep scanner
        allow_red_base""",
    "Delivery": "base target autonomy deliver forge forge_url ignore_checks in_order notify",
    "Issues": "issues linear jira follow_issues tracker_users tracker_statuses trust_tracker",
    "Commits": "author sign_off sign commit_hook",
    "Sandbox": """sandbox test_network allow_hosts mount env copy memory_limit process_limit
        checkout_limit""",
}


class SettingField(Struct, frozen=True, kw_only=True):
    name: str
    meaning: str
    value: str
    """It is empty while the default applies."""
    default: str
    choices: tuple[str, ...]
    is_list: bool
    is_secret: bool
    """Whether `value` is redacted, in which case the user can only replace it whole."""
    in_file: str | None
    """What wakeful.toml says, if the next run would restore that in place of a change here."""


def build_settings_form(project: Project) -> dict[str, list[SettingField]]:
    """Return the form's fields, under the name of their group."""
    group_of = {name: group for group, names in _GROUPS.items() for name in names.split()}
    order = {name: index for index, name in enumerate(group_of)}
    defaults = Layers().effective()
    file = project.layers.replaced_in_file | project.layers.file
    form: dict[str, list[SettingField]] = {}
    for setting in sorted(CATALOGUE, key=lambda s: order.get(s.name, len(order))):
        stored = setting.stored_as
        value = project.layers.merged().get(stored)
        shown = redact_setting(stored, value)
        field = SettingField(
            name=setting.name,
            meaning=setting.meaning,
            value=format_value(stored, shown, "\n"),
            default=format_value(stored, defaults[stored], "\n"),
            choices=setting.choices,
            is_list=setting.is_list,
            is_secret=shown != value,
            in_file=format_value(stored, redact_setting(stored, file[stored]))
            if stored in file
            else None,
        )
        form.setdefault(group_of.get(setting.name, "Other"), []).append(field)
    return form


def describe_time_zone() -> str:
    """Return the zone in which the api reads a time of day, such as "CET (+0100)"."""
    return f"{datetime.now().astimezone():%Z (%z)}"
