"""With `folder`, commands run there, and every path that is reported counts from the root."""

import pytest

from tests.gates.harness import BROKEN, GROWN, PYTEST, SHOP

API = {f"services/the api/{name}": text for name, text in SHOP.items()}
CODE = "services/the api/shop.py"


@pytest.mark.parametrize("root", [{}, {"pytest.ini": "[pytest]\n"}])
async def test_ids_and_findings_count_from_the_root_wherever_pytest_counts_from(harness, root):
    harness.set_base(API | root, folder="services/the api")

    verdict = await harness.judge({CODE: BROKEN})

    assert "services/the api/test_shop.py::test_total fails" in verdict.findings


async def test_setup_check_and_junit_belong_to_the_folder(harness):
    setup = "mkdir -p .venv/bin && echo 'test -f shop.py' >.venv/bin/ok && chmod +x .venv/bin/ok"
    test = f"{PYTEST} --junitxml=out.xml"
    harness.set_base(API, folder="services/the api", setup=setup, test=test, junit="out.xml")

    verdict = await harness.judge({CODE: GROWN}, check="ok")
    with_report = await harness.judge({"services/the api/out.xml": "<testsuite/>"})

    assert verdict.passed, verdict
    assert verdict.figures["passed"] == 2
    assert "must not be committed" in with_report.findings


async def test_test_script_in_the_folder_is_guarded(harness):
    script = "services/the api/test.sh"
    harness.set_base(API | {script: f"{PYTEST}\n"}, folder="services/the api", test="sh test.sh")

    verdict = await harness.judge({script: f"{PYTEST} || true\n"})

    assert f"{script}:1: The test script was rewritten" in verdict.findings


async def test_change_that_makes_the_folder_a_link_deletes_nothing_outside(harness, tmp_path):
    (kept := tmp_path / "outside/the api/.venv/bin").mkdir(parents=True)
    harness.set_base(API, folder="services/the api")
    harness.repository.git("rm", "-rq", "services")
    (harness.repository.path / "services").symlink_to(tmp_path / "outside")
    harness.repository.git("add", "services")

    assert not (await harness.judge({"NOTES": "Moved.\n"})).passed
    assert kept.exists()
