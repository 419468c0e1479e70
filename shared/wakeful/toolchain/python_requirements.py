"""What a Python project declares that it, and its tests, need installed."""

import ast
import re
from contextlib import suppress

from msgspec import Struct

from wakeful.toolchain.commit_files import CommitFiles, Table

_FOR_RUNNING = r"requirements\.txt|requirements/(base|common|main|prod|production|runtime)\.txt"
_FOR_TESTING = "test|tests|testing|unit-?tests?"
_FOR_DEVELOPING = "dev|devel|develop|development|local"
_PLUGINS = {
    r"--cov\b": "pytest-cov",
    r"--numprocesses|[ \"']-n[ =]?(auto|\d)": "pytest-xdist",
    r"--timeout\b": "pytest-timeout",
    r"--benchmark-": "pytest-benchmark",
    r"asyncio[_-]mode": "pytest-asyncio",
    r"DJANGO_SETTINGS_MODULE": "pytest-django",
}


class Needs(Struct, frozen=True):
    extras: list[str] = []
    groups: list[str] = []
    files: list[str] = []
    packages: list[str] = []

    def __bool__(self) -> bool:
        return bool(self.extras or self.groups or self.files or self.packages)


class Manifests(Struct, frozen=True):
    pyproject: Table
    setup_cfg: Table
    tox: Table
    pytest_ini: Table
    setup_py: Table
    """The arguments of `setup()` that are written out in the file."""

    @classmethod
    async def read(cls, source: CommitFiles) -> "Manifests":
        return cls(
            await source.toml("pyproject.toml"),
            await source.ini("setup.cfg"),
            await source.ini("tox.ini"),
            await source.ini("pytest.ini"),
            _setup_arguments(await source.text("setup.py")),
        )

    def pytest_options(self) -> str:
        tables = [self.pyproject["tool"]["pytest"], self.setup_cfg["tool:pytest"]]
        tables += [self.tox["pytest"], self.pytest_ini["pytest"]]
        return " ".join(str(table.value) for table in tables if table)


def for_running(source: CommitFiles) -> list[str]:
    return source.matching(_FOR_RUNNING)


def for_tests(source: CommitFiles, manifests: Manifests) -> Needs:
    """The narrowest declaration: those for development often hold linters and documentation."""
    return (
        _named(_FOR_TESTING, source, manifests)
        or _from_runners(source, manifests)
        or _named(_FOR_DEVELOPING, source, manifests)
    )


def pytest_and_plugins(options: str) -> list[str]:
    """pytest stops at an option that no plugin knows, and projects forget to declare those."""
    used = [name for sign, name in _PLUGINS.items() if re.search(sign, options, re.IGNORECASE)]
    return ["pytest", *used]


def _named(words: str, source: CommitFiles, manifests: Manifests) -> Needs:
    def fitting(*tables: Table) -> list[str]:
        names = (name for table in tables for name in table.names())
        return sorted({name for name in names if re.fullmatch(words, name, re.IGNORECASE)})

    pyproject, tool = manifests.pyproject, manifests.pyproject["tool"]
    extras = fitting(
        pyproject["project"]["optional-dependencies"],
        tool["setuptools"]["dynamic"]["optional-dependencies"],
        manifests.setup_cfg["options.extras_require"],
        manifests.setup_py["extras_require"],
    )
    word = f"({words})"
    files = source.matching(
        rf"(requirements[-_./]{word}|{word}[-_./]requirements|requirements/{word}[-_]\w+)\.txt"
    )
    lists = Table({"dev": tool["uv"]["dev-dependencies"].value})
    pdm = tool["pdm"]["dev-dependencies"]
    packages = [line for table in (lists, pdm) for n in fitting(table) for line in table[n].lines()]
    return Needs(extras, fitting(pyproject["dependency-groups"]), files, _plain(packages))


def _from_runners(source: CommitFiles, manifests: Manifests) -> Needs:
    """What tox, Hatch or setuptools would install to run the tests."""
    tool = manifests.pyproject["tool"]
    environments = [manifests.tox["testenv"], tool["tox"]["env_run_base"]]
    hatch = tool["hatch"]["envs"]
    environments.append(hatch["hatch-test"] or hatch["test"] or hatch["default"])

    def listed(*keys: str) -> list[str]:
        return [line for table in environments for key in keys for line in table[key].lines()]

    lines = listed("deps", "dependencies", "extra-dependencies")
    lines += manifests.setup_py["tests_require"].lines()
    lines += manifests.setup_cfg["options"]["tests_require"].lines()
    files = [re.sub(r"^-r\s*(\{\w+\}/)?", "", line) for line in lines if line.startswith("-r")]
    return Needs(
        _plain(listed("extras", "features")),
        _plain(listed("dependency_groups")),
        [name for name in files if name in source],
        _plain(lines),
    )


def _plain(lines: list[str]) -> list[str]:
    """Leave out options, substitutions and lines that hold only under a condition."""
    bare = (line.partition(" #")[0].strip() for line in lines)
    return [line for line in bare if re.fullmatch(r"[A-Za-z0-9][^:{}]*", line)]


def _setup_arguments(text: str) -> Table:
    found: dict[str, object] = {}
    with suppress(SyntaxError, ValueError):
        nodes = list(ast.walk(ast.parse(text)))
        assigned = {
            target.id: node.value
            for node in nodes
            if isinstance(node, ast.Assign)
            for target in node.targets
            if isinstance(target, ast.Name)
        }

        def value(node: ast.expr | None, depth: int = 0) -> object:
            if isinstance(node, ast.Name) and depth < 10:
                return value(assigned.get(node.id), depth + 1)
            if isinstance(node, ast.Dict):
                return {str(value(key, 10)): None for key in node.keys}
            if isinstance(node, ast.Call):
                return {keyword.arg: None for keyword in node.keywords if keyword.arg}
            if isinstance(node, ast.List | ast.Tuple):
                return [value(entry, 10) for entry in node.elts if isinstance(entry, ast.Constant)]
            return node.value if isinstance(node, ast.Constant) else None

        for node in nodes:
            if isinstance(node, ast.keyword) and node.arg in ("extras_require", "tests_require"):
                found[node.arg] = value(node.value)
    return Table(found)
