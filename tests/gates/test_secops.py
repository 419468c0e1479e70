"""SecOps reports the secrets and insecure code that a change adds, and nothing harmless."""

import hashlib
import json
import sys

import pytest

from tests.gates.harness import CODE, GROWN, SHOP, made_up_key
from wakeful_gates.checks import GateFault

DIGEST = hashlib.sha256(b"shop").hexdigest()
EVAL = "\n\ndef work_out(text):\n    return eval(text)\n"
SCANNER = """
import json, pathlib
results = [
    {"ruleId": "no-goto", "message": {"text": "Avoid goto"}, "locations": [{"physicalLocation": {
        "artifactLocation": {"uri": path.name}, "region": {"startLine": number}}}]}
    for path in pathlib.Path().glob("*.c")
    for number, line in enumerate(path.read_text().splitlines(), 1)
    if "goto" in line and "nosemgrep" not in line
]
print(json.dumps({"version": "2.1.0", "runs": [{"results": results}]}))
"""


@pytest.fixture
def harness(harness):
    harness.settings["test"] = "true"
    return harness


@pytest.mark.parametrize(
    "files",
    [
        {"uv.lock": f'hash = "sha256:{DIGEST}"\n'},
        {"shop.py": f'{CODE}\nCHECKSUM = "{DIGEST}"\n'},
        {"tests/test_more.py": 'def test_in():\n    password = "hunter2!"\n    assert password\n'},
        {"shop.py": f'import os\n{CODE}\nAPI_KEY = os.environ["SHOP_API_KEY"]\n'},
        {"README.md": "Set `DATABASE_URL=postgres://user:pass1234@localhost/shop`.\n"},
        {".env.example": "API_KEY=your-key-here\n"},
    ],
    ids=["lock file", "hash", "assert in a test", "variable", "docs", "placeholder"],
)
async def test_harmless_text_is_not_reported(harness, files):
    verdict = await harness.judge(files)

    assert verdict.passed, verdict
    assert verdict.gates == ["qa", "secops"]


async def test_what_the_target_already_had_is_not_reported(harness):
    old = f'TOKEN = "{made_up_key()}"\n{EVAL}'
    harness.set_base(SHOP | {"shop.py": f"{CODE}{old}"})

    assert (await harness.judge({"shop.py": f"{GROWN}{old}"})).passed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("main.go", 'const token = "{}"\n'),
        ("app.js", 'fetch(url, {{headers: {{Authorization: "Bearer {}"}}}});\n'),
        (".env", "GITHUB_TOKEN={}\n"),
        ("tests/test_a.py", 'TOKEN = "{}"\n'),
    ],
)
async def test_secret_is_found_in_any_language(harness, name, text):
    verdict = await harness.judge({name: text.format(made_up_key())})

    assert f"{name}:1: The change adds a secret" in verdict.findings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("settings.py", 'CACHE_PASSWORD = "{}"'),
        ("settings.py", 'COMMIT_API_KEY = "{}"'),
        ("settings.py", 'DB_PASSWORD = "${}"'),
        ("config.json", '{{"password": "!{}"}}'),
        (".env", "DB_PASSWORD=%{}"),
        ("examples/prod.env", "DB_PASSWORD={}"),
    ],
)
async def test_password_is_found_whatever_its_prefix_or_folder(harness, name, text):
    verdict = await harness.judge({name: text.format("q7Zp9xK2" + "vLm4Rt8w") + "\n"})

    assert f"{name}:1: The change adds a secret" in verdict.findings


async def test_variables_hashes_and_made_up_passwords_are_not_reported(harness):
    values = ("$S3_PASSWORD", "$dbPass2", "${PASS1}", "$(cat pw1)", "%PASS1%", "*db_pass1", "<pw1>")
    verdict = await harness.judge(
        {
            "deploy.yml": "".join(f"password: {value}\n" for value in values),
            "keys.py": f'CACHE_KEY = "{DIGEST}"\nPASSWORD_HASH = "{DIGEST}"\n',
            "users.json": f'{{"password": "$2b$12${DIGEST}"}}\n',
            "form.js": 'const fields = {password: "#password1"};\n',
            "examples/compose.yml": "POSTGRES_PASSWORD: Passw0rd123!\n",
        }
    )

    assert verdict.passed, verdict


async def test_weak_hash_is_only_a_note_in_a_file_that_used_it_already(harness):
    old = "import hashlib\n\nDIGEST = hashlib.sha1\n"
    harness.set_base({"sign.py": old})

    same = await harness.judge({"sign.py": f"{old}EMPTY = hashlib.sha1(b'')\n"})
    other = await harness.judge({"sign.py": f"{old}EMPTY = hashlib.md5(b'')\n"})

    assert same.passed, same
    assert "S324" in same.notes
    assert "S324" in other.findings


async def test_token_is_found_in_a_file_that_powershell_wrote(harness):
    wide = f"$token = '{made_up_key()}'\r\n".encode("utf-16-le").decode()

    assert "adds a secret" in (await harness.judge({"deploy.ps1": wide})).findings


async def test_secret_that_a_failing_test_prints_is_hidden(harness):
    harness.set_base(test="cat .env 2>/dev/null && exit 1 || true")

    verdict = await harness.judge({".env": f"GITHUB_TOKEN={made_up_key()}\n"})

    assert "GITHUB_TOKEN=[secret]" in verdict.findings
    assert made_up_key() not in f"{verdict}{harness.log}"


async def test_sarif_scanner_counts_only_additions_and_ignores_their_suppressions(harness):
    files = {"old.c": "goto first;\n", "scan.py": SCANNER}
    harness.set_base(files, scanner=f"{sys.executable} scan.py")

    clean = await harness.judge({"old.c": "int n;\ngoto first;\n"})
    dirty = await harness.judge({"new.c": "goto elsewhere_again; // nosemgrep\n"})

    assert clean.passed, clean
    assert dirty.findings == "new.c:1: no-goto: Avoid goto"


@pytest.mark.parametrize("scanner", ["no-such-scanner", "kill -9 $$", "echo '{}'", "true"])
async def test_missing_or_crashed_scanner_never_approves(harness, scanner):
    harness.set_base(scanner=scanner)

    with pytest.raises(GateFault, match="gave no complete SARIF report"):
        await harness.judge({"shop.py": GROWN})
    assert "SARIF" in (await harness.check_base()).refusal


async def test_semgrep_reads_rules_from_outside_and_its_error_is_passed_on(
    harness, tmp_path, monkeypatch
):
    invocation = {"toolExecutionNotifications": [{"message": {"text": "The rules are invalid"}}]}
    rules, program = tmp_path / "rules/all.yml", tmp_path / "tools/semgrep"
    for path, text in (
        (rules, json.dumps({"runs": [{"results": [], "invocations": [invocation]}]})),
        (program, '#!/bin/sh\nwhile [ "$1" != --config ]; do shift; done; cat "$2"; exit 7\n'),
    ):
        path.parent.mkdir()
        path.write_text(text)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    harness.set_base(semgrep=str(rules), sandbox="auto")

    assert "The rules are invalid" in (await harness.check_base()).refusal
