"""Secrets are hidden in text before it is stored, and ordinary text is left as it is."""

from uuid import uuid4

import pytest

from wakeful.db.output_recorder import OutputRecorder
from wakeful.foundation.secrets import known_secrets, redacted, redacted_json
from wakeful.foundation.text import tail
from wakeful.sandbox.variables import inherited_variables

RANDOM = "q7Zx" * 9
TOKEN = f"ghp_{RANDOM}"


@pytest.fixture(autouse=True)
def _no_known_secrets():
    known_secrets.__init__()
    yield
    known_secrets.__init__()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("401 for {}.", TOKEN),
        ("\x1b[31m{}\x1b[0m", f"sk-ant-api03-{RANDOM}"),
        (r'"bad key\n{}"', f"sk-proj-{RANDOM}"),
        ("id {}", "AKIA" + "Q7ZX" * 4),
        ("jwt {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("Authorization: Bearer {}", RANDOM),
        ("Invalid API key: {}, sorry", RANDOM),
        ("GET /?access_token={}&page=2", RANDOM),
        ('{{"client_secret":"{}"}}', RANDOM),
        ("postgres://me:{}@db/shop", "tulip"),
    ],
)
def test_a_secret_is_recognised_by_its_format_or_its_label(text, secret):
    hidden = redacted(text.format(secret))

    assert hidden == text.format("[secret]") == redacted(hidden)


@pytest.mark.parametrize(
    "text",
    [
        "call(token=next_token_of_the_stream, password=None)",
        "task-12b-with-a-rather-long-name .sk-fading-circle-bounce",
        "SyntaxError: Unexpected token: '}' at 1a2b3c4d5e6f7a8b9c0d",
        "http://localhost:8321/a@b https://me:${PASSWORD}@db npm_config_registry",
    ],
)
def test_ordinary_text_is_left_as_it_is(text):
    assert redacted(text) == text


def test_secrets_that_are_given_with_env_are_hidden(monkeypatch):
    monkeypatch.setenv("LICENCE", RANDOM)
    inherited_variables(["LICENCE", "DB_PASSWORD=tulip tree", "MODE=staging"], confined=True)

    stored = redacted_json({"lines": (f"{RANDOM} tulip tree", "staging")})

    assert stored == {"lines": ["[secret LICENCE] [secret DB_PASSWORD]", "staging"]}


@pytest.mark.parametrize("before", ["", " " * (64 * 1024 - 20)], ids=["short", "long"])
@pytest.mark.parametrize("size", [1, 7, 30])
def test_a_token_that_is_printed_in_pieces_is_not_stored(before, size):
    recorder, printed = OutputRecorder(uuid4(), 1, 1, None), f"{TOKEN} token={RANDOM}!"

    recorder.write(before)
    for start in range(0, len(printed), size):
        recorder.write(printed[start : start + size])
    recorder.close()

    assert "".join(recorder._unnumbered) == f"{before}[secret] token=[secret]!"


def test_the_end_of_some_output_does_not_begin_with_the_rest_of_a_token():
    assert tail(f"key {TOKEN} was refused", 40) == "…was refused"
