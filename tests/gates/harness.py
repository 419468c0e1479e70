"""Puts one change to a small shop through the real checks, with no services around them."""

import shlex
import sys
from pathlib import Path

from tests.support.repository import Repository
from wakeful.domain.model import TaskSpec
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain
from wakeful_gates.checks import CheckContext, check_base, judge

PYTEST = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("pytest_client.py"))])
"""Runs pytest in a fork of `pytest_server`, which saves importing it every time."""
COLD_PYTEST = shlex.join([sys.executable, "-m", "pytest"])
"""For the tests in which it matters how pytest is started."""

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
    return "\n\n".join([IMPORTS, *tests])


SHOP = {"shop.py": CODE, "test_shop.py": module(TOTAL, LABEL)}


def made_up_key():
    """Put together here, so that no scanner finds it in this file."""
    return "ghp" + "_" + "Zk3v9QwX7LmB2sYt" + "R8nC4dJ6hP1aEo5uVg0I"


class Baselines(dict):
    async def get(self, key):
        return super().get(key)

    async def put(self, key, value):
        self[key] = value


class GateHarness:
    def __init__(self, folder):
        self.folder = folder
        self.repository = Repository(folder / "a shop")
        self.mirror = Mirror(folder / "project/mirror.git", str(self.repository.path))
        self.baselines = Baselines()
        self.settings = {
            "test": PYTEST,
            "setup": "none",
            "sandbox": "off",
            "env": ("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",),
        }
        self.base = None
        self.log = ""
        self.spent = []

    def begin(self, files=SHOP, **settings):
        self.base = self.repository.commit(files)
        self.settings |= settings

    async def bench(self, budget=None):
        await self.mirror.fetch()
        settings = Settings(**self.settings)
        (self.folder / "project/benches").mkdir(exist_ok=True)
        return CheckContext(
            mirror=self.mirror,
            settings=settings,
            toolchain=await find_toolchain(self.mirror, self.base, settings),
            folder=self.folder / "project/benches",
            baselines=self.baselines,
            log=self._write,
            budget_micros=budget,
            spent=self.spent.append,
        )

    async def judge(self, files, *, budget=None, **spec):
        if not self.base:
            self.begin()
        commit = self.repository.commit(files) if files else self.base
        spec = TaskSpec(key="t1", title="Count the prices", **spec)
        return Verdict(await judge(await self.bench(budget), spec, self.base, commit))

    async def check_base(self):
        return await check_base(await self.bench(), self.base)

    def _write(self, text):
        self.log += text


class Verdict:
    def __init__(self, results):
        self.results = results
        self.gates = [result.gate for result in results]
        self.passed = all(result.passed for result in results)
        self.findings = "\n".join(str(f) for result in results for f in result.findings)
        self.notes = "\n".join(note for result in results for note in result.notes)
        self.figures = results[0].figures

    def __repr__(self):
        return f"{[result.summary for result in self.results]}\n{self.findings}\n{self.notes}"
