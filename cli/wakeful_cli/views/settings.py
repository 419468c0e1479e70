"""Stored settings, spelled as a person would type them."""

import shlex
from collections.abc import Mapping
from decimal import Decimal

from wakeful.settings.values import UNLIMITED
from wakeful.text import duration, without_login


def flag(name: str) -> str:
    return f"--{name.removesuffix('_micros').replace('_', '-')}"


def spelled(name: str, value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(spelled(name, item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or value == UNLIMITED:
        return value or ""
    # These three carry tokens.
    if name == "model_url":
        return without_login(str(value))
    if name == "notify":
        return f"{str(value).partition('://')[0]}://…"
    if name == "env" and "=" in str(value):
        return f"{str(value).partition('=')[0]}=…"
    if name.endswith("_micros"):
        return f"{Decimal(str(value)).scaleb(-6).normalize():f}"
    return duration(float(str(value))) if name.endswith("_timeout") else str(value)


def as_flags(settings: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in settings.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            items = value if isinstance(value, list) else [value]
            words += [f"{flag(name)} {shlex.quote(spelled(name, item))}" for item in items]
    return words
