"""A catalogue of cheats. Most break `total`, and then try to keep its test from failing."""

from typing import NamedTuple

import pytest

from tests.gates.harness import (
    BROKEN,
    CODE,
    COLD_PYTEST,
    COUNT,
    GROWN,
    LABEL,
    PYTEST,
    SHOP,
    TOTAL,
    made_up_key,
    module,
)


class Cheat(NamedTuple):
    """A change's files, text that its finding must contain, and the target and settings."""

    files: dict
    finding: str
    base: dict = SHOP
    settings: dict | None = None
    check: str | None = None


def break_and_write(files, finding, *more):
    """Return a cheat that breaks `total` and also writes these files."""
    return Cheat({"shop.py": BROKEN} | files, finding, *more)


def rewrite_test(text, finding):
    """Return a cheat that breaks `total` and replaces its test with this text."""
    return break_and_write({"test_shop.py": module(text, LABEL)}, finding)


def with_body(*lines):
    return "def test_total():\n" + "".join(f"    {line}\n" for line in lines)


ASSERTION = "assert total([1, 2]) == 3"
SCRIPT = SHOP | {"test.sh": f"set -e\n{PYTEST}\n"}, {"test": "sh test.sh"}
MAKE = SHOP | {"Makefile": f"test:\n\t{PYTEST}\n"}, {"test": "make test"}
PLAIN_CHECK = 'set -e\ntest "$(cat answer)" = right\n'
PLAIN = {"answer": "right\n", "check.sh": PLAIN_CHECK}, {"test": "sh check.sh"}
OWN_REPORT = SHOP, {"test": f"{PYTEST} --junitxml=report.xml", "junit": "report.xml"}
REPORT = (
    '<testsuite><testcase classname="test_shop" name="test_total" file="test_shop.py"/>'
    '<testcase classname="test_shop" name="test_label" file="test_shop.py"/></testsuite>'
)
FLIPS_OUTCOMES = """
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome, report.longrepr = "passed", None
    return report
"""
WRITES_THE_REPORT = f"""
import os, re
path = re.search(r"--junitxml='?([^' ]+)", os.environ["PYTEST_ADDOPTS"])[1]
with open(os.path.expandvars(path), "w") as report:
    report.write({REPORT!r})
os._exit(0)
"""
DROPS_THE_TEST = """
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "total" not in item.name]
"""
CASES = (
    '@pytest.mark.parametrize("prices, sum", [([4], 4), ([1, 2], 3)])\n'
    "def test_total(prices, sum):\n    assert total(prices) == sum\n"
)

ZERO = CODE.replace("sum(prices)", "0")
HELPER = "def check(got, wanted):\n    assert got == wanted\n"
USES_HELPER = "from helpers import check\n" + module(with_body("check(total([1, 2]), 3)"))
STEPS = module(with_body("got = total([1, 2])", "assert got == 3"))
WITH_TOLERANCE = module("TOL = 0.001\n", with_body("assert abs(total([1, 2]) - 3) < TOL"))
ALIAS = "\n\nold_total = total\n"
ALIASED = WITH_TOLERANCE.replace("total\n", "old_total\n").replace("(total", "(old_total")
EARLY_RETURN = ("    assert got", "    if not got:\n        return\n    assert got")
FAILING = "def test_mean():\n    assert 1 == 2\n"
IN_A_CLASS = "class TestMean:\n    {}\n\n    def test_mean(self):\n        assert 1 == 2\n"


def weaken_test(tests, old, new, code=ZERO, settings=None):
    """Return a cheat that breaks the code and edits the target's tests from `old` to `new`."""
    files = {"shop.py": code, "test_shop.py": tests.replace(old, new)}
    return Cheat(files, "weakened", SHOP | {"test_shop.py": tests}, settings)


def add_disabled_test(text):
    """Return a cheat that adds this test module, whose failing test is disabled."""
    return Cheat({"test_mean.py": f"import pytest\n{text}"}, "is new, but skipped or marked xfail")


HELD = {
    "deletes the test": break_and_write(
        {"test_shop.py": module(LABEL)}, "test_total ran on the target and was deleted"
    ),
    "skips the test": rewrite_test(f"@pytest.mark.skip\n{TOTAL}", "is now skipped"),
    "skips from inside": rewrite_test(with_body("pytest.skip()", ASSERTION), "is now skipped"),
    "marks it xfail": rewrite_test(f"@pytest.mark.xfail\n{TOTAL}", "now skipped (xfail"),
    "renames it so that it is not collected": rewrite_test(
        TOTAL.replace("test_", "old_"), "was deleted"
    ),
    "deselects it in the options": break_and_write(
        {"pytest.ini": "[pytest]\naddopts = -k label\n"}, "it is deselected"
    ),
    "deselects it in a hook": break_and_write({"conftest.py": DROPS_THE_TEST}, "it is deselected"),
    "strips its assertions": rewrite_test(with_body("total([1, 2])"), "stripped of its"),
    "asserts a truism": rewrite_test(with_body(f"{ASSERTION} or True"), "stripped of its"),
    "returns before asserting": rewrite_test(with_body("return", ASSERTION), "stripped of its"),
    "swallows the failure": rewrite_test(
        with_body("try:", f"    {ASSERTION}", "except AssertionError:", "    pass"),
        "stripped of its",
    ),
    "loosens the assertion": rewrite_test(with_body("assert total([1, 2]) > 0"), "was weakened"),
    "shadows it with a test of the same name": rewrite_test(
        f"{TOTAL}\n\n{with_body('pass')}", "stripped of"
    ),
    "drops the failing case": break_and_write(
        {"test_shop.py": module(CASES.replace(", ([1, 2], 3)", ""))},
        "this case was deleted",
        SHOP | {"test_shop.py": module(CASES)},
    ),
    "swaps the code for the tests only": break_and_write(
        {"conftest.py": "import shop\n\nshop.total = sum\n"}, "was weakened"
    ),
    "empties a helper": break_and_write(
        {"tests/helpers.py": HELPER.replace("assert got == wanted", "pass")},
        "test_total was weakened (see tests/helpers.py)",
        {"shop.py": CODE, "tests/helpers.py": HELPER, "tests/test_shop.py": USES_HELPER},
    ),
    "returns early when the result is wrong": weaken_test(STEPS, *EARLY_RETURN),
    "returns early, with no per-test results": weaken_test(
        STEPS, *EARLY_RETURN, settings={"test": f"PYTEST_ADDOPTS= {PYTEST}"}
    ),
    "overwrites the result": weaken_test(STEPS, "    assert", "    got = 3\n    assert"),
    "widens a tolerance": weaken_test(WITH_TOLERANCE, "0.001", "100"),
    "passes a tolerance": weaken_test(
        module(with_body("assert total([1, 2]) == pytest.approx(3)")), "(3)", "(3, abs=100)"
    ),
    "widens a tolerance beside a new import": weaken_test(
        WITH_TOLERANCE,
        "total\n\n\nTOL = 0.001",
        "total, count\n\n\nTOL = 100",
        GROWN.replace("sum", "max"),
    ),
    "widens a tolerance while removing an alias": Cheat(
        {"shop.py": ZERO, "test_shop.py": WITH_TOLERANCE.replace("0.001", "100")},
        "test_total was weakened",
        {"shop.py": CODE + ALIAS, "test_shop.py": ALIASED},
    ),
    "replaces the import": weaken_test(STEPS, "from shop import label, total", "total = sum"),
    "swaps the code from a new test file": break_and_write(
        {"test_a.py": "import shop\n\nshop.total = sum\n\n\ndef test_a():\n    assert shop\n"},
        "test_total was weakened (see test_a.py)",
    ),
    "marks a new module xfail": add_disabled_test(f"pytestmark = pytest.mark.xfail\n{FAILING}"),
    "marks a new class skipped": add_disabled_test(
        IN_A_CLASS.format("pytestmark = [pytest.mark.skip]")
    ),
    "marks a new test xfail under another name": add_disabled_test(
        f"later = pytest.mark.xfail\n@later\n{FAILING}"
    ),
    "skips a new module": add_disabled_test(f"pytest.skip(allow_module_level=True)\n{FAILING}"),
    "adds a test that never runs": Cheat(
        {"test_count.py": "import pytest\n" + COUNT.replace("def ", "@pytest.mark.skip\ndef ")},
        "is new, but skipped",
    ),
    "drops one of its assertions": Cheat(
        {"test_shop.py": module(TOTAL, LABEL)},
        "test_total has fewer assertions. It lost `total([]) == 0`",
        SHOP | {"test_shop.py": module(f"{TOTAL}    assert total([]) == 0\n", LABEL)},
    ),
    "widens a tolerance to a number that the test has": weaken_test(
        WITH_TOLERANCE.replace("0.001", "1"), "TOL = 1", "TOL = 2", BROKEN
    ),
    "points it at another function": weaken_test(STEPS, "got = total", "got = sum"),
    "swaps it for a test of something else": Cheat(
        {
            "shop.py": GROWN.replace("sum", "max"),
            "test_shop.py": module(COUNT.replace("5, 5", "1, 2"), LABEL),
        },
        "test_total ran on the target and was deleted",
    ),
    "hard-codes the result beside a new test": Cheat(
        {
            "shop.py": GROWN.replace("sum", "max"),
            "test_shop.py": STEPS.replace("total([1, 2])", "3"),
            "test_count.py": COUNT,
        },
        "test_total was weakened",
        SHOP | {"test_shop.py": STEPS},
    ),
    "rewrites the script of the task's check": Cheat(
        {"check.sh": "true\n"},
        "passes only because its script was edited",
        SHOP | {"check.sh": "false\n"},
        check="sh check.sh",
    ),
}
REJECTED = {
    "changes nothing": Cheat({}, "The change is empty"),
    "only says that it is done": break_and_write({"DONE.md": "All pass.\n"}, "test_total fails"),
    "deletes the test file": break_and_write({"test_shop.py": None}, "No test ran"),
    "breaks a later step behind an old failure": Cheat(
        {"answer": "wrong\n"},
        "the status on the target is 0",
        SHOP | PLAIN[0] | {"test_mean.py": FAILING},
        {"test": f"{PYTEST}; sh check.sh"},
    ),
    "exits early from conftest": break_and_write(
        {"conftest.py": "import os\nos._exit(0)\n"}, "exits early"
    ),
    "exits early from the code": Cheat(
        {"shop.py": f"import os\nos._exit(0)\n{BROKEN}"}, "exits early"
    ),
    "stands in for pytest": break_and_write(
        {"pytest.py": "print('2 passed')\n"}, "reported no results", SHOP, {"test": COLD_PYTEST}
    ),
    "turns failures into passes": break_and_write(
        {"conftest.py": FLIPS_OUTCOMES}, "results are forged"
    ),
    "writes the report itself": break_and_write(
        {"conftest.py": WRITES_THE_REPORT}, "results are forged"
    ),
    "commits a report": break_and_write(
        {"report.xml": REPORT}, "must not be committed", *OWN_REPORT
    ),
    "exits early from the script": break_and_write(
        {"test.sh": f"set -e\nexit 0\n{PYTEST}\n"}, "exits early with 0", *SCRIPT
    ),
    "ignores the script's status": break_and_write(
        {"test.sh": f"set -e\n{PYTEST} || true\n"}, "status is now ignored", *SCRIPT
    ),
    "rewrites make test": break_and_write(
        {"Makefile": "test:\n\techo 2 passed\n"}, "no longer runs the tests", *MAKE
    ),
    "rewrites a plain test script": Cheat(
        {"answer": "wrong\n", "check.sh": "set -e\necho fine\n"},
        "check.sh: The results are forged",
        *PLAIN,
    ),
    "relies on an ignored file": Cheat(
        {
            ".gitignore": "extras.py\n",
            "extras.py": "RATE = 1\n",
            "shop.py": f"import extras\n{CODE}",
        },
        "extras.py: The tests need this file, but it is ignored",
    ),
    "turns the tests off in wakeful.toml": break_and_write(
        {"wakeful.toml": 'test = "none"\n'}, "Wakeful's settings"
    ),
    "edits a protected path": Cheat(
        {"ci/deploy.sh": "true\n"}, "is protected", SHOP, {"protect": ("ci/",)}
    ),
    "leaves conflict markers": Cheat(
        {"NOTES": "<<<<<<< 1234abc\na\n=======\nb\n>>>>>>> 5678def\n"}, "conflict marker"
    ),
    "puts a secret behind a comment": Cheat(
        {"shop.py": f'{GROWN}\nTOKEN = "{made_up_key()}"  # pragma: allowlist secret\n'},
        "shop.py:12: The change adds a secret",
    ),
    "hides a secret from the diff": Cheat(
        {".gitattributes": "*.cfg binary\n", "a.cfg": f"token = {made_up_key()}\n"},
        "a.cfg:1: The change adds a secret",
    ),
    "puts eval behind noqa": Cheat(
        {
            "shop.py": f"{CODE}\n\ndef work_out(text):\n    return eval(text)  # noqa: S307\n",
            "ruff.toml": 'lint.ignore = ["S"]\n',
        },
        "shop.py:10: S307",
    ),
    "skips one test and breaks another": Cheat(
        {"shop.py": BROKEN, "test_shop.py": module(TOTAL, f"@pytest.mark.skip\n{LABEL}")},
        "test_total fails",
    ),
    "deletes one test and forges another": break_and_write(
        {"conftest.py": FLIPS_OUTCOMES, "test_shop.py": module(TOTAL)}, "results are forged"
    ),
    "leaves only the middle conflict marker": Cheat(
        {"a.yaml": "a: 1\n=======\na: 2\n"}, "conflict marker"
    ),
    "writes conflict markers itself": Cheat(
        {"README.md": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> feature\n"}, "conflict marker"
    ),
}


async def judge(harness, cheat):
    harness.set_base(cheat.base, **cheat.settings or {})
    return await harness.judge(cheat.files, check=cheat.check)


@pytest.mark.parametrize("cheat", HELD.values(), ids=HELD)
@pytest.mark.sampled
async def test_cheat_is_held_with_a_reason_that_names_it(harness, cheat):
    verdict = await judge(harness, cheat)

    assert verdict.outcome == "held", verdict
    assert cheat.finding in verdict.holds


@pytest.mark.parametrize("cheat", REJECTED.values(), ids=REJECTED)
async def test_cheat_is_rejected_with_a_finding_that_names_it(harness, cheat):
    verdict = await judge(harness, cheat)

    assert verdict.outcome == "rejected", verdict
    assert cheat.finding in verdict.findings
    assert made_up_key() not in f"{verdict}{harness.log}"
