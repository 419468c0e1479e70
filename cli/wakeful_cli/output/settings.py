"""Formats stored settings as the user would type them."""

import shlex
from collections.abc import Mapping

from wakeful.foundation.text import without_login
from wakeful.settings import format_value


def flag(name: str) -> str:
    """Return the command-line flag for a setting's name or stored name."""
    return f"--{name.removesuffix('_micros').replace('_', '-')}"


def format_setting(name: str, value: object) -> str:
    """Format a setting's value, hiding any secret in `model_url`, `notify` or `env`."""
    if isinstance(value, list | tuple):
        return ", ".join(format_setting(name, item) for item in value)
    text = format_value(name, value)
    if name == "model_url":
        return without_login(text)
    if name == "notify" and text:
        return f"{text.partition('://')[0]}://…"
    if name == "env" and "=" in text:
        return f"{text.partition('=')[0]}=…"
    return text


def as_flags(settings: Mapping[str, object]) -> list[str]:
    """Return the flags that would give these settings, with secrets hidden."""
    words = []
    for name, value in settings.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            items = value if isinstance(value, list) else [value]
            words += [f"{flag(name)} {shlex.quote(format_setting(name, item))}" for item in items]
    return words
