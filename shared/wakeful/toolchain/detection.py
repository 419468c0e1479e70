"""Settles setup and test from the settings and from a commit's files."""

import re
import time

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.text import one_line
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings
from wakeful.toolchain import go_and_rust, makefile, node, python
from wakeful.toolchain.commit_files import CommitFiles, DetectedCommands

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
# These want daemons, other interpreters or environments that a fresh checkout does not have.
_NEEDS_MORE = re.compile(r"\b(docker|podman|tox|nox|hatch|pdm|conda|poetry|pipenv|sudo)\b")


class Toolchain(Struct, frozen=True):
    setup: str | None
    test: str | None
    commit: Sha | None = None
    """What they were read from. No task wrote it, so its setup may fill the shared cache."""


_found: LruCache[tuple[object, ...], Toolchain] = LruCache()


async def find_toolchain(mirror: Mirror, commit: Sha, settings: Settings) -> Toolchain:
    """Take what the settings give, and detect the rest. Having no test command is an error."""
    given = (commit, settings.setup, settings.test)
    # Only for a minute, since it also depends on which programs are installed.
    return await _found.get((*given, time.monotonic() // 60), lambda: _find(mirror, *given))


async def _find(mirror: Mirror, commit: Sha, setup: str | None, test: str | None) -> Toolchain:
    source = CommitFiles(mirror, commit, await mirror.files(commit))
    if test is None:
        test = await _test(source)
    runs = await _with_scripts(source, test)
    if setup is None:
        setup = await _setup(source, runs)
    elif setup != "none":
        setup = python.around_given_setup(setup, runs)
    return Toolchain(None if setup == "none" else setup, None if test == "none" else test, commit)


async def _part(source: CommitFiles, language: str, runs: str | None = None) -> DetectedCommands:
    if language == "python":
        return await python.detect(source, runs)
    return await {"node": node.detect, "go": go_and_rust.go, "rust": go_and_rust.rust}[language](
        source
    )


async def _test(source: CommitFiles) -> str:
    tests = {name: test for name in _PROGRAMS if (test := (await _part(source, name)).test)}
    # Loose test scripts count only where no manifest says what the repository is.
    tests = {
        name: test for name, test in tests.items() if source.matching(_MANIFESTS[name])
    } or tests
    recipe = await makefile.recipe(source, "test")
    if recipe is not None and (not tests or _make_is_the_way(recipe, list(tests))):
        return "make test"
    if tests:
        return " && ".join(tests.values())
    if await makefile.recipe(source, "check") is not None:
        return "make check"
    raise InvalidError(_nothing_found(source))


def _make_is_the_way(recipe: str, languages: list[str]) -> bool:
    """Python has no command of its own that a project's options would be kept in."""
    runs_tests = re.search(r"py\.?test|unittest|manage\.py", recipe)
    return languages == ["python"] and bool(runs_tests) and not _NEEDS_MORE.search(recipe)


async def _setup(source: CommitFiles, runs: str) -> str | None:
    """Install for the languages whose programs the test names, or else for all that ask for it."""
    named = [
        name for name, words in _PROGRAMS.items() if re.search(rf"(?<![\w.-])({words})\b", runs)
    ]
    steps = []
    for language in named or _PROGRAMS:
        part = await _part(source, language, runs)
        if part.setup and (named or part.declared):
            steps.append(part.setup)
    return " && ".join(steps) or None


async def _with_scripts(source: CommitFiles, test: str) -> str:
    """The test command, with the make targets and the repository's shell scripts that it names."""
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


def _nothing_found(source: CommitFiles) -> str:
    manifest = "|".join(_MANIFESTS.values())
    if at_root := source.matching(manifest):
        why = f"There is a {at_root[0]}, but no test file or test script is committed."
    elif below := source.matching(rf"[^/]+/({manifest})"):
        why = f"Wakeful looks at the repository's root, and not at {one_line(below[0])}."
    else:
        why = "No Python, Node, Go or Rust tests and no `make test` are committed."
    return (
        f"No test command was found. {why} Give one with --test 'COMMAND', or work without "
        "tests with --test none."
    )
