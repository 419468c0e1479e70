"""The benchmark that puts a repository's history through the gates."""

import subprocess
import sys

from tests.release import ROOT
from tests.support.repository import Repository


def test_each_commit_of_a_history_gets_its_verdict(tmp_path):
    repository = Repository(tmp_path / "shop")
    repository.commit({"price.js": "export const price = 1;\n"}, "Add the price")
    repository.commit({"tax.js": "export const tax = 2;\n", "broken": "yes\n"}, "Add the tax")
    command = [sys.executable, "-m", "benchmarks.replay", repository.path]
    command += ["--setup", "none", "--test", "test ! -e broken"]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    assert lines[0].startswith("rejected") and lines[0].endswith("Add the tax")
    assert lines[-1] == "1 passed, 0 flagged, 0 held, 1 rejected, 0 fault, 0 left out"
