"""Classifies files by their paths, and finds the scripts that a test command runs."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from wakeful.domain.model import Sha
from wakeful.git.mirror import Mirror
from wakeful_gates.checks.diff import list_regular_files, read_files


def _path_matcher(pattern: str, flags: int = 0) -> Callable[[str], bool]:
    regex = re.compile(pattern, flags)
    return lambda path: bool(regex.search(path))


is_test = _path_matcher(
    r"(^|/)(tests?|specs?|__tests__|__mocks__|__snapshots__|testdata|e2e)/|^testing/"
    r"|(^|/)(test[_-][^/]*|tests?\.\w+|conftest\.py)$|[._-](test|spec)s?\.\w+$|\.bats$"
)
"""Whether a file is a test, or lies in a folder of tests."""
is_test_config = _path_matcher(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc"
    r"|(site|user)customize\.py|[^/]*\.pth|(GNUm|M|m)akefile|[^/]*\.mk|[Jj]ustfile|\.npmrc"
    r"|(jest|vitest|vite|karma|ava|playwright)\.(config|conf|setup|workspace)\.\w+|\.mocharc[^/]*"
    r"|setupTests\.\w+|\.cargo/config(\.toml)?|nextest\.toml|build\.rs|phpunit\.xml[^/]*|\.rspec)$"
)
"""Whether a file can change how the tests are run."""
is_lock_file = _path_matcher(
    r"(\.lockb?|[.-]lock\.(json|ya?ml|hcl)|\.lockfile|(^|/)(go(\.work)?\.sum|npm-shrinkwrap\.json"
    r"|Package\.resolved|pylock[^/]*\.toml))$"
)
_is_manifest = _path_matcher(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*\.(txt|in)"
    r"|requirements/[^/]*|package\.json|go\.(mod|work)|Cargo\.toml|Gemfile|composer\.json"
    r"|pom\.xml|build\.gradle(\.kts)?)$"
)
is_ci = _path_matcher(
    r"^(\.github/(workflows|actions)/|\.(circleci|buildkite|ci|gitea|woodpecker)/|Jenkinsfile"
    r"|\.(gitlab-ci|travis|pre-commit-config)\.ya?ml|azure-pipelines)"
)
is_documentation = _path_matcher(
    r"(^|/)(docs?|examples?)/|\.(md|rst|adoc|example|sample|template)$"
)
is_backlog = _path_matcher(
    r"(^|/)([^/]*[._-])?(todos?|tasks|backlog|prd|issues)([._-][^/]*)?"
    r"\.(md|markdown|txt|jsonl?|toml|[ct]sv)$|(^|/)(todo$|(backlog|tasks)/.*\.md$)",
    re.I,
)

_TASK_RUNNER_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
}
_EXECUTED_WORD = re.compile(
    r"""(?:^|[;&|(]|": ")\s*[@-]*(?:\w+=\S*\s+)*"""
    r"""(?:(?:exec|corepack|(?:uv|poetry) run|npx(?:\s+--\S+)*)\s+)?"""
    r"""(?:(?:(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl|source|\.)\s+(?:-\w+\s+)*)?"""
    r"""(?:"([^"\n]+)"|'([^'\n]+)'|([\w./-]+))""",
    re.M,
)
"""The program or script that a shell command, make recipe or package.json script runs.

It skips variable assignments, wrappers such as `uv run`, and interpreters with their flags.
"""
_PATH_IN_REPOSITORY = re.compile(r"(?!/|\.\.?(/|$))[^\0]{1,1000}")
_TEST_SCRIPT_NAME = re.compile(r"test|check|spec|verif|valid|lint|smoke|accept|\b(ci|qa)\b", re.I)


def is_dependency_file(path: str) -> bool:
    return is_lock_file(path) or _is_manifest(path)


def matches(path: str, pattern: str) -> bool:
    """Return whether a glob matches the file or a folder above it.

    As in `.gitignore`, a pattern with no slash matches at any depth.
    """
    anchored = "/" in pattern.rstrip("/")
    pattern = posixpath.normpath(pattern).strip("/")
    forms = {pattern, pattern.replace("**/", "")}
    if not anchored:
        forms.add(f"*/{pattern}")
    return any(fnmatchcase(path, form) or fnmatchcase(path, f"{form}/*") for form in forms)


async def find_scripts(
    mirror: Mirror, commit: Sha, command: str | None, folder: str
) -> dict[str, str]:
    """Return the text of each file in the commit through which a command runs its tests.

    The command runs in `folder`, and the paths returned are from the root.
    Scripts are followed into the scripts that they run. A script counts only if it is the whole
    command or has a name like a test's: in `sh greet.sh | grep Hello` it is the code under test.
    """
    if not command:
        return {}
    scripts: dict[str, str] = {}
    texts = [command]
    while texts:
        named: set[str] = set()
        for text in texts:
            for match in _EXECUTED_WORD.finditer(text):
                word = posixpath.normpath(match[1] or match[2] or match[3])
                named.update(_TASK_RUNNER_FILES.get(word, ()))
                if match[0] == command.strip() or _TEST_SCRIPT_NAME.search(word):
                    named.add(word)
        named = {posixpath.normpath(posixpath.join(folder, name)) for name in named}
        paths = [path for path in named - scripts.keys() if _PATH_IN_REPOSITORY.fullmatch(path)]
        blobs = await list_regular_files(mirror, commit, *paths) if paths else {}
        found = await read_files(mirror, {path: blobs[path] for path in paths if path in blobs})
        scripts |= found
        texts = list(found.values())
    return scripts
