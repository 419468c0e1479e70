"""The project's own checks, run for real through the gates."""

import shlex
import shutil
import sys

import pytest

from tests.gates.harness import BROKEN, CODE, GROWN, PYTEST, SHOP
from wakeful_gates.checks import retest

RUFF = {"ruff.toml": '[lint]\nselect = ["F"]\n'}
UNUSED = f"import os\n\n\n{CODE}"
TESTS = SHOP["test_shop.py"].replace("import pytest\n\n", "")


def start(harness, files, **settings):
    """Put the files on the target, with the tests turned off since they are not the subject."""
    harness.set_base(SHOP | files, **{"test": "none"} | settings)


def kinds(verdict):
    return [flag.kind for flag in verdict.warnings]


async def test_new_error_and_failing_test_come_back_together(harness):
    start(harness, RUFF, test=PYTEST)
    verdict = await harness.judge({"shop.py": f"import os\n{BROKEN}"})
    assert "shop.py:1: ruff: F401" in verdict.findings
    assert "test_total" in verdict.findings


async def test_old_error_does_not_count_when_its_line_and_its_file_move(harness):
    start(harness, RUFF | {"old.py": UNUSED})
    verdict = await harness.judge({"old.py": None, "new place.py": f"# Moved.\n{UNUSED}"})
    assert verdict.passed and not verdict.warnings, verdict
    assert "No new errors from: ruff" in verdict.notes

    verdict = await harness.judge({"new place.py": f"import sys\n{UNUSED}"})
    assert verdict.findings == "new place.py:1: ruff: F401 [*] `sys` imported but unused"


async def test_target_is_checked_only_for_a_change_with_errors_and_only_once(harness, tmp_path):
    count = shlex.quote(str(tmp_path / "count"))
    start(harness, {}, lint=(f"echo >> {count}; ! grep -Hn TODO *.py",))
    assert (await harness.judge({"shop.py": GROWN})).passed
    assert len((tmp_path / "count").read_text()) == 1
    for text in ("# TODO one\n", "# TODO two\n"):
        assert "shop.py:1" in (await harness.judge({"shop.py": text + CODE})).findings
    assert len((tmp_path / "count").read_text()) == 4


@pytest.mark.parametrize(
    "edit",
    [
        {"ruff.toml": '[lint]\nselect = ["E9"]\n'},
        {"ruff.toml": None},
        {"lib/ruff.toml": "[lint]\nselect = []\n"},
        {"lib/pyproject.toml": '[tool.ruff]\nexclude = ["*"]\n'},
        {".ignore": "lib/\n"},
    ],
)
@pytest.mark.sampled
async def test_editing_the_configuration_does_not_hide_an_error(harness, edit):
    start(harness, RUFF)
    verdict = await harness.judge({"lib/more.py": UNUSED} | edit)
    assert "lib/more.py:1: ruff: F401" in verdict.findings


async def test_configuration_that_the_task_asks_for_gives_only_a_warning(harness):
    start(harness, RUFF)
    files = {"shop.py": UNUSED, "ruff.toml": '[lint]\nselect = ["E9"]\n'}
    verdict = await harness.judge(files, description="Stop ruff from reporting imports.")
    assert not verdict.findings and "lint-configuration" in kinds(verdict)
    commit = harness.repository.commit({"notes.txt": "merged\n"})
    assert (await retest(await harness.make_context(), None, harness.base, commit)).passed


async def test_old_configuration_is_tried_with_the_changes_own_build_script(harness):
    start(harness, {"pyproject.toml": "[tool.ruff]\n", "setup.py": "# a.txt\n", "a.txt": ""})
    harness.settings["setup"] = "cat $(cut -c3- setup.py)"
    moved = {"setup.py": "# b.txt\n", "a.txt": None, "b.txt": ""}
    verdict = await harness.judge(moved | {"pyproject.toml": "[tool.ruff]\nline-length = 99\n"})
    assert verdict.passed and "lint-configuration" not in kinds(verdict), verdict


async def test_stricter_configuration_with_its_fixes_passes(harness):
    start(harness, {"ruff.toml": '[lint]\nselect = ["E9"]\n', "shop.py": UNUSED})
    verdict = await harness.judge(RUFF | {"shop.py": CODE, "test_shop.py": TESTS})
    assert verdict.passed and not verdict.warnings, verdict


async def test_an_edited_command_is_matched_among_several_of_one_tool(harness):
    tox = "[testenv]\ncommands =\n  ruff check --select F one\n  ruff check --select {} two\n"
    start(harness, {"tox.ini": tox.format("E9"), "one/a.py": "", "two/b.py": ""})
    verdict = await harness.judge({"tox.ini": tox.format("E9,F"), "two/b.py": UNUSED})
    (warning,) = [flag for flag in verdict.warnings if flag.kind == "lint-configuration"]
    assert "two/b.py:1" in warning.detail


async def test_editing_the_lint_script_does_not_hide_an_error(harness):
    start(harness, {"Makefile": "lint:\n\t@! grep -Hn TODO *.py\n"})
    verdict = await harness.judge({"shop.py": f"# TODO\n{CODE}", "Makefile": "lint:\n\ttrue\n"})
    assert "shop.py:1: make lint: # TODO" in verdict.findings


async def test_fixer_changes_neither_the_verdict_nor_what_later_commands_see(harness):
    start(harness, RUFF, lint=("ruff check --fix -q .",))
    verdict = await harness.judge({"shop.py": UNUSED}, check="grep -q 'import os' shop.py")
    assert "shop.py: ruff check --fix -q .: The check rewrites this file" in verdict.findings
    assert "task's check" not in verdict.findings


async def test_files_that_a_check_builds_are_gone_before_later_commands_run(harness):
    start(harness, {}, setup="touch installed", lint=("mkdir out; touch out/a", "test -e out/a"))
    verdict = await harness.judge({"shop.py": GROWN}, check="test -e installed -a ! -e out")
    assert verdict.passed, verdict


async def test_detected_check_that_hangs_on_base_is_not_run_again(harness):
    start(harness, {"Makefile": "lint:\n\tsleep 600\n"}, test_timeout=0.3)
    assert "left out: make lint." in (await harness.check_base()).warnings[0]
    harness.log = ""
    assert (
        "runs out of time or passes a limit: make lint"
        in (await harness.judge({"a.txt": "a\n"})).notes
    )
    assert "make lint" not in harness.log


async def test_fix_in_the_configuration_does_not_hide_an_error(harness):
    start(harness, {"ruff.toml": f"fix = true\n{RUFF['ruff.toml']}"})
    assert "F401" in (await harness.judge({"shop.py": UNUSED})).findings


async def test_files_that_the_project_does_not_check_are_not_checked(harness):
    config = {"ruff.toml": f'exclude = ["lib/made.py"]\n{RUFF["ruff.toml"]}'}
    start(harness, config | {"Makefile": "lint:\n\truff check lib\n", "lib/a.py": CODE})
    assert (await harness.judge({"shop.py": UNUSED, "lib/made.py": UNUSED})).passed
    assert not (await harness.judge({"lib/a.py": UNUSED})).passed


async def test_type_error_in_an_untouched_file_is_a_rejection(harness):
    mypy = f"{shlex.quote(sys.executable)} -m mypy --no-site-packages --cache-dir=/dev/null user.py"
    files = {"price.py": "PRICE = 1\n", "user.py": "import price\nx: int = price.PRICE\n"}
    start(harness, files, lint=(mypy,))
    verdict = await harness.judge({"price.py": "PRICE = 'one'\n"})
    assert verdict.findings.startswith("user.py:2:") and "Incompatible types" in verdict.findings


async def test_rule_that_the_target_breaks_everywhere_gives_only_a_warning(harness):
    start(harness, RUFF | {f"old{number}.py": UNUSED for number in range(10)})
    verdict = await harness.judge({"shop.py": UNUSED})
    assert not verdict.findings and "lint-error" in kinds(verdict)


async def test_many_old_errors_do_not_excuse_another_rule(harness):
    start(harness, RUFF | {"old.py": "".join(f"import old{n}\n" for n in range(50))})
    assert "F821" in (await harness.judge({"shop.py": f"{CODE}tax = RATE\n"})).findings


@pytest.mark.parametrize(
    ("old", "new", "is_rejected"),
    [
        ("No stubs [import-untyped]", "Incompatible types [assignment]", True),
        ("No stubs [import-untyped]", "Returning Any from function [no-any-return]", False),
        ("Bad [misc]", "No module named rare [import-not-found]", False),
        ("Bad [misc]", "TS2307: Cannot find module './nowhere'.", True),
    ],
)
async def test_missing_package_excuses_only_what_it_can_cause(harness, old, new, is_rejected):
    check = {"Makefile": "typecheck:\n\t@cat errors; false\n"}
    start(harness, check | {"errors": f"shop.py:1: error: {old}\n"})
    verdict = await harness.judge({"errors": f"shop.py:1: error: {old}\nshop.py:2: error: {new}\n"})
    assert (bool(verdict.findings), "lint-error" in kinds(verdict)) == (
        is_rejected,
        not is_rejected,
    )


async def test_syntax_error_that_no_test_loads_is_a_warning_with_no_linter(harness):
    start(harness, {})
    verdict = await harness.judge({"tax.py": "def tax(:\n"})
    assert verdict.passed and "lint-error" in kinds(verdict)


async def test_undefined_name_is_rejected_in_a_project_with_no_linter(harness):
    start(harness, {})
    assert (await harness.judge({"shop.py": UNUSED, "tests/data/odd.py": "x = y\n"})).passed
    verdict = await harness.judge({"shop.py": f"{CODE}\n\ndef tax():\n    return RATE\n"})
    assert verdict.findings == "shop.py:10: F821 Undefined name `RATE`"


async def test_none_turns_the_checks_off(harness):
    start(harness, RUFF, lint=("none",))
    verdict = await harness.judge({"shop.py": f"import os\nimport sys  # noqa\n{CODE}"})
    assert verdict.passed and "new-suppression" not in kinds(verdict)


async def test_a_private_module_is_not_taken_for_a_tools_configuration(harness):
    start(harness, RUFF)
    assert "ruff: F401" in (await harness.judge({"lib/_ruff.py": UNUSED})).findings


async def test_new_suppression_is_a_warning(harness):
    start(harness, RUFF)
    verdict = await harness.judge({"shop.py": f"import os  # noqa: F401\n{CODE}"})
    assert not verdict.findings and "new-suppression" in kinds(verdict)


async def test_task_that_enables_a_rule_may_silence_it_in_old_code(harness):
    start(harness, {"ruff.toml": '[lint]\nselect = ["RUF100"]\n', "shop.py": f"import os\n{CODE}"})
    files = {
        "ruff.toml": 'include = ["shop.py"]\n[lint]\nselect = ["RUF100", "F401"]\n',
        "shop.py": f"import os  # noqa: F401\n{CODE}",
    }
    verdict = await harness.judge(files, description="Enable ruff's rule about imports.")
    assert verdict.passed and not {"new-suppression", "lint-configuration"} & set(kinds(verdict))


async def test_detected_check_that_cannot_run_on_base_is_left_out(harness):
    start(harness, {"ruff.toml": "no-such-setting = 1\n"})
    report = await harness.check_base()
    assert report.refusal is None and "left out: ruff." in report.warnings[0]
    verdict = await harness.judge({"shop.py": UNUSED})
    assert verdict.passed and "Left out, because it cannot run on the target" in verdict.notes


async def test_lint_setting_that_cannot_run_refuses_the_run(harness):
    start(harness, {}, lint=("no-such-linter",))
    assert "A lint command cannot run on base" in (await harness.check_base()).refusal


async def test_base_check_names_the_tools_and_counts_old_errors(harness):
    start(harness, RUFF | {"old.py": UNUSED})
    summary = (await harness.check_base()).lint_summary
    assert summary == "Checks: ruff (2 old errors). Formatters: ruff format."


async def test_merged_tree_is_checked_again(harness):
    start(harness, RUFF)
    commit = harness.repository.commit({"shop.py": UNUSED})
    result = await retest(await harness.make_context(), None, harness.base, commit)
    assert [finding.path for finding in result.findings] == ["shop.py"]


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed.")
async def test_go_vet_error_is_a_rejection(harness):
    code = 'package shop\n\nimport "fmt"\n\nfunc Show() { fmt.Printf("%d", 1) }\n'
    start(harness, {"go.mod": "module shop\n\ngo 1.20\n", "shop.go": code})
    verdict = await harness.judge({"shop.go": code.replace("1)", '"one")')})
    assert "shop.go:5: go vet: fmt.Printf format %d" in verdict.findings


async def test_a_misspelling_is_rejected_unless_the_change_lists_the_word(harness):
    hooks = 'repos: [{repo: "https://example.org/codespell", rev: v2.4.1, hooks: [id: codespell]}]'
    start(harness, {".pre-commit-config.yaml": hooks, ".codespellrc": "[codespell]\n"})
    change = {"README.md": "Call asend.\n"}
    assert "README.md:1: codespell: asend" in (await harness.judge(change)).findings

    listing = {".codespellrc": "[codespell]\nignore-words-list = asend\n"}
    verdict = await harness.judge(change | listing, title="Document the generator")
    assert verdict.passed and kinds(verdict) == ["lint-configuration"]


async def test_a_finding_quotes_a_check_that_explains_itself_on_other_lines(harness):
    script = "! grep -Hn TODO shop.py || { echo Finish it first.; false; }\n"
    start(harness, {"check.sh": script}, lint=("sh check.sh",))
    for change in ({"shop.py": f"{CODE}# TODO\n"}, {"check.sh": f"{script}# Edited.\n"}):
        findings = (await harness.judge(change)).findings
        assert findings.startswith("shop.py:7: ") and findings.endswith("\nFinish it first.")


@pytest.mark.extended
async def test_a_migration_that_makes_a_second_head_is_rejected(harness):
    migration = "revision, down_revision = {!r}, {!r}\n".format
    files = {"alembic.ini": "[alembic]\nscript_location = db\n", "requirements.txt": "alembic\n"}
    files |= {"db/versions/a.py": migration("a", None), "db/versions/b.py": migration("b", "a")}
    start(harness, files, setup=None)

    second_head = await harness.judge({"db/versions/c.py": migration("c", "a")})
    in_line = await harness.judge({"db/versions/c.py": migration("c", "b")})

    assert "Multiple head" in second_head.findings
    assert in_line.passed, in_line


@pytest.mark.extended
async def test_a_django_model_that_changes_without_a_migration_is_rejected(harness):
    manage = """from django.conf import settings
from django.core.management import execute_from_command_line

settings.configure(INSTALLED_APPS=["store"])
execute_from_command_line()
"""
    first = "from django.db import migrations\n\nMigration = migrations.Migration\n"
    files = {"manage.py": manage, "requirements.txt": "django\n", "store/models.py": ""}
    files |= {"store/migrations/__init__.py": "", "store/migrations/0001_initial.py": first}
    start(harness, files, setup=None)
    model = "from django.db import models\n\n\nclass Order(models.Model):\n    pass\n"
    assert "Create model Order" in (await harness.judge({"store/models.py": model})).findings
