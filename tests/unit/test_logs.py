"""Every line of a service's log is JSON, and no line contains a secret."""

import json
import subprocess
import sys

import pytest

from wakeful.runtime.telemetry.redaction import Redactor


@pytest.mark.parametrize(
    ("text", "logged"),
    [
        ("to postgresql://me:hunter2@db:5432/shop.", "to postgresql://db:5432/***."),
        ("nats://me:hun@ter2@one:4222", "nats://one:4222"),
        ("nats://me:hunter2@one,nats://me:hunter2@two", "nats://***"),
        ("postgres://me:hunter2/x@db", "postgres://***"),
        ("'https://hooks.example.com/T0/hunter2' failed", "'https://hooks.example.com/***' failed"),
        ("https://example.com?key=hunter2", "https://example.com/***"),
        ("(tgram://hunter2/42)", "(tgram://***)"),
        ("{'Authorization': 'Basic hunter2'}", "{'Authorization': 'Basic ***'}"),
        ("Illegal header value b'Bearer hunter2'", "Illegal header value b'Bearer ***'"),
        ("SHOP_API_KEY=hunter2 make", "SHOP_API_KEY=*** make"),
        ('{"password": "hunter2"}', '{"password": "***"}'),
        (f"bad key sk-{'a1' * 12}", "bad key ***"),
        (f"wakeful_engine was sent wakeful_{'x' * 43}", "wakeful_engine was sent ***"),
        ("the key of task-with-a-rather-long-name", "the key of task-with-a-rather-long-name"),
        ("http://127.0.0.1:8321 refused the token", "http://127.0.0.1:8321 refused the token"),
    ],
)
def test_text_that_looks_like_a_secret_is_hidden(text, logged):
    assert Redactor()(text) == logged


def test_secret_variables_are_hidden_wherever_their_values_appear():
    redact = Redactor()
    redact.add_secrets(
        {"WAKEFUL_FORGE_TOKEN": "first-one\n", "HOME": "/home/me", "MAX_TOKENS": "4"}
    )
    redact.add_secrets(
        {"WAKEFUL_FORGE_TOKEN": "second-one", "URL": "postgres://me:pass%20word@db/x"}
    )
    assert redact("first-one second-one pass word /home/me 4") == "*** *** *** /home/me 4"


def test_libraries_warnings_and_crashes_are_logged_as_json_without_secrets():
    program = """if True:
        import asyncio, logging, os, threading, warnings, structlog
        from wakeful.runtime.telemetry import logs

        def fail():
            raise ValueError(os.environ["OPENAI_API_KEY"])

        async def main():
            structlog.contextvars.bind_contextvars(project="shop", task="cache")
            asyncio.get_running_loop().call_soon(fail)
            await asyncio.sleep(0)

        logs.configure("engine", on_error=lambda: print("counted"))
        asyncio.run(main())
        logging.getLogger("nats.aio.client").error("lost %s", "nats://me:hunter2@one")
        logging.getLogger("uvicorn.error").warning("two\\nlines \\x1b[2J")
        logging.getLogger("apprise").error("hunter2 is no valid bot")
        warnings.warn("old")
        (thread := threading.Thread(target=fail)).start()
        thread.join()
        fail()
    """
    variables = {"OPENAI_API_KEY": "hunter2"}
    process = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True)
    lines = [json.loads(line) for line in process.stderr.splitlines()]
    assert [(line.get("logger"), line["level"]) for line in lines] == [
        ("asyncio", "error"),
        ("nats.aio.client", "error"),
        ("uvicorn.error", "warning"),
        ("py.warnings", "warning"),
        (None, "error"),
        (None, "critical"),
    ]
    assert {line["service"] for line in lines} == {"engine"}
    assert lines[-1]["exception"].endswith("ValueError: ***")
    assert b"hunter2" not in process.stderr
    assert process.stdout.count(b"counted") == 4
