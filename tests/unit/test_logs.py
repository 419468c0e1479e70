"""Every line of a service's log is JSON, and no line contains a secret."""

import json
import subprocess
import sys

import pytest

from wakeful.foundation.secrets import KnownSecrets
from wakeful.runtime.telemetry.logs import redact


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
        ("{'Authorization': 'Basic hunter2'}", "{'Authorization': 'Basic [secret]'}"),
        ("Illegal header value b'Bearer hunter2'", "Illegal header value b'Bearer [secret]'"),
        ("SHOP_API_KEY=hunter2 make", "SHOP_API_KEY=[secret] make"),
        ('{"password": "hunter2"}', '{"password": "[secret]"}'),
        (f"bad key sk-{'a1' * 12}", "bad key [secret]"),
        (f"wakeful_engine was sent wakeful_{'x' * 43}", "wakeful_engine was sent [secret]"),
        ("the key of task-with-a-rather-long-name", "the key of task-with-a-rather-long-name"),
        ("http://127.0.0.1:8321 refused the token", "http://127.0.0.1:8321 refused the token"),
    ],
)
def test_text_that_looks_like_a_secret_is_hidden(text, logged):
    assert redact(text) == logged


def test_secret_variables_are_hidden_wherever_their_values_appear():
    secrets = KnownSecrets()
    secrets.add_variables({"A_TOKEN": "first-one\n", "PWD": "/my work", "MAX_TOKENS": "4"})
    secrets.add_variables({"A_TOKEN": "second-one", "URL": "postgres://me:pass%20word@db/x"})
    secrets.add_variables({"DB": "postgres://me:wakeful@db/x", "COMMIT": "1a2b3c" * 6})
    ordinary = f"/my work 4 wakeful {'1a2b3c' * 6}"
    assert secrets.hide(f"first-one second-one pass word {ordinary}") == (
        f"[secret A_TOKEN] [secret A_TOKEN] [secret URL] {ordinary}"
    )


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
    assert lines[-1]["exception"].endswith("ValueError: [secret OPENAI_API_KEY]")
    assert b"hunter2" not in process.stderr
    assert process.stdout.count(b"counted") == 4
