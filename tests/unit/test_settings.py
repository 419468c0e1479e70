"""Parsing of settings, and the precedence of their layers."""

import re
from datetime import datetime, timedelta

import msgspec
import pytest

from wakeful.foundation.errors import InvalidError
from wakeful.settings import CATALOGUE, Layers, Settings, parse, read_file


def refused(message):
    return pytest.raises(InvalidError, match=re.escape(message))


def test_defaults_hold_until_somebody_sets_a_value():
    settings = Layers().resolve()
    assert (settings.max_consecutive_blocked, settings.max_gate_corrections) == (3, 3)
    assert (settings.task_budget_micros, settings.daily_budget_micros) == (5_000_000, 50_000_000)
    assert (settings.round_timeout, settings.test_timeout) == (1800, 900)
    assert (settings.target, settings.given) == ("wakeful/integration", frozenset())


def test_every_setting_in_the_catalogue_is_a_field():
    derived = {"given", "shares_keys"}
    assert {s.stored_as for s in CATALOGUE} == set(Settings.__struct_fields__) - derived


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ({"Max-Gate-Corrections": " 1 "}, {"max_gate_corrections": 1}),
        ({"task_budget": "$2.50"}, {"task_budget_micros": 2_500_000}),
        ({"task_budget": 4.35}, {"task_budget_micros": 4_350_000}),
        ({"daily_budget_micros": 7}, {"daily_budget_micros": 7}),
        ({"daily_budget": "Unlimited"}, {"daily_budget_micros": "unlimited"}),
        ({"round_timeout": "1h30m"}, {"round_timeout": 5400}),
        ({"round_timeout": "45 minutes"}, {"round_timeout": 2700}),
        ({"test_timeout": 90}, {"test_timeout": 90}),
        ({"in_order": "Yes", "test_network": False}, {"in_order": True, "test_network": False}),
        ({"coder": "Claude", "test": "None"}, {"coder": "claude", "test": "none"}),
        ({"mount": "/opt/my tools"}, {"mount": ["/opt/my tools"]}),
        ({"review": "None"}, {"review": "off"}),
        ({"review": False}, {"review": "off"}),
        ({"review": "Codex"}, {"review": "codex"}),
        ({"review": "Qwen3"}, {"review": "Qwen3"}),
        ({"env": ["NPM_*", "LIST=a, b"]}, {"env": ["NPM_*", "LIST=a, b"]}),
        ({"base": "refs/heads/trunk"}, {"base": "trunk"}),
    ],
)
def test_value_has_one_stored_form_that_parses_unchanged(written, stored):
    assert parse(written) == stored
    assert parse(msgspec.json.decode(msgspec.json.encode(stored))) == stored


def test_zero_means_zero_and_no_limit_is_spelled_unlimited():
    zero = Layers().patch({"task_budget": 0, "max_gate_corrections": 0}).resolve()
    assert (zero.task_budget_micros, zero.max_gate_corrections) == (0, 0)
    names = ("task_budget", "max_gate_corrections", "round_timeout", "model")
    free = Layers().patch(dict.fromkeys(names, "unlimited")).resolve()
    assert (free.task_budget_micros, free.max_gate_corrections, free.round_timeout) == (None,) * 3
    assert free.model == "unlimited"


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("agents", 0, "a whole number from 1"),
        ("agents", True, "a whole number"),
        ("agents", "unlimited", "a whole number"),
        ("max_gate_corrections", -1, 'a whole number from 0 to 1,000,000, or "unlimited"'),
        ("task_budget", "2,50", "an amount in dollars"),
        ("task_budget", float("nan"), "an amount in dollars"),
        ("task_budget", "", "an amount in dollars"),
        ("round_timeout", 0, "a length of time above zero"),
        ("round_timeout", "5 months", "a length of time"),
        ("round_timeout", "500ms", "a length of time"),
        ("until", "7", "a time"),
        ("until", "25:00", "a time"),
        ("until", "19am", "a time"),
        ("until", "01/02/2030", "a time"),
        ("in_order", "maybe", "true or false"),
        ("sandbox", False, "one of auto, required, off"),
        ("test", False, 'a command, or "none"'),
        ("model", "a\0b", "some text"),
        ("mount", ["/opt", 1], "a list of texts"),
        ("protect", "migrations/, *.lock", "a list of paths or patterns, with no comma"),
        ("protect", ["*.{js,ts}"], "a list of paths or patterns, with no comma"),
        ("env", "CI,NPM_TOKEN", "a list in which each item is one NAME"),
        ("env", "$NPM_TOKEN", "a list in which each item is one NAME"),
        ("review", True, "off, coder, model, or the name"),
        ("model_url", "localhost:11434", "an address that starts with http"),
        ("base", "--force", "a branch name"),
        ("base", "a..b", "a branch name"),
        ("target", "main", "a branch under wakeful/"),
    ],
)
def test_bad_value_is_refused_with_what_was_expected(name, value, expected):
    with refused(f"{name} must be {expected}"):
        parse({name: value})


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"task_budgt": 1}, '"task_budgt" is not a setting. Did you mean "task_budget"?'),
        ({"task_budget": 1, "task_budget_micros": 1}, "is set twice"),
        ({"coder": "claude", "coder_command": "x"}, "each choose the coder"),
    ],
)
def test_unknown_or_contradictory_settings_are_refused(written, message):
    with refused(message):
        parse(written)


@pytest.mark.parametrize(
    ("written", "clock"),
    [("07:05", (7, 5)), ("7am", (7, 0)), ("7:30 PM", (19, 30)), ("12am", (0, 0))],
)
def test_until_a_time_of_day_means_its_next_occurrence(written, clock):
    before = datetime.now().astimezone()
    until = Layers().patch({"until": written}).resolve().until
    assert (until.hour, until.minute) == clock
    assert before < until < before + timedelta(hours=26)


def test_until_a_length_of_time_is_fixed_when_it_is_read():
    before = datetime.now()
    stored = parse({"until": "8h"})
    start = datetime.fromisoformat(stored["until"]).replace(tzinfo=None) - timedelta(hours=8)
    assert before <= start <= datetime.now()
    assert parse(stored) == stored


def test_file_is_read_as_windows_saves_it():
    content = '\ufeff# Ours\r\ntest = "make test"\r\ntask-budget = 2\r\n'.encode()
    assert read_file(content) == {"test": "make test", "task_budget_micros": 2_000_000}


def test_file_is_read_as_it_is_pasted_from_a_web_page():
    assert read_file('test =\xa0"make\xa0test"'.encode()) == {"test": "make test"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"agents = 2\ntest = make test", "(at line 2, column 8). A line looks like"),
        (b"[wakeful]\nagents = 2", "wakeful.toml: settings go at the top of the file"),
        (b"agnets = 2", 'wakeful.toml: "agnets" is not a setting. Did you mean "agents"?'),
        ("agents = 2".encode("utf-16"), "wakeful.toml is not UTF-8"),
    ],
)
def test_bad_file_is_refused_with_the_cause(content, message):
    with refused(message):
        read_file(content)


def test_flag_wins_over_the_project_which_wins_over_the_default():
    project = Layers().with_file({"agents": 2, "model": "small"})
    settings = project.activate({"agents": 4}).resolve()
    assert (settings.agents, settings.model, settings.max_gate_corrections) == (4, "small", 3)
    assert settings.given == {"agents", "model"}


def test_later_patch_overwrites_what_activation_and_the_file_stored():
    layers = Layers().with_file({"agents": 2}).activate({"agents": 4}).patch({"agents": 3})
    assert layers.resolve().agents == 3
    assert layers.activate({}).resolve().agents == 3
    assert layers.activate({"agents": 5}).resolve().agents == 5


def test_file_sets_its_settings_each_time_it_is_read():
    layers = Layers().with_file({"agents": 2, "model": "small"}).patch({"agents": 3})
    settings = layers.with_file({"agents": 2}).resolve()
    assert (settings.agents, settings.model) == (2, None)


def test_limits_survive_later_writes_and_activations():
    layers = Layers().activate({"max_consecutive_blocked": 1}).patch({"agents": 2})
    stored = msgspec.json.encode(layers.activate({}).activate({"model": "small"}))
    assert msgspec.json.decode(stored, type=Layers).resolve().max_consecutive_blocked == 1


def test_file_wins_over_a_flag_of_an_earlier_run():
    layers = Layers().with_file({"agents": 2}).activate({"agents": 4})
    assert layers.activate({}).resolve().agents == 2


def test_deadline_noop_and_red_base_last_for_one_activation():
    once = parse({"until": "8h", "coder": "noop", "allow_red_base": True})
    layers = Layers().activate({"coder": "codex"}).activate(once)
    assert layers.resolve().coder == "noop"
    settings = layers.activate({}).resolve()
    assert (settings.until, settings.coder, settings.allow_red_base) == (None, "codex", False)


def test_choosing_a_coder_overrides_every_kind_of_coder_in_weaker_layers():
    layers = Layers().with_file({"coder_command": "./code"})
    for chosen in (layers.activate({"coder": "aider"}), layers.patch({"coder": "aider"})):
        assert (chosen.resolve().coder, chosen.resolve().coder_command) == ("aider", None)


def test_null_puts_a_setting_back_to_its_default():
    budget = {"task_budget_micros": 1}
    layers = Layers(remembered=budget, patched=budget, file=budget, activation=budget)
    assert layers.patch({"task_budget": None}).effective()["task_budget_micros"] == 5_000_000
