"""The reference pages list everything that is public in the code, and nothing else."""

import json
import re
from pathlib import Path
from typing import get_args

import click
import msgspec
import pytest

from tests.release import ROOT, interface, manual
from tests.release.manual import page, quoted, rows
from wakeful.domain.transitions.transition import WakeKind
from wakeful.runtime.bus.streams import STREAMS
from wakeful.schemas.messages import Message
from wakeful.schemas.response_bodies import AgentView, Report, TaskView
from wakeful.settings import CATALOGUE, Settings, environment, parse, read_file

SHARED_FLAGS = {"--repo", "--project", "--json"}


def test_commands_page_lists_exactly_the_real_commands_and_flags():
    real = interface.commands()
    leaves = {name for name, command in interface.walk() if not isinstance(command, click.Group)}
    listed = {}
    for row in rows(page("commands"), "command"):
        for usage in quoted(row[0]):
            name = next((name for name in leaves if f"{usage} ".startswith(f"{name} ")), usage)
            listed.setdefault(name, set()).update(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usage))

    assert listed == {name: set(real[name]["flags"]) - SHARED_FLAGS for name in leaves}
    assert all(flag in page("commands") for flag in real[""]["flags"])


def test_commands_page_marks_the_commands_that_take_settings():
    marked = {
        re.match(r"[a-z ]+", usage)[0].strip()
        for row in rows(page("commands"), "command")
        for usage in quoted(row[0])
        if "[SETTINGS]" in usage
    }
    assert marked == {name for name, c in interface.commands().items() if c["takes_settings"]}


def test_commands_page_shows_only_real_json_fields():
    (shown,) = map(json.loads, manual.blocks(page("commands"), "json"))
    for fields, view in (
        (shown, Report),
        (shown["tasks"][0], TaskView),
        (shown["agents"][0], AgentView),
    ):
        assert set(fields) <= set(view.__struct_fields__)


def documented_defaults(heading):
    """Map each name in the tables of settings.md to its documented default and meaning."""
    found = {}
    for names, defaults, meaning in rows(page("settings"), heading):
        names, each = quoted(names), defaults.split(", ")
        for name, default in zip(names, each * (len(names) // len(each)), strict=True):
            assert name not in found
            found[name] = (default, meaning)
    return found


def test_settings_page_lists_exactly_the_real_settings():
    assert set(documented_defaults("setting")) == {setting.name for setting in CATALOGUE}


@pytest.mark.parametrize("setting", CATALOGUE, ids=lambda setting: setting.name)
def test_settings_page_gives_each_default_and_its_choices(setting):
    documented, meaning = documented_defaults("setting")[setting.name]
    default = getattr(Settings(), setting.stored_as)
    if re.fullmatch(r"`.+`|\d+|true|false", documented):
        assert parse({setting.name: documented.strip("`")}) == {setting.stored_as: default}
    else:
        assert default in (None, ())
    if not isinstance(default, bool):
        assert set(setting.choices) <= set(quoted(documented + meaning))


def test_every_settings_file_in_the_manual_can_be_read():
    files = [text for path in manual.PAGES for text in manual.blocks(path.read_text(), "toml")]
    assert files
    for text in files:
        assert read_file(text.encode())


def test_manual_names_exactly_the_real_variables():
    documented = {
        name for path in manual.PAGES for name in interface.VARIABLE.findall(path.read_text())
    }
    test_only = {name for name in documented if name.startswith("WAKEFUL_TEST_")}
    assert documented - test_only - interface.PRIVATE_VARIABLES == set(interface.variables())
    tests = "".join(path.read_text() for path in ROOT.glob("tests/*/*.py"))
    assert test_only <= set(interface.VARIABLE.findall(tests))


def test_settings_page_gives_the_default_of_each_variable():
    servers = {"WAKEFUL_DATABASE_URL": "unused", "WAKEFUL_NATS_URL": "unused"}
    read = msgspec.structs.asdict(environment.read_environment(servers))
    read["forge_poll_seconds"] = environment.forge_poll_seconds({})
    real = {f"WAKEFUL_{k.upper()}": v for k, v in read.items() if type(v) in (int, float)}
    documented = {
        name: float(text) for name, (text, _) in documented_defaults("variable").items() if text
    }
    assert documented == real


def test_http_page_lists_exactly_the_real_routes():
    listed = set()
    for routes, methods, _ in rows(page("http"), "route"):
        first, *others = quoted(routes)
        # A bare word replaces the first route's last segment. After "its", it is appended instead.
        parent = first if "its" in routes.split() else first.rpartition("/")[0]
        for path in [first, *(o if o.startswith("/") else f"{parent}/{o}" for o in others)]:
            if path == "/" or path.startswith("/{project}"):
                path = f"/v1/projects{path}".rstrip("/")
            listed |= {(method, path) for method in methods.split(", ")}

    paths = interface.openapi()["paths"]
    assert listed == {(method.upper(), path) for path in paths for method in paths[path]}


def test_http_page_lists_exactly_the_real_event_types():
    listed = set()
    for family, names in rows(page("http"), "types"):
        prefix = "".join(quoted(family))
        listed |= {prefix + name for name in quoted(re.sub(r";.*|\(.*?\)", "", names))}
    assert listed == set(interface.event_types())


def test_every_string_that_looks_like_an_event_type_is_a_known_type():
    """This catches an event that is created by a function that `event_types` does not know."""
    types = {*interface.event_types(), *get_args(WakeKind)}
    families = "|".join({name.partition(".")[0] for name in types})
    candidates = {t for t in interface.source_texts() if re.fullmatch(rf"({families})\.[a-z_]+", t)}
    assert {text for text in candidates if Path(text).suffix not in (".md", ".html")} == types


def test_bus_page_lists_exactly_the_real_streams_and_kinds():
    table = list(rows(page("bus"), "stream"))
    assert [quoted(row[0])[0] for row in table] == [stream.name for stream in STREAMS]
    assert {kind for row in table for kind in quoted(row[2])} == set(get_args(WakeKind))
    (shown,) = manual.blocks(page("bus"), "json")
    assert msgspec.to_builtins(msgspec.json.decode(shown, type=Message)) == json.loads(shown)


def test_no_link_within_the_manual_is_broken():
    def anchors(path):
        headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings}

    broken = []
    for path in manual.PAGES:
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", path.read_text()):
            target = path.parent / file if file else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.name}: {file}#{anchor}")
    assert broken == []


def test_index_lists_every_page_once():
    listed = re.findall(r"\]\(([\w-]+\.md)\)", page("README"))
    assert sorted([*listed, "README.md"]) == sorted(path.name for path in ROOT.glob("docs/*.md"))


def test_every_path_in_the_contributing_guide_exists():
    named = manual.inline_code((ROOT / "CONTRIBUTING.md").read_text())
    paths = [word.rstrip("/") for text in named for word in text.split() if "/" in word]
    assert len(paths) > 10
    assert [path for path in paths if not list(ROOT.glob(path))] == []


def test_every_function_that_the_guide_for_contributors_follows_is_in_its_file():
    steps = re.findall(r"\| `(\w+)` \| `(\S+\.py)` \|", (ROOT / "CONTRIBUTING.md").read_text())
    assert len(steps) > 20
    assert [name for name, path in steps if f"def {name}(" not in (ROOT / path).read_text()] == []
