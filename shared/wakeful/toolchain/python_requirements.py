"""Reads which packages a Python project declares for itself and for its tests."""

import ast
import re
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from wakeful.toolchain import tox
from wakeful.toolchain.commit_files import CommitFiles, ManifestValue

RUNTIME_FILES = r"requirements\.txt|requirements/(base|common|main|prod|production|runtime)\.txt"
_TEST_NAMES = "test|tests|testing|unit-?tests?"
_DEV_NAMES = "dev|devel|develop|development|local"
_PLUGINS = {
    r"--cov\b": "pytest-cov",
    r"--numprocesses|[ \"']-n[ =]?(auto|\d)": "pytest-xdist",
    r"--timeout\b": "pytest-timeout",
    r"--benchmark-": "pytest-benchmark",
    r"asyncio[_-]mode": "pytest-asyncio",
    r"DJANGO_SETTINGS_MODULE": "pytest-django",
}


class Requirements(Struct, frozen=True):
    """The extras, dependency groups, requirements files and packages to install."""

    extras: list[str] = []
    groups: list[str] = []
    files: list[str] = []
    packages: list[str] = []

    def __bool__(self) -> bool:
        return bool(self.extras or self.groups or self.files or self.packages)


class Manifests(Struct, frozen=True):
    """The parsed files in which a Python project can declare what it needs."""

    pyproject: ManifestValue
    setup_cfg: ManifestValue
    tox: ManifestValue
    pytest_ini: ManifestValue
    setup_py: ManifestValue
    """The `extras_require` and `tests_require` arguments, as far as setup.py spells them out."""

    @classmethod
    async def read(cls, source: CommitFiles) -> "Manifests":
        return cls(
            await source.toml("pyproject.toml"),
            await source.ini("setup.cfg"),
            await source.tox_ini(),
            await source.ini("pytest.ini"),
            _setup_arguments(await source.text("setup.py")),
        )

    def extras(self) -> list[str]:
        """Return the names of the extras that the project declares."""
        tables = (
            self.pyproject["project"]["optional-dependencies"],
            self.pyproject["tool"]["setuptools"]["dynamic"]["optional-dependencies"],
            self.setup_cfg["options.extras_require"],
            self.setup_py["extras_require"],
        )
        return sorted({name for table in tables for name in table.names()})

    def pytest_options(self) -> str:
        """Return pytest's configuration from all the manifests, as text to search."""
        tables = [self.pyproject["tool"]["pytest"], self.setup_cfg["tool:pytest"]]
        tables += [self.tox["pytest"], self.pytest_ini["pytest"]]
        return " ".join(str(table.value) for table in tables if table)


def find_test_requirements(
    source: CommitFiles, manifests: Manifests, imported: set[str]
) -> Requirements:
    """Return what the tests need, from the narrowest declaration that the project has.

    Development requirements are the last choice, since they often add linters and documentation
    tools. The extras that tox would install are always added, since tests of optional
    features are skipped without them. So are the development packages that tests import, going by
    the module names in `imported`.
    """
    needs = (
        _from_named_groups(_TEST_NAMES, source, manifests)
        or _from_runners(source, manifests)
        or _from_named_groups(_DEV_NAMES, source, manifests)
    )
    wanted = set(map(_normalize, tox.find_extras(manifests.tox)))
    wanted -= set(map(_normalize, needs.extras))
    more = [extra for extra in manifests.extras() if _normalize(extra) in wanted]
    needs = replace(needs, extras=needs.extras + more)
    return replace(
        needs, packages=needs.packages + _imported_for_development(manifests, needs, imported)
    )


def _imported_for_development(
    manifests: Manifests, needs: Requirements, imported: set[str]
) -> list[str]:
    """Return the imported packages that only a development group or extra lists."""
    pyproject = manifests.pyproject
    chosen, offered = list(needs.packages), []
    for table, installed in (
        (pyproject["dependency-groups"], needs.groups),
        (pyproject["project"]["optional-dependencies"], needs.extras),
    ):
        for name in table.names():
            if name in installed:
                chosen += table[name].lines()
            elif re.fullmatch(_DEV_NAMES, name):
                offered += _plain_requirements(table[name].lines())
    missing = set(map(_normalize, imported)) - set(map(_package_name, chosen))
    missing -= {"pytest", _normalize(pyproject["project"]["name"].text())}
    return [line for line in offered if _package_name(line) in missing]


def _package_name(requirement: str) -> str:
    return _normalize(re.split(r"[^\w.-]", requirement)[0])


def pytest_and_plugins(options: str) -> list[str]:
    """Return pytest and the plugins that these options use.

    pytest stops at an option that no plugin knows, and projects often forget to declare the plugin.
    """
    used = [name for regex, name in _PLUGINS.items() if re.search(regex, options, re.IGNORECASE)]
    return ["pytest", *used]


def _from_named_groups(pattern: str, source: CommitFiles, manifests: Manifests) -> Requirements:
    """Return the extras, groups, requirements files and packages whose names match the pattern."""

    def matching_names(table: ManifestValue) -> list[str]:
        return sorted(name for name in table.names() if re.fullmatch(pattern, name, re.IGNORECASE))

    pyproject, tool = manifests.pyproject, manifests.pyproject["tool"]
    extras = [name for name in manifests.extras() if re.fullmatch(pattern, name, re.IGNORECASE)]
    word = f"({pattern})"
    files = source.matching(
        rf"(requirements[-_./]{word}|{word}[-_./]requirements|requirements/{word}[-_]\w+)\.txt"
    )
    uv = ManifestValue({"dev": tool["uv"]["dev-dependencies"].value})
    packages: list[str] = []
    for table in (uv, tool["pdm"]["dev-dependencies"]):
        packages += [line for name in matching_names(table) for line in table[name].lines()]
    groups = matching_names(pyproject["dependency-groups"])
    return Requirements(extras, groups, files, _plain_requirements(packages))


def _from_runners(source: CommitFiles, manifests: Manifests) -> Requirements:
    """Return what tox, Hatch or setuptools would install to run the tests."""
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
    return Requirements(
        _plain_requirements(listed("extras", "features")),
        _plain_requirements(listed("dependency_groups")),
        [name for name in files if name in source],
        _plain_requirements(lines),
    )


def _normalize(extra: str) -> str:
    return re.sub(r"[-_.]+", "-", extra).lower()


def _plain_requirements(lines: list[str]) -> list[str]:
    """Leave out options, substitutions and lines that apply only to some tox environments."""
    bare = (line.partition(" #")[0].strip() for line in lines)
    return [line for line in bare if re.fullmatch(r"[A-Za-z0-9][^:{}]*", line)]


def _setup_arguments(text: str) -> ManifestValue:
    """Read `extras_require` and `tests_require` from the text of setup.py, without running it."""
    arguments: dict[str, object] = {}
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
                arguments[node.arg] = value(node.value)
    return ManifestValue(arguments)
