"""A project's settings: what they are, how they are parsed, and which value takes precedence."""

from wakeful.settings.catalogue import CATALOGUE, CODERS, Setting, Settings, Stored
from wakeful.settings.layers import Layers
from wakeful.settings.parsing import parse, read_file
from wakeful.settings.values import format_value

__all__ = [
    "CATALOGUE",
    "CODERS",
    "Layers",
    "Setting",
    "Settings",
    "Stored",
    "format_value",
    "parse",
    "read_file",
]
