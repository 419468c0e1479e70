"""Detects setup and test commands for Python: usually uv makes a virtualenv, and pytest runs."""

import os
import posixpath
import re
import shlex
import sys
from fnmatch import fnmatchcase

from wakeful.toolchain import python_requirements
from wakeful.toolchain.commit_files import CommitFiles, DetectedCommands
from wakeful.toolchain.python_requirements import Manifests, Requirements

_VIRTUALENV = "uv venv -q --allow-existing .venv"
_PYTEST_FILES = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
_UNITTEST_FILES = r"(.*/)?test[^/]*\.py|tests?/(?!conftest|_)[^/]*\.py"
_IMPORT = "^(import +[[:alnum:]_]+|from +[[:alnum:]_.]+ +import)"
_OPTIONAL_IMPORT = "importorskip|find_spec"
_IMPORT_ANYWHERE = f"^ *{_IMPORT[1:]}|({_OPTIONAL_IMPORT})\\(.[[:alnum:]_]+"
"""Also matches the ways in which a test imports a package that may be missing."""
_RUNS_PYTEST = re.compile(r"\bpy\.?test\b", re.IGNORECASE)


async def detect(source: CommitFiles, test_text: str) -> DetectedCommands:
    """Return the commands for Python.

    `test_text` is the text of the test command and its scripts, or "" if that is not yet chosen.
    """
    manifests = await Manifests.read(source)
    test = await _detect_test(source, manifests)
    test_text = test_text or test or ""
    runner = []
    if _RUNS_PYTEST.search(test_text):
        runner = python_requirements.pytest_and_plugins(f"{manifests.pytest_options()} {test_text}")
    if steps := await _install_steps(source, manifests, runner):
        return DetectedCommands(" && ".join(steps), test)
    if not runner:
        return DetectedCommands(None, test, declared=False)
    if await _imports_undeclared_packages(source):
        # Those packages can only be in the user's own Python, so test with that one.
        fallback = f"{_VIRTUALENV} --system-site-packages && {_install(runner)}"
        setup = f"python3 -c 'import pytest' 2>/dev/null || {{ {fallback}; }}"
        return DetectedCommands(setup, test, declared=False)
    return DetectedCommands(f"{_VIRTUALENV} && {_install(runner)}", test, declared=False)


def with_virtualenv(setup: str, test_text: str) -> str:
    """Make a virtualenv before a user's setup command that runs pip without making one itself."""
    if not re.search(r"\bpip3? +(-\S+ +)*(install|sync)\b", setup):
        return setup
    if re.search(r"venv|virtualenv|conda|mamba|poetry|pipenv|--(user|system|target)\b|/pip", setup):
        return setup
    seeded = "" if re.search(r"\buv pip\b", setup) else " --seed"
    steps = [f"{_VIRTUALENV}{seeded}"]
    if _RUNS_PYTEST.search(test_text):
        steps.append(_install(python_requirements.pytest_and_plugins(test_text)))
    return " && ".join([*steps, setup])


async def _detect_test(source: CommitFiles, manifests: Manifests) -> str | None:
    options = manifests.pytest_options()
    collected, others = source.matching(_PYTEST_FILES), source.matching(_UNITTEST_FILES)
    django = "django" in await source.text("manage.py") and "settings_module" not in options.lower()
    if django and (collected or others) and not source.matching(r"(.*/)?conftest\.py"):
        return "python3 manage.py test"
    if collected or (re.search("python_files|doctest", options) and source.matching(r".*\.py")):
        return "python3 -m pytest"
    for name in others[:20]:
        if re.search(r"TestCase|^\s*(async )?def test", await source.text(name), re.MULTILINE):
            # Pass patterns rather than a list of files, so that tests added later are found too.
            within = " tests/*.py test/*.py" if not name.split("/")[-1].startswith("test") else ""
            return f"python3 -m pytest -o 'python_files=test*.py *_test.py{within}'"
    return None


async def _install_steps(source: CommitFiles, manifests: Manifests, runner: list[str]) -> list[str]:
    """Return the commands that install what the repository declares, if it declares anything.

    `runner` lists the packages of the test runner, which are installed too.
    """
    pyproject = manifests.pyproject
    imported = await _find_imports(source, _IMPORT_ANYWHERE, "*test*.py")
    needs = python_requirements.find_test_requirements(source, manifests, imported)
    add_runner = [_install(runner)] if runner else []
    runner = [package for package in runner if package not in needs.packages]
    if pyproject and (locked := await _find_uv_lock(source)):
        options = ["--all-packages"] if pyproject["tool"]["uv"]["workspace"] else []
        options += _repeat("--extra", needs.extras) + _repeat("--group", needs.groups)
        more = [*_repeat("-r", needs.files), *needs.packages, *runner]
        sync = shlex.join(["uv", "sync", "-q", *options])
        # uv puts a workspace's only virtualenv at its root.
        virtualenv = posixpath.relpath(f"/{locked.path('.venv')}", f"/{source.folder}")
        paths = _import_path_steps(source, manifests, virtualenv)
        return [sync, *paths, *([_install(more)] if more else [])]
    if "poetry.lock" in source or pyproject["tool"]["poetry"]["dependencies"]:
        poetry = pyproject["tool"]["poetry"]
        options = _repeat("--extras", needs.extras)
        options += _repeat("--with", [name for name in poetry["group"].names() if "test" in name])
        options += [] if _has_packages(source) else ["--no-root"]
        return [_VIRTUALENV, _uv_tool("poetry", "install", "-n", *options), *add_runner]
    if "Pipfile" in source and not pyproject["project"]:
        verb = "sync" if "Pipfile.lock" in source else "install"
        return [_VIRTUALENV, _uv_tool("pipenv", verb, "--dev"), *add_runner]

    files = [*source.matching(python_requirements.RUNTIME_FILES), *needs.files]
    arguments = _project_args(source, manifests, needs) + _repeat("--group", needs.groups)
    arguments += _repeat("-r", files) + needs.packages
    if not arguments:
        return []
    install = _install([*arguments, *runner])
    return [_VIRTUALENV, install, *_import_path_steps(source, manifests, ".venv")]


async def _find_uv_lock(source: CommitFiles) -> CommitFiles | None:
    """Return the folder of the project's uv.lock, which may be that of its workspace."""
    for above in source.upwards():
        if "uv.lock" in above:
            workspace = (await above.toml("pyproject.toml"))["tool"]["uv"]["workspace"]
            member, excluded = (
                any(fnmatchcase(source.folder, above.path(p.strip("./"))) for p in patterns.lines())
                for patterns in (workspace["members"], workspace["exclude"])
            )
            return above if above is source or (member and not excluded) else None
    return None


def _project_args(source: CommitFiles, manifests: Manifests, needs: Requirements) -> list[str]:
    """Return the arguments of `uv pip install` for the project, or for only its dependencies."""
    if _is_installable(source, manifests):
        return ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
    if manifests.pyproject["project"]:
        return ["-r", "pyproject.toml", *_repeat("--extra", needs.extras)]
    return []


def _is_installable(source: CommitFiles, manifests: Manifests) -> bool:
    """Return whether the project itself can be built and installed.

    A repository of loose modules often has a manifest that no build backend accepts.
    """
    pyproject = manifests.pyproject
    if "setup.py" in source:
        return True
    if manifests.setup_cfg["metadata"]["name"] and not pyproject["project"]:
        return bool(pyproject)
    has_backend = pyproject["build-system"] or pyproject["tool"]["setuptools"]
    described = pyproject["project"] or pyproject["tool"]["flit"] or pyproject["tool"]["poetry"]
    if not (has_backend and described) or pyproject["tool"]["uv"]["package"].value is False:
        return False
    return bool(_has_packages(source) or pyproject["project"]["dynamic"])


def _has_packages(source: CommitFiles) -> bool:
    return bool(source.matching(r"(?!tests?/).+/__init__\.py|src/.+"))


def _import_path_steps(source: CommitFiles, manifests: Manifests, virtualenv: str) -> list[str]:
    """Return a command that makes the project's code importable, if it cannot be installed."""
    if _is_installable(source, manifests) or not manifests.pyproject["project"]:
        return []
    folders = '"$PWD/src" "$PWD"' if source.matching(r"src/.+\.py") else '"$PWD"'
    return [f"printf '%s\\n' {folders} > \"$(echo {virtualenv}/lib/*/site-packages)/checkout.pth\""]


async def _imports_undeclared_packages(source: CommitFiles) -> bool:
    """Return whether the code imports anything but itself, the standard library and pytest."""
    imported = await _find_imports(source, _IMPORT, "*.py")
    own_modules = {part for name in source.matching(r".*\.py") for part in name[:-3].split("/")}
    return bool(imported - own_modules - sys.stdlib_module_names - {"pytest", "_pytest"})


async def _find_imports(source: CommitFiles, statement: str, files: str) -> set[str]:
    """Return the top-level modules that the matching statements in these files import."""
    tree = f"{source.commit}:{source.path('')}"
    grep = ("grep", "-h", "-o", "-a", "-E", statement, tree, "--", files)
    # Wakeful runs git with literal pathspecs, but `files` is a pattern.
    lines = await source.mirror.git(*grep, variables={"GIT_LITERAL_PATHSPECS": "0"}, accept=(0, 1))
    module = rf"^ *(?:import +|from +|(?:{_OPTIONAL_IMPORT})..)(\w+)"
    return set(re.findall(module, os.fsdecode(lines), re.M))


def _install(arguments: list[str]) -> str:
    return shlex.join(["uv", "pip", "install", "-q", *arguments])


def _uv_tool(*command: str) -> str:
    return shlex.join(["uv", "tool", "run", "-q", "--isolated", *command])


def _repeat(option: str, values: list[str]) -> list[str]:
    """Return the option before each distinct value, as in `-r a -r b`."""
    return [word for value in dict.fromkeys(values) for word in (option, value)]
