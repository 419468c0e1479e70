"""What the check of base refuses or warns of, and which setting it names."""

import pytest

from tests.gates.harness import LABEL, SHOP, TOTAL, module

SKIPPED = '@pytest.mark.skip(reason="cryptography is not installed")\n' + LABEL


@pytest.mark.parametrize(
    ("tests", "shown"),
    [
        ('open("prices.csv")\n' + module(TOTAL), ["prices.csv", "--copy"]),
        (module(TOTAL.replace("3", "4")), ["test_shop.py::test_total", "assert 3 == 4"]),
        ('import pytest\npytest.importorskip("numba")\n', ["could not import 'numba'", "--setup"]),
    ],
)
async def test_base_on_which_no_test_passes_is_refused_with_the_cause(harness, tests, shown):
    harness.set_base(SHOP | {"test_shop.py": tests})

    report = await harness.check_base()

    assert report.none_pass
    assert [text for text in shown if text in report.refusal] == shown


async def test_many_skipped_tests_are_a_warning_with_their_reasons(harness):
    harness.set_base(SHOP | {"test_shop.py": module(TOTAL, SKIPPED)})

    report = await harness.check_base()

    assert report.refusal is None
    assert "1 of 2 tests are skipped" in report.warnings[0]
    assert "1 skipped: cryptography is not installed" in report.warnings[0]


async def test_expected_failures_are_not_counted_as_skipped(harness):
    xfail = "@pytest.mark.xfail\n" + LABEL.replace("Green", "Black")
    harness.set_base(SHOP | {"test_shop.py": module(TOTAL, xfail)})

    assert (await harness.check_base()).warnings == []


@pytest.mark.parametrize(
    ("settings", "text", "setting"),
    [
        ({"test": "no-such-runner"}, "no-such-runner: ", "--mount"),
        ({"test": "echo 'Run npm run build first'; false"}, "build first", "that builds first"),
        ({"test": "set -u; echo $SHOP_URL"}, "SHOP_URL", "--env NAME"),
        (
            {"setup": "echo \"No module named 'setuptools'\"; false"},
            "setuptools",
            "installs it with --setup",
        ),
    ],
)
async def test_failure_is_shown_with_the_setting_that_would_help(harness, settings, text, setting):
    harness.set_base(**settings)

    refusal = (await harness.check_base()).refusal

    assert text in refusal
    assert setting in refusal
