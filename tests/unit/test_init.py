"""The settings file that `wakeful init` writes."""

import tomllib

import pytest

from wakeful_cli.commands.init import _settings_text


@pytest.mark.parametrize(
    ("coder", "flags", "review"),
    [
        ("claude", {}, "coder"),
        ("claude", {"review": "off"}, "off"),
        ("command", {}, None),
        (None, {}, None),
    ],
)
def test_the_reviewer_is_turned_on_for_a_known_program(coder, flags, review):
    assert tomllib.loads(_settings_text(flags, None, coder)).get("review") == review
