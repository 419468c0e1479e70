"""A failed run is repeated alone before it counts, and never hides a test that has passed."""

import pytest

from tests.gates.harness import GROWN
from wakeful_gates.checks import GateFault
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.run_with_reports import RunPlan

REPORT = """
for name in port old; do
    echo "<testcase classname='shop' name='$name'>"
    { [ -e fails-$name ] || [ -e {busy}-$name ]; } && echo "<failure message='No'/>" && status=1
    echo "</testcase>"
done > cases
echo "<testsuite>$(cat cases)</testsuite>" > report.xml
exit ${status:-0}
"""


class Neighbour:
    """Stands in for the lock, and for another job that has the port during runs in some modes."""

    def __init__(self, harness, folder):
        self.busy = folder / "busy-port"
        self.script = REPORT.replace("{busy}", str(folder / "busy"))
        self.has_port_in = ()
        self.at_work_in = ("shared",)
        self.modes = []
        self.clashed = self.certain = False
        make_context = harness.make_context

        async def with_lock(budget=None):
            context = await make_context(budget)
            context.suite_lock = self
            return context

        harness.make_context = with_lock

    async def run(self, mode, work):
        self.modes.append(mode)
        if mode in self.has_port_in:
            self.busy.touch()
        result = await work()
        self.busy.unlink(missing_ok=True)
        return result, mode in self.at_work_in

    async def has_confirmed_clash(self):
        return self.certain

    async def record_clash(self, *, certain):
        self.clashed, self.certain = True, self.certain or certain


@pytest.fixture
def neighbour(harness, tmp_path):
    neighbour = Neighbour(harness, tmp_path)
    harness.set_base({"run.sh": neighbour.script}, test="sh run.sh", junit="report.xml")
    return neighbour


@pytest.mark.parametrize("is_coder", [False, True])
async def test_clash_on_the_target_does_not_excuse_a_breaking_change(harness, neighbour, is_coder):
    neighbour.has_port_in = neighbour.at_work_in = ("shared", "alone") if is_coder else ("shared",)

    verdict = await harness.judge({"fails-port": ""})

    assert "port fails, but did not on the target" in verdict.findings
    assert neighbour.clashed
    # One failure that names no cause could be a flaky test's.
    assert neighbour.certain == is_coder


@pytest.mark.parametrize("is_coder", [False, True])
async def test_clash_does_not_reject_a_good_change(harness, neighbour, is_coder):
    await harness.check_base()
    neighbour.has_port_in = neighbour.at_work_in = ("shared", "alone") if is_coder else ("shared",)

    assert (await harness.judge({"shop.py": GROWN})).passed
    assert neighbour.clashed


async def test_real_failure_is_no_clash_and_does_not_wait_for_coders(harness, neighbour):
    neighbour.at_work_in = ("shared", "alone")

    assert not (await harness.judge({"fails-port": ""})).passed
    assert not neighbour.clashed
    assert "exclusive" not in neighbour.modes


@pytest.mark.parametrize("is_check", [False, True])
async def test_command_without_results_is_repeated_alone(harness, neighbour, is_check):
    needs_port = f"test ! -e {neighbour.busy}"
    harness.set_base(test="touch built" if is_check else needs_port, junit=None)
    neighbour.has_port_in = ("shared",)
    check = f"{needs_port} && test -e built" if is_check else None

    verdict = await harness.judge({"shop.py": GROWN}, check=check)

    assert verdict.passed
    assert verdict.figures["flaky"] == 1
    assert neighbour.clashed


async def test_experiment_that_clashes_is_repeated_alone(harness, neighbour):
    neighbour.has_port_in = ("shared",)
    plan = RunPlan(f"test ! -e {neighbour.busy} || {{ echo EADDRINUSE; false; }}")
    unchanged = Diff(harness.base, harness.base, [])

    run = await Experiments(await harness.make_context(), plan, unchanged, {}).run_old_tests([])

    assert not run.failed
    assert neighbour.certain


async def test_coder_that_reviews_holds_the_lock_as_in_a_round(harness, neighbour):
    verdict = '{"points": [{"point": "Counts", "met": true}], "verdict": "approve"}'
    review = f"test -e {neighbour.busy} && echo '{verdict}' > $WAKEFUL_REVIEW_FILE"
    harness.set_base(review="coder", coder_command=review)
    neighbour.has_port_in = ("coder",)

    assert (await harness.judge({"shop.py": GROWN})).passed


async def test_check_cannot_pass_by_what_its_first_run_left_behind(harness, neighbour):
    check = "test -e second || { touch second; false; }"

    assert not (await harness.judge({"shop.py": GROWN}, check=check)).passed


async def test_test_that_has_passed_is_an_old_failure_only_if_the_user_allows(harness, neighbour):
    await harness.check_base()
    neighbour.has_port_in = ("shared", "alone", "exclusive")

    with pytest.raises(GateFault, match=r"passed on \w+ before.*port"):
        await harness.judge({"fails-port": ""})
    assert "now fail there" in (await harness.check_base()).refusal

    harness.set_base(allow_red_base=True)
    assert "already fail on base" in (await harness.check_base()).warnings[0]


async def test_old_failure_is_repeated_once_and_not_on_every_run(harness, neighbour):
    neighbour.at_work_in = ()
    harness.base = harness.repository.commit({"fails-old": ""})
    await harness.check_base()
    assert neighbour.modes == ["shared", "alone"]

    harness.base = harness.repository.commit({"notes.txt": "A later commit.\n"})
    await harness.check_base()
    assert (await harness.judge({"shop.py": GROWN})).passed

    assert neighbour.modes == ["shared", "alone", "shared", "shared"]
