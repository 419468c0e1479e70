"""The quick tier takes every test that needs no stack, and fails one that starts a server."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLE_TESTS = """
import pytest
from tests.support.servers import make_servers

@pytest.fixture
def gitea():
    pass

def test_quick():
    pass

def test_with_a_stack_fixture(gitea):
    pass

@pytest.mark.stack
def test_marked():
    pass

@pytest.mark.parametrize("number", [0, 1])
def test_starts_a_server(tmp_path, number):
    make_servers(tmp_path, killable=True, fsync=False)[number].start()

def test_asks_for_a_server_late(request):
    request.getfixturevalue("gitea")

def test_runs_a_command_that_starts_a_stack(tmp_path):
    (tmp_path / "home/logs").mkdir(parents=True)
    (tmp_path / "home/logs/postgres.log").touch()
"""


def test_fast_leaves_out_stack_tests_and_fails_unmarked_ones(tmp_path):
    (tmp_path / "test_sample.py").write_text(SAMPLE_TESTS)
    options = ["--disable-plugin-autoload", "-pxdist", "-ptests.support.tiers", "--fast"]
    options += ["-q", "--tb=short", "-rN", f"--basetemp={tmp_path / 'scratch'}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, tmp_path / "test_sample.py"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )

    # A test that is found out only at its teardown counts both as passed and as an error.
    assert "2 failed, 3 passed, 2 deselected" in done.stdout, done.stdout + done.stderr
    assert done.stdout.count("must be marked with @pytest.mark.stack") == 4
