"""The gates test with the copied files, and reject a change that gives their secrets away."""

import pytest
from msgspec.structs import replace

from tests.gates.harness import GROWN
from wakeful.git.copied_files import CopiedFile, CopiedFiles
from wakeful_gates.checks import baselines
from wakeful_gates.checks.copied_secrets import check_copied_files
from wakeful_gates.checks.diff import ChangedFile, Diff
from wakeful_gates.checks.run_with_reports import RunPlan

COPIED = CopiedFiles((CopiedFile("api/.env", b"", False),), "1", {"tulip-garden": "DB_PASSWORD"})


def findings(path="shop.py", text=GROWN, message="Count prices"):
    file = ChangedFile(path, None, text, list(enumerate(text.splitlines(), 1)))
    return "\n".join(f.message for f in check_copied_files(COPIED, Diff("a", "b", [file]), message))


@pytest.mark.parametrize(
    "change",
    [
        {"path": "tests/test_shop.py", "text": "login('tulip-garden')"},
        {"path": "tulip-garden.txt"},
        {"message": "Log in with tulip-garden"},
        {"message": "Log in with [secret DB_PASSWORD]"},
    ],
)
def test_secret_is_named_and_not_quoted(change):
    assert "DB_PASSWORD" in findings(**change)
    assert "tulip" not in findings(**change)


def test_change_cannot_take_the_place_of_a_copied_file():
    assert findings("api/.env.example") == findings("api/app.py") == ""
    for path in ("api", "api/.env", "api/.env/inside"):
        assert "takes the place of api/.env" in findings(path)


async def test_cached_results_depend_on_the_copied_files(harness):
    context, plan = await harness.make_context(), RunPlan("test -e api/.env")
    with_file = replace(context, copied=COPIED)

    assert (await baselines.get_baseline(with_file, plan, harness.base)).status == 0
    assert (await baselines.get_baseline(with_file, plan, harness.base)).stored
    assert (await baselines.get_baseline(context, plan, harness.base)).status == 1
