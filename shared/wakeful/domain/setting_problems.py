"""Finds settings that are well formed, but cannot do what their user means.

The dashboard's form refuses them. Routes, flags and wakeful.toml accept them with a warning,
because version 0.1.0 accepted them.
"""

from collections.abc import Collection
from datetime import datetime

from wakeful.domain.model import Project
from wakeful.settings import Layers
from wakeful.settings.catalogue import CHOICES_OF_CODER
from wakeful.settings.notifications import is_apprise_url


def find_setting_problems(project: Project, names: Collection[str], now: datetime) -> list[str]:
    """Return what is wrong with the named settings of the project. No secret is quoted."""
    settings, problems = project.settings, []
    for_forge = {
        "deliver": settings.opens_pull_requests,
        **{name: getattr(settings, name) for name in ("forge", "forge_url", "issues")},
    }
    if project.remote.startswith("/"):
        problems += [
            f"This value of {name} needs a forge, but the project is the folder {project.remote}."
            for name, is_set in for_forge.items()
            if is_set and name in names
        ]
    if "until" in names and settings.until and settings.until <= now:
        moment = settings.until.isoformat(" ", "minutes")
        problems.append(f"until is {moment}, which has passed, so no task can start.")
    for number, url in enumerate(settings.notify if "notify" in names else (), 1):
        if not is_apprise_url(url):
            problems.append(
                f"Address {number} in notify is not an Apprise URL, such as ntfy://my-topic, so "
                "nothing can be sent to it."
            )
    return problems


def find_replaced_coder(before: Layers, after: Layers, names: Collection[str]) -> list[str]:
    """Return a message if choosing a coder has erased a command that the change did not name."""
    old, new = before.merged(), after.merged()
    return [
        f"{chosen} and {lost} each choose the coder, so setting {chosen} erases {lost}."
        for lost in ("coder_command", "acp_command")
        for chosen in CHOICES_OF_CODER
        if lost in old and lost not in names and chosen in new and chosen != lost
    ]
