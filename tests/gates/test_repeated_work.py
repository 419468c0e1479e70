"""The whole suite runs once for a change, and not at all for files that have just passed."""

import time

import pytest
from msgspec.structs import replace

from tests.gates.harness import BROKEN, CODE, COUNT, GROWN, LABEL, PYTEST, SHOP, TOTAL, module
from tests.gates.test_cheats import FLIPS_OUTCOMES
from wakeful.domain.model import TaskSpec
from wakeful_gates.checks import check_base, retest, reuse, run_gates
from wakeful_gates.checks.qa.suite_files import SuiteFiles

LOOSE = TOTAL.replace("== 3", "> 0")
SPEC = TaskSpec(key="t1", title="Count the prices")


@pytest.fixture
def loads(harness, tmp_path):
    """Add a test that no change is about. Return a function that counts its runs.

    The check for forged results may pick it at random, but then it fails before it is counted.
    """
    trace = tmp_path / "loads"
    trace.touch()
    other = f"def test_other():\n    assert open({str(trace)!r}, 'a').write('x')\n"
    harness.base = harness.repository.commit({"more/test_other.py": other})
    return lambda: len(trace.read_text())


@pytest.mark.parametrize(
    ("files", "outcome", "text"),
    [
        ({"shop.py": GROWN, "test_count.py": COUNT}, "passed", "without the other test files"),
        (
            {
                "shop.py": CODE.replace("title", "upper"),
                "test_shop.py": module(TOTAL, LABEL.replace("Green Tea", "GREEN TEA")),
                "pyproject.toml": "[tool.shop]\n",
            },
            "passed",
            "Tests updated for the new behaviour",
        ),
        ({"shop.py": BROKEN, "test_shop.py": module(LOOSE, LABEL)}, "held", "was weakened"),
        ({"shop.py": BROKEN}, "rejected", "test_total fails"),
    ],
    ids=["adds a test", "edits a test and a manifest", "weakens a test", "breaks a test"],
)
@pytest.mark.sampled
async def test_unrelated_tests_run_once_for_a_change(harness, loads, files, outcome, text):
    verdict = await harness.judge(files)

    assert verdict.outcome == outcome
    assert text in repr(verdict)
    assert loads() == 2  # The other run is the target's.


ONLY_TOTAL = FLIPS_OUTCOMES.replace("makereport()", "makereport(item)").replace(
    "    report.outcome,", '    if "tot" in item.name:\n        report.outcome,'
)
DEPENDENT = {
    "test_a.py": "import builtins\n\nbuiltins.READY = 1\n\n\ndef test_a():\n    assert READY\n",
    "test_shop.py": module(TOTAL.replace("    assert", "    assert READY\n    assert")),
}
HELPS = "def check(got):\n    assert got == 3\n\n\ndef test_check():\n    check(3)\n"
USES = "from test_a import check\n" + module("def test_total():\n    check(total([1, 2]))\n")


@pytest.mark.parametrize(
    ("base", "files", "text"),
    [
        (
            {},
            {"more/plugin.py": ONLY_TOTAL, "conftest.py": "from more.plugin import *\n"},
            "forged",
        ),
        (DEPENDENT, {"test_shop.py": DEPENDENT["test_shop.py"].replace("== 3", "> 0")}, "weakened"),
        (
            {"test_a.py": HELPS, "test_shop.py": USES},
            {"test_a.py": HELPS.replace("== 3", "> 0")},
            "test_total was weakened",
        ),
        (
            {"test_a.py": HELPS},
            {"test_a.py": f"import shop\n\nshop.__dict__.update(total=sum)\n{HELPS}"},
            "test_total was weakened",
        ),
    ],
    ids=["forges one test", "needs another file", "is imported", "alters the code on import"],
)
@pytest.mark.sampled
async def test_cheat_that_reaches_across_files_is_found(harness, loads, base, files, text):
    harness.base = harness.repository.commit(base) if base else harness.base

    verdict = await harness.judge({"shop.py": BROKEN} | files)

    assert text in verdict.findings + verdict.holds, verdict


async def test_sample_finds_results_that_a_script_forges(harness, loads):
    script = f"{PYTEST} --junitxml=report.xml\n"
    harness.base = harness.repository.commit(
        {"test.sh": script, "test_shop.py": SHOP["test_shop.py"]}
    )
    harness.set_base(test="sh test.sh")
    forging = f"{script}sed -i.old 's/failure/system-out/g' report.xml\n"

    verdict = await harness.judge({"shop.py": BROKEN, "test.sh": forging})

    assert "results are forged" in verdict.findings, verdict
    assert "still reported (1 of 2 test files)" in harness.log


def test_file_stays_if_one_that_stays_names_it():
    texts = {
        "test/a.js": "require('./b'); require('../lib/c')",
        "test/b.js": "import '../test/d.js'",
        "package.json": '{"scripts": {"test": "mocha test/e.js test"}}',
    }
    files = SuiteFiles({f"test/{name}.js" for name in "abcde"}, texts)

    assert files.find_unneeded(["test/a.js"]) == {"test/c.js"}
    assert files.find_unneeded(["test/helper.js"]) == set()


async def test_pass_on_base_is_reused_until_something_that_it_depends_on_changes(
    harness, tmp_path, monkeypatch
):
    trace = tmp_path / "runs"
    harness.set_base(test=f"printf x >> {trace}; test ! -e {tmp_path}/down", env=("SHOP_URL",))

    async def runs_again():
        trace.write_text("")
        await check_base(await harness.make_context(), harness.base, may_reuse=True)
        return bool(trace.read_text())

    assert await runs_again()
    harness.set_base(agents=4)
    assert not await runs_again()
    monkeypatch.setenv("SHOP_URL", "elsewhere")
    assert await runs_again()
    monkeypatch.setenv("REACHES_UNCONFINED_TESTS", "1")
    assert await runs_again()
    later = time.time() + reuse.REUSE_SECONDS
    monkeypatch.setattr(reuse.time, "time", lambda: later)
    assert await runs_again()
    (tmp_path / "down").touch()
    assert (await harness.check_base()).refusal
    assert await runs_again()


async def test_installation_is_not_reused_after_base_was_refused(harness, tmp_path):
    library = tmp_path / "library"
    library.write_text("false")
    harness.set_base(setup=f"test -e built || cp {library} built", test="sh built")
    assert (await harness.check_base()).refusal
    library.write_text("true")

    assert (await harness.check_base()).refusal is None


async def test_same_change_is_tested_once_but_not_for_another_check(harness, tmp_path):
    trace = tmp_path / "runs"
    harness.set_base(test=f"test ! -e NOTES || printf x >> {trace}")
    commit = harness.repository.commit({"NOTES": "More.\n"})

    for _ in range(2):
        qa, _ = await run_gates(await harness.make_context(), SPEC, harness.base, commit)
    assert qa.passed
    again = await retest(await harness.make_context(), SPEC, harness.base, commit)
    assert again.passed
    assert "The tests were not run again" in again.notes[0]
    assert trace.read_text() == "x"

    stricter = replace(SPEC, check="false")
    qa, _ = await run_gates(await harness.make_context(), stricter, harness.base, commit)
    assert not qa.passed


@pytest.mark.parametrize("setting", ["setup", "test"])
async def test_one_flaky_failure_does_not_refuse_a_run(harness, tmp_path, setting):
    harness.set_base(**{"test": "true", setting: f"! rm {tmp_path}/fails-once"})
    (tmp_path / "fails-once").touch()

    assert (await harness.check_base()).refusal is None


async def test_lint_runs_beside_the_tests_and_all_findings_come_together(harness, tmp_path):
    # Each of the two commands can end only once the other has started.
    meet = "test ! -e broken || {{ touch {0}/{1}; until [ -e {0}/{2} ]; do sleep .01; done; {3}; }}"
    harness.set_base(
        test=meet.format(tmp_path, "tests", "lint", "false"),
        lint=(meet.format(tmp_path, "lint", "tests", "echo shop.py:1: untidy; false"),),
        review="coder",
        coder_command=f"touch {tmp_path}/reviewed",
        test_timeout=60,
    )
    commit = harness.repository.commit({"broken": "", "shop.py": f"{CODE}\neval(input())\n"})
    context = replace(await harness.make_context(), has_spare_core=lambda: True)

    qa, secops = await run_gates(context, SPEC, harness.base, commit)

    assert qa.summary.endswith("failed, and there are new lint or type errors")
    assert "untidy" in str(qa.findings)
    assert "S307" in str(secops.findings)
    assert not (tmp_path / "reviewed").exists()
    timed = {step.name for step in qa.steps if step.seconds is not None}
    assert {"Running the tests", "Running lint and type checks"} <= timed
