"""Turns a stored value back into what a person would type."""

from decimal import Decimal

from wakeful.foundation.text import duration
from wakeful.settings.values import UNLIMITED


def spelled(stored_as: str, value: object, separator: str = ", ") -> str:
    """It leaves nothing out, so a caller takes the secrets out of a value first."""
    if isinstance(value, list | tuple):
        return separator.join(value)
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or value == UNLIMITED:
        return value or ""
    if stored_as.endswith("_micros"):
        return f"{Decimal(str(value)).scaleb(-6).normalize():f}"
    return duration(float(str(value))) if stored_as.endswith("_timeout") else str(value)
