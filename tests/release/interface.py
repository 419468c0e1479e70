"""Describes Wakeful's public interface as JSON, so that versions can be compared."""

import ast
import hashlib
import json
import re
from functools import cache
from typing import get_args

import click
import msgspec

from tests.release import ROOT, manual
from tests.support.source import source_modules
from wakeful.domain.transitions.transition import WakeKind
from wakeful.runtime.bus import streams
from wakeful.schemas.messages import Message
from wakeful.settings import CATALOGUE, Settings
from wakeful_api.app import create_app
from wakeful_api.backend import Backend
from wakeful_cli.commands.parsing.setting_flags import SettingsCommand
from wakeful_cli.main import wakeful
from wakeful_cli.output.settings import flag

VARIABLE = re.compile(r"\bWAKEFUL_[A-Z_]*[A-Z]")
# The launcher sets the first three for its services. The crash tests set the fourth, and the
# hook that records unittest's results the last.
PRIVATE_VARIABLES = {
    "WAKEFUL_DUTIES",
    "WAKEFUL_ONLY_PROJECT",
    "WAKEFUL_SUPERVISED",
    "WAKEFUL_CRASH_AT",
    "WAKEFUL_IN_UNITTEST",
}
_SAMPLE_VALUES = ("0", "1", "2.50", "unlimited", "90s", "1h30m", "07:00", "none", "wakeful/x")


@cache
def describe():
    """Return each part of the interface, keyed by the name of the file that records it."""
    parts = {
        "openapi": openapi(),
        "messages": bus_messages(),
        "commands": commands(),
        "settings": settings(),
        "names": {"events": event_types(), "metrics": manual.metrics(), "variables": variables()},
        "migrations": migrations(),
    }
    return json.loads(json.dumps(parts))


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in describe().items():
        (folder / f"{name}.json").write_text(json.dumps(part, indent=1, sort_keys=True) + "\n")


def read(folder):
    return {name: json.loads((folder / f"{name}.json").read_text()) for name in describe()}


@cache
def openapi():
    return create_app(Backend(None, ""), "unused").openapi_schema.to_schema()


def bus_messages():
    return {
        "body": msgspec.json.schema(Message),
        "kinds": sorted(get_args(WakeKind)),
        "headers": [streams.COMMITTED_HEADER],
        "streams": {stream.name: stream.subjects for stream in streams.STREAMS},
        "subjects": [
            streams.agent_subject("shop", "dev-main"),
            streams.agent_subject("shop", "dev-Søk & finn"),
            streams.gate_subject("shop"),
            streams.event_subject("shop", "task.done"),
        ],
    }


def walk(command=wakeful, name=""):
    """Yield each command and group with its full name, such as "task add"."""
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from walk(command.get_command(context, word), f"{name} {word}".strip())


def commands():
    return {name: _describe_command(command) for name, command in walk()}


def _describe_command(command):
    takes_settings = isinstance(command, SettingsCommand)
    setting_flags = {(s.name, flag(s.name)) for s in CATALOGUE} if takes_settings else set()
    own = [p for p in command.params if (p.name, p.opts[0]) not in setting_flags]
    return {
        "arguments": [_describe_parameter(p) for p in own if isinstance(p, click.Argument)],
        "flags": {
            spelling: _describe_parameter(p)
            for p in own
            if isinstance(p, click.Option)
            for spelling in (*p.opts, *p.secondary_opts)
        },
        "takes_settings": takes_settings,
    }


def _describe_parameter(parameter):
    info = parameter.to_info_dict()
    described = {
        "type": "switch" if info.get("is_flag") else info["type"]["name"],
        "required": info["required"],
        "repeats": info["multiple"] or info["nargs"] == -1,
        "choices": info["type"].get("choices"),
        "default": info["default"],
    }
    return {name: value for name, value in described.items() if value not in (None, False)}


def settings():
    flags = {option.name: option for option in dict(walk())["run"].params}
    return {
        setting.name: {
            "over_http": setting.stored_as,
            "flags": flags[setting.name].opts + flags[setting.name].secondary_opts,
            "default": getattr(Settings(), setting.stored_as),
            "takes": [word for word in (*setting.choices, *_SAMPLE_VALUES) if takes(setting, word)],
        }
        for setting in CATALOGUE
    }


def takes(setting, word):
    """Return whether the setting accepts this word as a value."""
    try:
        setting.read(word)
    except ValueError:
        return False
    return True


def event_types():
    """Return the event types that the source passes to the functions that create events."""
    calls = _string_arguments_of("Event", "task_event", "announce", "_events")
    return sorted({text for texts in calls for text in texts if re.fullmatch(r"\w+\.\w+", text)})


def variables():
    """Return the public environment variables that the source or compose.yaml names."""
    names = {name for text in source_texts() for name in VARIABLE.findall(text)}
    names |= set(VARIABLE.findall((ROOT / "compose.yaml").read_text()))
    return sorted(names - PRIVATE_VARIABLES)


def migrations():
    """Return the SHA-256 digest of each migration, keyed by its file name."""
    folder = ROOT / "shared/wakeful/db/migrations"
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}


@cache
def source_texts():
    """Return every string literal in the product's source, apart from docstrings."""
    docstrings = {id(node.value) for node in _source_nodes() if isinstance(node, ast.Expr)}
    return [
        node.value for node in _source_nodes() if _is_string(node) and id(node) not in docstrings
    ]


def _string_arguments_of(*functions):
    for node in _source_nodes():
        if isinstance(node, ast.Call):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if called in functions:
                yield [argument.value for argument in node.args if _is_string(argument)]


def _is_string(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _source_nodes():
    return (node for nodes in source_modules().values() for node in nodes)
