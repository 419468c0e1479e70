"""Measures a whole task on a project with a real test suite, against one plain run of that suite.

Setup, the tests and lint are detected, and coverage is on. The tests compute, and do not sleep.
"""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from benchmarks.speed.harness import Line, Project, flush_disk, running
from tests.support.repository import Repository

TURNS = 3
FILES, TESTS_IN_A_FILE = 20, 20
SUITE_SECONDS = 10


@dataclass(frozen=True)
class _Language:
    name: str
    files: Callable[[int], dict[str, str]]
    """Returns the project's files, given how many steps each test computes."""
    install: str
    test: str
    coder: str
    """A shell script that makes the change of kind $KIND to module number $N."""


def _python_files(steps: int) -> dict[str, str]:
    files = {
        "pyproject.toml": '[build-system]\nrequires = ["setuptools>=77"]\n'
        'build-backend = "setuptools.build_meta"\n\n[project]\nname = "shop"\nversion = "1.0"\n'
        'dependencies = ["requests==2.*"]\n\n[project.optional-dependencies]\n'
        'test = ["pytest==8.*"]\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
        ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
        "src/shop/__init__.py": "",
    }
    for n in range(FILES):
        files[f"src/shop/part{n}.py"] = (
            "def limit():\n    return 10\n\n\ndef checksum(total):\n"
            f"    for step in range({steps}):\n        total = (total + step) % 97\n"
            "    return total\n"
        )
        tests = [
            f"def test_sum_{k}():\n    assert part{n}.checksum({k}) == {_checksum(k, steps)}\n"
            for k in range(TESTS_IN_A_FILE - 1)
        ]
        limit = f"def test_limit():\n    assert part{n}.limit() == 10\n"
        files[f"tests/test_part{n}.py"] = "\n\n".join(
            [f"from shop import part{n}\n", limit, *tests]
        )
    return files


def _node_files(steps: int) -> dict[str, str]:
    package = {"name": "shop", "scripts": {"test": "jest"}, "devDependencies": {"jest": "^29"}}
    files = {"package.json": json.dumps(package, indent=2), ".gitignore": "node_modules\n"}
    for n in range(FILES):
        files[f"src/part{n}.js"] = (
            "exports.limit = () => {\n  return 10;\n};\n\nexports.checksum = (total) => {\n"
            f"  for (let step = 0; step < {steps}; step++) total = (total + step) % 97;\n"
            "  return total;\n};\n"
        )
        tests = [
            f'test("sum {k}", () => {{\n'
            f"  expect(part.checksum({k})).toBe({_checksum(k, steps)});\n}});\n"
            for k in range(TESTS_IN_A_FILE - 1)
        ]
        limit = 'test("limit", () => {\n  expect(part.limit()).toBe(10);\n});\n'
        heading = f'const part = require("../src/part{n}");\n'
        files[f"test/part{n}.test.js"] = "\n".join([heading, limit, *tests])
    return files


def _checksum(start: int, steps: int) -> int:
    return (start + steps * (steps - 1) // 2) % 97


_PYTHON = _Language(
    "Python",
    _python_files,
    install="$UV venv -q .venv && $UV pip install -q -p .venv -e '.[test]'",
    test=".venv/bin/python -m pytest",
    coder=r"""code=src/shop/part$N.py tests=tests/test_part$N.py
if [ $KIND = edit ]; then
    sed -i '/return 10$/s/10/20/' $code; sed -i '/limit() ==/s/10$/20/' $tests
else
    printf '\n\ndef double(n):\n    return 2 * n\n' >> $code
    printf '\n\ndef test_double():\n    assert part%s.double(2) == 4\n' $N >> $tests
fi
[ $KIND != manifest ] || printf '\n[tool.shop%s]\ndouble = true\n' $N >> pyproject.toml""",
)
_NODE = _Language(
    "Node",
    _node_files,
    install="npm install --silent --no-audit --no-fund",
    test="npm test",
    coder=r"""code=src/part$N.js tests=test/part$N.test.js
if [ $KIND = edit ]; then
    sed -i '/return 10;/s/10/20/' $code; sed -i '/limit())/s/10/20/' $tests
else
    printf '\nexports.double = (n) => {\n  return 2 * n;\n};\n' >> $code
    printf '\ntest("double", () => {\n  expect(part.double(2)).toBe(4);\n});\n' >> $tests
fi
[ $KIND != manifest ] || sed -i "1a \  \"part$N\": true," package.json""",
)
_KINDS = {
    "add": ("adds code and a test", 1.5),
    "edit": ("edits code and an existing test", 2),
    "manifest": ("adds code and a test, and edits the manifest", 2),
}


def python(folder: Path) -> Iterator[Line]:
    return _measure(folder, _PYTHON)


def node(folder: Path) -> Iterator[Line]:
    return _measure(folder, _NODE)


def _measure(folder: Path, language: _Language) -> Iterator[Line]:
    remote = _generate(folder / "shop", language)
    coder = "KIND=${WAKEFUL_TASK_KEY%-*} N=${WAKEFUL_TASK_KEY#*-}\n" + language.coder
    numbers = iter(range(FILES))
    with running(folder / "stack") as stack:
        project = Project(stack, remote, {"coder_command": coder, "sandbox": "required"})

        def time_task(kind: str) -> float:
            number = next(numbers)
            project.import_tasks([{"key": f"{kind}-{number}", "title": f"Change part {number}"}])
            flush_disk()
            return project.time("task.done", 1, timeout=600)

        # The first task also installs the dependencies and tests base, as a night does once.
        time_task("add")
        for kind, (words, limit) in _KINDS.items():
            turns = [(time_task(kind), _shell(remote, language.test)) for _ in range(TURNS)]
            task, plain = map(statistics.median, zip(*turns, strict=True))
            yield Line(
                f"a task that {words}, {language.name}",
                f"{task:.1f} s, {task / plain:.2f}×",
                f"one plain test run {plain:.1f} s",
                f"{limit}× at most",
                task <= limit * plain,
            )
        assert stack.sql("SELECT max(rounds) FROM tasks")[0][0] == 1, "A task was sent back."


def _generate(path: Path, language: _Language) -> Repository:
    """Make a project whose tests take a little over `SUITE_SECONDS` on this machine."""
    remote, steps = Repository(path), 100_000
    remote.commit(language.files(steps))
    _shell(remote, language.install)
    if (path / "package-lock.json").exists():
        remote.commit({"package-lock.json": (path / "package-lock.json").read_text()})
    _shell(remote, language.test)  # This fills the runner's caches.
    while (seconds := _shell(remote, language.test)) < SUITE_SECONDS:
        steps = round(steps * 1.15 * SUITE_SECONDS / seconds)
        remote.commit(language.files(steps))
    return remote


def _shell(remote: Repository, command: str) -> float:
    """Run a command in the user's own checkout, and return how many seconds it took."""
    began, variables = time.monotonic(), os.environ | {"UV": find_uv_bin()}
    done = subprocess.run(
        ["sh", "-c", command], cwd=remote.path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return time.monotonic() - began
