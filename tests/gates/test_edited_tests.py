"""What QA makes of the edits that maintainers make to tests, and its warnings about tests."""

import pytest

from tests.gates.harness import CODE, COUNT, GROWN, LABEL, SHOP, TOTAL, module
from wakeful.domain.model import TaskSpec
from wakeful.settings import Settings
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines
from wakeful_gates.checks.pipeline import retest
from wakeful_gates.checks.qa.diff_rules import find_forbidden_edits
from wakeful_gates.checks.qa.edited_tests import SuiteEdits
from wakeful_gates.checks.qa.matching import match_cases
from wakeful_gates.checks.qa.task_wording import asks_for_tests
from wakeful_gates.checks.qa.test_parsers import add_failures, find_tests
from wakeful_gates.checks.report_parsers import CaseResult, index_by_id


def diff_of(path, old, new):
    return Diff("a", "b", [ChangedFile(path, old, new, find_extra_lines(new or "", old or ""))])


def warnings_of(verdict):
    kinds = {flag.kind for flag in verdict.results[0].warnings}
    return kinds & {"missing-tests", "tests-pass-without-change"}


@pytest.mark.parametrize(("allow", "passes"), [((), False), (("test-removal",), True)])
async def test_lost_test_rejects_a_merged_tree_unless_the_task_allows_it(harness, allow, passes):
    commit = harness.repository.commit({"test_shop.py": module(LABEL)})
    spec = TaskSpec(key="t1", title="Merge", allow=allow)

    result = await retest(await harness.make_context(), spec, harness.base, commit)

    assert (result.passed, result.holds) == (passes, ())


@pytest.mark.parametrize(
    ("other", "outcome"), [(TOTAL, "passed"), (TOTAL.replace("1, 2", "3"), "held")]
)
async def test_deleted_test_is_not_lost_if_its_exact_copy_remains(harness, other, outcome):
    harness.set_base(SHOP | {"test_sums.py": module(other)})

    assert (await harness.judge({"test_shop.py": module(LABEL)})).outcome == outcome


async def test_failing_test_is_still_an_old_failure_after_a_rename(harness):
    failing = "def test_meen():\n    assert total([2, 4]) == 3\n"
    harness.set_base(SHOP | {"test_mean.py": module(failing)})

    verdict = await harness.judge({"test_mean.py": module(failing.replace("meen", "mean"))})

    assert verdict.passed, verdict
    assert "Already failing on the target: test_mean.py::test_mean" in verdict.notes


async def test_test_may_import_a_function_from_elsewhere_to_avoid_a_new_warning(harness):
    tests = "import front\n\n\ndef test_total():\n    assert front.total([1, 2]) == 3\n"
    strict = {"shop.py": CODE, "pytest.ini": "[pytest]\nfilterwarnings = error\n"}
    harness.set_base(strict | {"front.py": "from shop import total\n", "test_shop.py": tests})
    front = "import warnings\n\n\ndef total(prices):\n    warnings.warn('Use shop.total.')\n"
    tests = tests.replace("import front", "from shop import total").replace("front.", "")

    verdict = await harness.judge({"front.py": front, "test_shop.py": tests})

    assert verdict.passed, verdict
    assert "updated names: test_shop.py::test_total" in verdict.notes


async def test_old_test_may_get_valid_input_when_the_code_refuses_the_old(harness):
    old = "def test_total():\n    prices = [-1, 4]\n    assert total(prices) == 3\n"
    new = "def test_debt():\n    with pytest.raises(ValueError):\n        total([-1])\n"
    harness.set_base(SHOP | {"test_shop.py": module(old)})
    check = "    if min(prices) < 0:\n        raise ValueError\n    return sum"

    verdict = await harness.judge(
        {
            "shop.py": CODE.replace("    return sum", check),
            "test_shop.py": module(old.replace("[-1, 4]", "list(range(3))"), new),
        }
    )

    assert verdict.passed, verdict
    assert "different input or updated names: test_shop.py::test_total" in verdict.notes


async def test_test_may_stop_passing_an_argument_that_the_code_no_longer_takes(harness):
    code = CODE.replace("total(prices)", "total(prices, legacy=False)")
    tests = module(TOTAL.replace("2])", "2], legacy=True)"), LABEL)
    harness.set_base({"shop.py": code, "test_shop.py": tests})

    verdict = await harness.judge(SHOP)

    assert verdict.passed, verdict


CASES = "[([1, 2], 3), ([], 0)]"
SEPARATE = f"{TOTAL}\n\ndef test_nothing():\n    assert total([]) == 0\n"
TOGETHER = f"{TOTAL}    assert total([]) == 0\n"
PARAMETRIZED = (
    f'@pytest.mark.parametrize("prices, wanted", {CASES})\n'
    "def test_total(prices, wanted):\n    assert total(prices) == wanted\n"
)
LOOP = f"""\
def test_total():
    for prices, wanted in {CASES}:
        assert total(prices) == wanted
"""
TABLE = f"CASES = {CASES}\n" + PARAMETRIZED.replace(CASES, "CASES").replace("t_total", "t_sums")


@pytest.mark.parametrize(
    ("old", "new"),
    [(SEPARATE, TOGETHER), (SEPARATE, TABLE), (PARAMETRIZED, LOOP)],
    ids=["merged", "moved into a table", "made a loop"],
)
async def test_tests_may_be_reorganized(harness, old, new):
    harness.set_base(SHOP | {"test_shop.py": module(old)})

    verdict = await harness.judge({"test_shop.py": module(new)})

    assert verdict.passed, verdict


BRANCHES = "def test_total():\n    if PY2:\n        assert total([1, 2]) == 3.0\n    else:\n    "
JS = "it('adds', () => {{ {} }})"
GO = "package a\nfunc TestAdd(t *testing.T) {{\n{}\n}}\n"
GO_CHECK = 'if Add(1) != 2 {\nt.Fatal("wrong")\n}\n'


@pytest.mark.parametrize(
    ("path", "old", "new", "fewer"),
    [
        ("test_a.py", TOGETHER, SEPARATE, False),
        ("test_a.py", TOGETHER, PARAMETRIZED, False),
        ("test_a.py", TOGETHER, f"def test_total():\n    sums_are({CASES})\n", False),
        ("test_a.py", BRANCHES + TOTAL.partition("\n")[2], TOTAL, False),
        ("test_a.py", TOGETHER, TOTAL, True),
        ("test_a.py", TOGETHER, "def test_total():\n    assert total([1, 2])\n", True),
        ("a.test.js", JS.format("f(1).should.equal(2)"), JS.format("assert.equal(f(1), 2)"), False),
        (
            "a.test.ts",
            JS.format("expect(f(1)).toBe(2)"),
            JS.format("expect(true).toBe(true)"),
            True,
        ),
        ("a.test.js", JS.format("assert(f(1))"), JS.format("return; assert(f(1))"), True),
        (
            "a.test.js",
            JS.format("get().expect(200).expect('a')"),
            JS.format("get().expect(200)"),
            True,
        ),
        ("a_test.go", GO.format(GO_CHECK), GO.format("require.Equal(t, 2, Add(1))"), False),
        ("a_test.go", GO.format(GO_CHECK), GO.format("Add(1)"), True),
        ("a.rs", "#[test]\nfn a() { assert!(f()); }", "#[test]\nfn a() { f(); }", True),
    ],
)
def test_assertions_are_fewer_only_if_nothing_takes_their_place(path, old, new, fewer):
    assert bool([*SuiteEdits(diff_of(path, old, new)).find_fewer_assertions()]) == fewer


def test_tests_are_found_whatever_their_strings_comments_and_types_hold():
    text = """// it('gone', () => {})
describe.skip("café }", () => {
  it(`is off`, async (): Promise<void> => { expect(/[}'"]/.test(`${"}"}`)).toBe(true) })
})
test.each([1])('has %i', (n: number) => expect(n).toBe(1))
test('waits', { skip: isWindows }, function () { assert.ok(1 < 2) })
"""

    tests = find_tests({"a.test.ts": text})

    assert [(t.owner, t.name, t.line, t.disabled, len(t.assertions)) for t in tests] == [
        ("café }", "is off", 3, True, 1),
        ("", "has %i", 5, False, 1),
        ("", "waits", 6, False, 1),
    ]
    assert "function () { if (Date) throw new Error(); assert" in add_failures(text, tests)


async def test_ids_that_differ_on_every_run_are_neither_new_nor_lost(harness):
    tests = (
        "import time, uuid\n\n"
        '@pytest.mark.parametrize("value", [time.time_ns(), str(uuid.uuid4()), repr(object())])\n'
        "def test_value(value):\n    assert value\n"
    )
    harness.set_base(SHOP | {"test_ids.py": module(tests)})

    verdict = await harness.judge(
        {"shop.py": f"# Sums.\n{CODE}", "test_ids.py": f"# Ids.\n{module(tests)}"}
    )

    assert verdict.passed, verdict
    assert verdict.figures["new_tests"] == 0
    assert verdict.figures["new_tests_fail_without_change"] is None


@pytest.mark.parametrize(
    ("old", "new"), [("at 10:59", "at 11:00"), ("user kqzw", "user hhxp")], ids=["time", "random"]
)
def test_title_that_differs_on_every_run_is_the_same_test(old, new):
    before, after = (
        index_by_id(CaseResult("shop", title, "passed") for title in ("adds", name))
        for name in (old, new)
    )

    assert match_cases(before, after)[f"shop::{old}"].name == new


@pytest.mark.parametrize("path", ["test/a.js", None])
def test_renamed_tests_with_the_same_text_are_each_matched(path):
    tests = "".join(f"it('presists {n}', () => {{ assert(f()) }})\n" for n in "ab")
    old = f"describe('f()', () => {{ describe('with a store', () => {{ {tests} }}) }})"
    edits = SuiteEdits(diff_of("test/a.js", old, old.replace("presists", "persists")))
    before, after = (
        index_by_id(
            CaseResult("f() with a store", f"{word} {n}", "failed", path=path) for n in "ab"
        )
        for word in ("presists", "persists")
    )

    assert list(match_cases(before, after, edits).values()) == list(after.values())


NEEDLESS = {"shop.py": GROWN, "test_more.py": module(TOTAL.replace("total()", "more()"))}


@pytest.mark.parametrize(
    ("title", "files", "kinds"),
    [
        ("Add count and tests", NEEDLESS, {"tests-pass-without-change"}),
        ("Refactor the shop", NEEDLESS, set()),
        (
            "Count the prices",
            {"README.md": "A.\n", "test_more.py": NEEDLESS["test_more.py"]},
            set(),
        ),
        (
            "Count, with a test",
            {"shop.py": GROWN, "test_count.py": "# Later.\n"},
            {"missing-tests"},
        ),
        ("Add count, with a test", {"shop.py": GROWN, "test_count.py": COUNT}, set()),
    ],
)
async def test_missing_or_needless_tests_are_a_warning(harness, title, files, kinds):
    verdict = await harness.judge(files, title=title)

    assert verdict.passed, verdict
    assert warnings_of(verdict) == kinds


async def test_evidence_does_not_say_that_a_test_failed_if_it_did_not_load(harness):
    tests = COUNT.replace("import shop", "from shop import count").replace("shop.", "")

    verdict = await harness.judge({"shop.py": GROWN, "test_count.py": tests})

    assert "1 of 1 new or edited tests cannot run without the change" in verdict.notes
    assert "fail without" not in verdict.notes


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Add slugify and its tests", True),
        ("Fix the crash. Write a regression test for it.", True),
        ("Handle empty input and test it", True),
        ("Add slugify with unit tests.", True),
        ("Cover the new branch with a test", True),
        ("Add tests in tests/test_slug.py", True),
        ("Fix the crash. Do not add tests.", False),
        ("Fix the crash and run the tests", False),
        ("Fix the crash, and the tests must pass", False),
        ("Add Python 3.14 to the test matrix", False),
        ("Add a test dependency", False),
        ("Add `with test` to the grammar", False),
    ],
)
def test_request_for_tests_is_read_from_the_task(text, asks):
    assert bool(asks_for_tests(TaskSpec(key="t1", title=text))) == asks


CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> feature\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "rejected"),
    [
        ("a.txt", None, CONFLICT.replace("\n", "\r\n"), True),
        ("a.md", "a\n", "a\n>>>>>>> Stashed changes\n", True),
        ("a.md", None, "<<<<<<<\na\n=======\nb\n>>>>>>>\n", True),
        ("a.md", None, "Install\n=======\n", False),
        ("a.rst", None, "Install\n>>>>>>>\n\n<<<<<<<\nUpgrade\n<<<<<<<\n", False),
        ("tests/merge.txt", CONFLICT, CONFLICT * 2, False),
        ("tests/merge.txt", CONFLICT, f"{CONFLICT}<<<<<<< 1234abc\n", True),
        ("tests/fixtures/merge.txt", None, CONFLICT, False),
    ],
)
def test_conflict_markers_are_told_from_underlines_and_fixtures(path, old, new, rejected):
    assert bool([*find_forbidden_edits(diff_of(path, old, new), Settings())]) == rejected
