"""Chooses the setup and test commands, from the settings or else from a commit's files."""

import re
import shlex
import time
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.text import listed, one_line
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings
from wakeful.toolchain import folders, go_and_rust, makefile, node, python
from wakeful.toolchain.commit_files import CommitFiles, DetectedCommands, without_comments
from wakeful.toolchain.coverage_threshold import FullCoverage, find_full_coverage
from wakeful.toolchain.lint import LintTool, find_lint_tools

_PROGRAMS = {
    "python": r"python[\d.]*|py\.?test|uv|poetry|pipenv|coverage|mypy|ruff",
    "node": r"node|npm|npx|pnpm|yarn|bun|jest|vitest|mocha|tsc",
    "go": r"go +\w+|gotestsum",
    "rust": r"cargo",
}
_MANIFESTS = {
    "python": r"pyproject\.toml|setup\.py|requirements\.txt",
    "node": r"package\.json",
    "go": r"go\.(mod|work)",
    "rust": r"Cargo\.toml",
}
_NEEDS_OTHER_TOOLS = re.compile(r"\b(docker|podman|tox|nox|hatch|pdm|conda|poetry|pipenv|sudo)\b")
"""Programs that need a daemon, another interpreter or an environment that a fresh checkout lacks.
"""
_OTHER_VIRTUALENV = re.compile(r"(?<![\w.-])(?!(\.venv|usr|local)/)[\w.-]+/bin/(activate|py)")
"""A virtualenv that the project's own instructions create, and that setup does not."""
_PYTHON_VERSION = re.compile(r"(?:python=?|(?<![<>=] )(?<=\s))(3\.\d+)\b")


class Toolchain(Struct, frozen=True):
    """A project's setup and test commands. None means that there is nothing to run."""

    setup: str | None
    test: str | None
    commit: Sha | None = None
    """The commit they were detected from. No task wrote it, so its setup may fill the cache."""
    folder: str = "."
    """Where the commands run, as a path from the repository's root. See `in_folder`."""
    folder_advice: str | None = None
    """Suggests the `folder` setting, if tests were detected above the projects that hold them."""
    lint: tuple[LintTool, ...] = ()
    """The project's linters and type checkers, followed by its formatters."""
    is_setup_detected: bool = False
    """True if Wakeful wrote the setup command, which then does nothing but install."""
    full_coverage: FullCoverage | None = None
    """What the tests must execute all of, if the project's own checks require 100% coverage."""


def in_folder(command: str, folder: str | None) -> str:
    """Return a shell command that runs `command` in a folder of the checkout.

    The shell changes folder inside the sandbox, since a change can delete it or make it a link.
    """
    if folder in (None, "."):
        return command
    return f"cd {shlex.quote(f'./{folder}')} || exit; {command}"


_cache: LruCache[tuple[object, ...], Toolchain] = LruCache()


async def find_toolchain(mirror: Mirror, commit: Sha, settings: Settings) -> Toolchain:
    """Return the commands that the settings give, and detect those that they leave out.

    Raise InvalidError if no test command is given or found.
    """
    folder = settings.folder or "."

    async def detect() -> Toolchain:
        source = await CommitFiles.load(mirror, commit, folder)
        return replace(
            await _detect(source, settings.setup, settings.test),
            lint=await find_lint_tools(source, settings.lint),
            is_setup_detected=settings.setup is None,
            full_coverage=await find_full_coverage(source),
        )

    # Cache the result for only a minute, since it also depends on which programs are installed.
    key = (commit, folder, settings.setup, settings.test, settings.lint, time.monotonic() // 60)
    return await _cache.get(key, detect)


async def with_setup_of(mirror: Mirror, commit: Sha, toolchain: Toolchain) -> Toolchain:
    """Return base's toolchain, with the setup that a later commit needs if that differs.

    A detected command spells out what base declares, such as the packages in tox.ini, and a change
    may declare more. Its command shares no installation, since a task had a hand in it.
    """
    if not (toolchain.is_setup_detected and toolchain.setup) or commit == toolchain.commit:
        return toolchain

    async def detect() -> Toolchain:
        source = await CommitFiles.load(mirror, commit, toolchain.folder)
        return await _detect(source, None, toolchain.test or "none")

    with suppress(InvalidError):
        found = await _cache.get((commit, toolchain.folder, toolchain.test), detect)
        if found.setup and found.setup != toolchain.setup:
            return replace(toolchain, setup=found.setup, commit=None)
    return toolchain


async def find_project_folder(mirror: Mirror, commit: Sha, place: str) -> str | None:
    """Return the folder of the project that a user who is in `place` is working on."""
    return await folders.find_enclosing_project(await CommitFiles.load(mirror, commit, place))


async def _detect(source: CommitFiles, setup: str | None, test: str | None) -> Toolchain:
    commit, folder = source.commit, source.folder
    if folder != "." and not source:
        raise InvalidError(
            f'folder is "{folder}", but base has no such folder. Commit it, or give --folder '
            "another path from the repository's root."
        )
    advice = None
    if test is None:
        advice = await _suggest_folder(source)
        test = await _detect_test(source, advice)
    test_text = await _expand_scripts(source, test)
    if setup is None:
        setup = await _detect_setup(source, test_text)
    elif setup != "none":
        setup = python.with_virtualenv(setup, test_text)
    return Toolchain(
        None if setup == "none" else setup, None if test == "none" else test, commit, folder, advice
    )


async def _detect_language(source: CommitFiles, language: str, test_text: str) -> DetectedCommands:
    if language == "python":
        return await python.detect(source, test_text)
    detectors = {"node": node.detect, "go": go_and_rust.detect_go, "rust": go_and_rust.detect_rust}
    return await detectors[language](source)


async def _detect_test(source: CommitFiles, advice: str | None) -> str:
    """Return a command that runs the tests of every language found, or else a make target."""
    detected = {name: await _detect_language(source, name, "") for name in _PROGRAMS}
    tests = {name: commands.test for name, commands in detected.items() if commands.test}
    # Test files without a manifest count only if no language has both.
    with_manifest = {name: tests[name] for name in tests if source.matching(_MANIFESTS[name])}
    tests = with_manifest or tests
    recipe = await makefile.recipe(source, "test")
    if recipe is not None and (not tests or _prefers_make(recipe, list(tests))):
        return "make test"
    if tests:
        return " && ".join(tests.values())
    if await makefile.recipe(source, "check") is not None:
        return "make check"
    raise InvalidError(_explain_no_tests(source, advice))


def _prefers_make(recipe: str, languages: list[str]) -> bool:
    """Return whether `make test` is better than the detected command.

    It is only for Python, which has no standard test command, so projects keep their options in
    make.
    """
    runs_tests = re.search(r"py\.?test|unittest|manage\.py", recipe)
    is_matrix = len(set(_PYTHON_VERSION.findall(without_comments(recipe)))) > 1
    needs_more = is_matrix or _NEEDS_OTHER_TOOLS.search(recipe) or _OTHER_VIRTUALENV.search(recipe)
    return languages == ["python"] and bool(runs_tests) and not needs_more


async def _detect_setup(source: CommitFiles, test_text: str) -> str | None:
    """Return the setup for each language whose programs the test command uses.

    If it uses none, return the setup for each language that declares something to install.
    """
    patterns = {name: rf"(?<![\w.-])({programs})\b" for name, programs in _PROGRAMS.items()}
    named = [name for name, pattern in patterns.items() if re.search(pattern, test_text)]
    steps = []
    for language in named or _PROGRAMS:
        commands = await _detect_language(source, language, test_text)
        if commands.setup and (named or commands.declared):
            steps.append(commands.setup)
    return " && ".join(steps) or None


async def _expand_scripts(source: CommitFiles, test: str) -> str:
    """Return the test command's text, followed by that of the make targets and scripts it names.

    This "test text" is never run. It is searched to find which programs the tests use.
    """
    words = re.findall(r"[\w./-]+", test)
    texts = [test]
    if "make" in words:
        for target in words[words.index("make") + 1 :] or ["all"]:
            texts.append(await makefile.recipe(source, target) or "")
    for word in dict.fromkeys(re.findall(r"[\w./-]+", "\n".join(texts))):
        if not word.endswith((".js", ".ts", ".go", ".rs", ".toml", ".json", ".txt", ".md")):
            script = await source.text(word.removeprefix("./"))
            if word.endswith(".py"):
                texts += ["python", *re.findall(r"\bpytest\b", script)]
            elif word.endswith(".sh") or script.startswith("#!"):
                texts.append(re.sub(r"^\s*#(?!!).*", "", script, flags=re.MULTILINE))
    return "\n".join(texts)


async def _suggest_folder(source: CommitFiles) -> str | None:
    if not (below := await folders.list_projects_below(source)):
        return None
    where = "The repository's root" if source.folder == "." else source.folder
    return one_line(
        f"{where} is no project itself, but holds {listed(below, 5)}. To set up and test one, "
        f"give --folder {shlex.quote(below[0])}."
    )


def _explain_no_tests(source: CommitFiles, advice: str | None) -> str:
    if advice:
        why = advice
    elif manifests := source.matching("|".join(_MANIFESTS.values())):
        why = (
            f"There is a {source.path(manifests[0])}, but no test file or test script is committed."
        )
    else:
        why = "No Python, Node, Go or Rust tests and no `make test` are committed."
    return (
        f"No test command was found. {why} Give a command with --test 'COMMAND', or work without "
        "tests with --test none."
    )
