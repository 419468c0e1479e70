"""Tokens are found and hidden even among NULs, as in compiled files and UTF-16 text."""

import pytest

from tests.gates.harness import made_up_key
from wakeful.foundation.text import storable
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines
from wakeful_gates.checks.secrets import find_secrets, redact_secrets

KEY = made_up_key()


def wide(text, encoding="utf-16-le"):
    return text.encode(encoding).decode(errors="replace")


def scan(new, removed=""):
    """Return the secrets in a change that adds one file and removes another."""
    files = [
        ChangedFile("a.bin", removed, None, []),
        ChangedFile("b.bin", None, new, find_extra_lines(new, "")),
    ]
    return find_secrets(Diff("", "", files))


FORMS = {
    "between NULs": f"name\0{KEY}\0next\0",
    "UTF-16": wide(f"# Deploys.\r\n$token = '{KEY}'\r\n", "utf-16"),
    "big-endian, to the last byte": wide(KEY, "utf-16-be"),
    "UTF-32": wide(f"token {KEY}\n", "utf-32"),
    "between wide NULs": wide(f"name\0{KEY}\0next\0"),
    "wide after narrow": "name\0" + wide(f"{KEY}\0"),
    "wide after its length": "\0Q" + wide(f"{KEY}\0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_token_is_found_unless_it_only_moved(form):
    text = FORMS[form]

    assert [secret.value for secret in scan(text)] == [KEY]
    assert not scan(text, removed=text)
    assert not scan(text, removed=KEY)
    assert not scan(KEY, removed=text)


@pytest.mark.parametrize("printed", [str, storable, repr])
@pytest.mark.parametrize("part", [KEY, KEY[:20]], ids=["whole", "shortened"])
def test_a_wide_token_is_hidden(printed, part):
    assert "token = [secret];" in redact_secrets(printed(wide(f"token = {part};")), scan(KEY))


def test_text_without_a_secret_is_left_as_it_is():
    assert redact_secrets(r"'\x00' != 'a'", scan(KEY)) == r"'\x00' != 'a'"
