"""Measures setup in the checkout of a change that leaves the dependencies alone."""

import asyncio
import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.speed.harness import Line
from tests.support.repository import Repository
from wakeful.git.checkout import check_out
from wakeful.git.checkout_pool import keep_as_spare
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox
from wakeful.sandbox.backends import bubblewrap
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain

TURNS = 3

_PYPROJECT = """[build-system]
requires = ["setuptools>=77"]
build-backend = "setuptools.build_meta"

[project]
name = "shop"
version = "1.0"
dependencies = ["flask==3.1.*", "pydantic==2.*", "requests==2.*", "sqlalchemy==2.0.*"]

[project.optional-dependencies]
test = ["hypothesis==6.*", "pytest==8.*", "pytest-cov==6.*"]
"""
_PACKAGE = {
    "name": "shop",
    "scripts": {"test": "jest"},
    "dependencies": {"express": "^4", "lodash": "^4", "zod": "^3"},
    "devDependencies": {"eslint": "^9", "jest": "^29", "supertest": "^7", "typescript": "^5"},
}


def _python_module(name: str) -> dict[str, str]:
    test = f"from shop import {name}\n\n\ndef test_{name}():\n    assert {name}.flask.Flask\n"
    return {f"src/shop/{name}.py": "import flask\n", f"tests/test_{name}.py": test}


def _node_module(name: str) -> dict[str, str]:
    test = f'test("{name}", () => expect(require("../src/{name}").sum([1, 2])).toBe(3));\n'
    code = 'module.exports = require("lodash");\n'
    return {f"src/{name}.js": code, f"test/{name}.test.js": test}


def unchanged(folder: Path) -> Iterator[Line]:
    python = Repository(folder / "python")
    python.commit({"pyproject.toml": _PYPROJECT, "src/shop/__init__.py": ""})
    node = Repository(folder / "node")
    node.commit({"package.json": json.dumps(_PACKAGE)})
    subprocess.run(["npm", "install", "--package-lock-only", "--silent"], cwd=node.path, check=True)
    node.commit({"package-lock.json": (node.path / "package-lock.json").read_text()})
    for name, remote, module in (("Python", python, _python_module), ("Node", node, _node_module)):
        commits = [remote.commit(module(part)) for part in ("cart", "tax")]
        yield from asyncio.run(
            _Project(folder / f"{name}-workspace", remote).measure(name, *commits)
        )


class _Project:
    def __init__(self, folder: Path, remote: Repository) -> None:
        self._folder = folder
        self._mirror = Mirror(folder / "mirror.git", str(remote.path))
        self._settings = Settings(sandbox="required")
        self._numbers = itertools.count()

    async def measure(self, name: str, base: str, change: str) -> list[Line]:
        await self._mirror.fetch()
        self._toolchain = await find_toolchain(self._mirror, base, self._settings)
        await self._time(base, reuse=True, give_back=False)
        lines = []
        for machine in ("", ", no overlays"):
            overlays = not machine and await bubblewrap.supports_overlay(self._folder)
            with mock.patch.object(bubblewrap, "supports_overlay", return_value=overlays):
                first = await self._time(change, reuse=True)
                turns = [
                    (await self._time(change, reuse=True), await self._time(change, reuse=False))
                    for _ in range(TURNS)
                ]
            ours, whole = map(statistics.median, zip(*turns, strict=True))
            lines.append(
                Line(
                    f"setup with dependencies unchanged, {name}{machine}",
                    f"{ours:.2f} s, {ours / whole:.2f}× (the first copy {first:.2f} s)",
                    f"a whole install {whole:.2f} s",
                    "0.1× at most, or under 1 s",
                    ours <= whole / 10 or ours < 1,
                )
            )
        return lines

    async def _time(self, commit: str, *, reuse: bool, give_back: bool = True) -> float:
        """Return the seconds from a new checkout until a command has run in it, set up."""
        folder = self._folder / "checkouts" / str(next(self._numbers))
        tree, scratch = folder / "tree", folder / "scratch"
        await check_out(self._mirror, commit, tree)
        sandbox = Sandbox(
            settings=self._settings, role="gate", mirror=self._mirror, tree=tree, scratch=scratch
        )
        began = time.monotonic()
        ended = await sandbox.set_up(self._toolchain) if reuse else None
        assert not ended or ended.status == 0, ended.output
        ended = await sandbox.run("true" if reuse else self._toolchain.setup, timeout=600)
        seconds = time.monotonic() - began
        if reuse:
            # The tests show that the copy works, and leave it as used as a review does.
            ended = await sandbox.run(self._toolchain.test, timeout=600)
        assert ended.status == 0, ended.output
        if give_back:
            keep_as_spare(self._mirror, tree)
        return seconds
