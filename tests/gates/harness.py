"""Runs the real checks on a change to a small sample project, a shop, with no services."""

import asyncio
import copy
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.repository import Repository
from wakeful.domain.model import TaskSpec
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain
from wakeful_gates.checks import CheckContext, check_base, run_gates

PYTEST = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("pytest_client.py"))])
"""Runs pytest in a fork of `pytest_server`, which saves importing it every time."""
COLD_PYTEST = shlex.join([sys.executable, "-m", "pytest"])
"""For the tests in which it matters how pytest is started."""

_REPOSITORY, _MIRROR = "a shop", "project/mirror.git"

CODE = """\
def total(prices):
    return sum(prices)


def label(name):
    return name.title()
"""
TOTAL = """\
def test_total():
    assert total([1, 2]) == 3
"""
LABEL = """\
def test_label():
    assert label("green tea") == "Green Tea"
"""
IMPORTS = "import pytest\n\nfrom shop import label, total\n"
BROKEN = CODE.replace("sum(prices)", "max(prices)")
GROWN = f"{CODE}\n\ndef count(prices):\n    return len(prices)\n"
COUNT = "import shop\n\n\ndef test_count():\n    assert shop.count([5, 5]) == 2\n"


def module(*tests):
    """Return the text of a test module for the shop that holds these tests."""
    return "\n\n".join([IMPORTS, *tests])


SHOP = {"shop.py": CODE, "test_shop.py": module(TOTAL, LABEL)}


def made_up_key():
    """Return a fake GitHub token. It is built from parts so that no scanner finds it here."""
    return "ghp" + "_" + "Zk3v9QwX7LmB2sYt" + "R8nC4dJ6hP1aEo5uVg0I"


class NoSuiteLock:
    """Stands in for the lock on a project's tests, since no other job runs here."""

    async def run(self, mode, work):
        return await work(), False

    async def has_confirmed_clash(self):
        return False

    async def record_clash(self, *, certain):
        pass


class Baselines(dict):
    """Keeps baselines in memory."""

    async def get(self, key):
        return super().get(key)

    async def put(self, key, value):
        self[key] = value


class SampleProject:
    """The shop's repository, mirror and baseline. They are built once, and copied for each test."""

    def __init__(self, folder, server_socket):
        self.folder = folder
        self.env = ("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", f"GATE_TESTS_PYTEST_SOCKET={server_socket}")
        self.baselines = Baselines()
        self.repository = Repository(folder / _REPOSITORY)
        self.commit = self.repository.commit(SHOP)
        asyncio.run(Mirror(folder / _MIRROR, str(self.repository.path)).ensure())
        # As in a real run, the check of base leaves its test results in the cache.
        with tempfile.TemporaryDirectory() as scratch:
            harness = GateHarness(Path(scratch), self)
            report = asyncio.run(harness.check_base())
        assert report.summary.endswith(": 2 passed"), report
        self.baselines = harness.baselines

    def copy_to(self, folder):
        """Return the repository and the mirror of a new copy."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        repository = copy.copy(self.repository)
        repository.path = folder / _REPOSITORY
        mirror = Mirror(folder / _MIRROR, str(repository.path))
        # The mirror reads new commits straight from the repository, so that no test has to fetch.
        (mirror.path / "objects/info/alternates").write_text(f"{repository.path}/.git/objects\n")
        return repository, mirror


class GateHarness:
    """One test's copy of the sample project, with its settings and what the checks logged."""

    def __init__(self, folder, sample):
        self.repository, self.mirror = sample.copy_to(folder)
        self.checkouts = folder / "project/checkouts"
        self.checkouts.mkdir()
        self.base = sample.commit
        self.baselines = Baselines(sample.baselines)
        self.settings = {"test": PYTEST, "setup": "none", "sandbox": "off", "env": sample.env}
        self.log = ""
        self.spent = []

    def set_base(self, files=SHOP, **settings):
        """Put these files on the target in place of the shop's, and change these settings."""
        if files != SHOP:
            self.base = self.repository.commit(dict.fromkeys(SHOP) | files)
        self.settings |= settings

    async def make_context(self, budget=None):
        settings = Settings(**self.settings)
        return CheckContext(
            mirror=self.mirror,
            settings=settings,
            toolchain=await find_toolchain(self.mirror, self.base, settings),
            folder=self.checkouts,
            baselines=self.baselines,
            log=self._write_log,
            suite_lock=NoSuiteLock(),
            budget_micros=budget,
            spent=self.spent.append,
        )

    async def judge(self, files, *, budget=None, **spec):
        """Commit the files on top of the last commit, and judge the result against the target."""
        commit = self.repository.commit(files) if files else self.base
        spec = TaskSpec(**{"key": "t1", "title": "Count the prices"} | spec)
        return Verdict(await run_gates(await self.make_context(budget), spec, self.base, commit))

    async def check_base(self):
        return await check_base(await self.make_context(), self.base)

    def _write_log(self, text):
        self.log += text


class Verdict:
    """The gates' results, with their findings and notes joined into text to search."""

    def __init__(self, results):
        self.results = results
        self.gates = [result.gate for result in results]
        self.holds = "\n".join(str(hold) for result in results for hold in result.holds)
        rejected = not all(result.passed for result in results)
        self.outcome = "rejected" if rejected else "held" if self.holds else "passed"
        self.passed = self.outcome == "passed"
        self.warnings = [warning for result in results for warning in result.warnings]
        self.findings = "\n".join(str(f) for result in results for f in result.findings)
        self.notes = "\n".join(note for result in results for note in result.notes)
        self.figures = results[0].figures

    def __repr__(self):
        summaries = [result.summary for result in self.results]
        return "\n".join(
            map(str, [summaries, self.findings, self.holds, self.warnings, self.notes])
        )
