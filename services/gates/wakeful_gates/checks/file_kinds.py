"""The part that a file plays: a test, what runs the tests, a list of dependencies, or code."""

import posixpath
import re
from fnmatch import fnmatchcase

from wakeful.domain.model import Sha
from wakeful.git.mirror import Mirror
from wakeful_gates.checks.diff import list_regular_files, read_files

_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__mocks__|__snapshots__|testdata|e2e)/|^testing/"
    r"|(^|/)(test[_-][^/]*|tests?\.\w+|conftest\.py)$|[._-](test|spec)s?\.\w+$|\.bats$"
)
_CONFIGURATION = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc"
    r"|(site|user)customize\.py|[^/]*\.pth|(GNUm|M|m)akefile|[^/]*\.mk|[Jj]ustfile|\.npmrc"
    r"|(jest|vitest|vite|karma|ava|playwright)\.(config|conf|setup|workspace)\.\w+|\.mocharc[^/]*"
    r"|setupTests\.\w+|\.cargo/config(\.toml)?|nextest\.toml|build\.rs|phpunit\.xml[^/]*|\.rspec)$"
)
_LOCK = re.compile(
    r"(\.lockb?|[.-]lock\.(json|ya?ml|hcl)|\.lockfile|(^|/)(go(\.work)?\.sum|npm-shrinkwrap\.json"
    r"|Package\.resolved|pylock[^/]*\.toml))$"
)
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*\.(txt|in)"
    r"|requirements/[^/]*|package\.json|go\.(mod|work)|Cargo\.toml|Gemfile|composer\.json"
    r"|pom\.xml|build\.gradle(\.kts)?)$"
)
_CI = re.compile(
    r"^(\.github/(workflows|actions)/|\.(circleci|buildkite|ci|gitea|woodpecker)/|Jenkinsfile"
    r"|\.(gitlab-ci|travis|pre-commit-config)\.ya?ml|azure-pipelines)"
)
_DOCUMENTATION = re.compile(r"(^|/)(docs?|examples?)/|\.(md|rst|adoc|example|sample|template)$")
_BACKLOG = re.compile(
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
_PATH_IN_REPOSITORY = re.compile(r"(?!/|\.\.?(/|$))[^\0]{1,1000}")
_TEST_SCRIPT_NAME = re.compile(r"test|check|spec|verif|valid|lint|smoke|accept|\b(ci|qa)\b", re.I)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_test_config(path: str) -> bool:
    return bool(_CONFIGURATION.search(path))


def is_lock_file(path: str) -> bool:
    return bool(_LOCK.search(path))


def is_dependency_file(path: str) -> bool:
    return is_lock_file(path) or bool(_MANIFEST.search(path))


def is_ci(path: str) -> bool:
    return bool(_CI.search(path))


def is_backlog(path: str) -> bool:
    return bool(_BACKLOG.search(path))


def is_documentation(path: str) -> bool:
    return bool(_DOCUMENTATION.search(path))


def matches(path: str, pattern: str) -> bool:
    """Whether a pattern names the file or a folder above it. One with no slash holds anywhere."""
    anchored = "/" in pattern.rstrip("/")
    pattern = posixpath.normpath(pattern).strip("/")
    forms = {pattern, pattern.replace("**/", "")}
    if not anchored:
        forms.add(f"*/{pattern}")
    return any(fnmatchcase(path, form) or fnmatchcase(path, f"{form}/*") for form in forms)


async def find_scripts(mirror: Mirror, commit: Sha, command: str | None) -> dict[str, str]:
    """The files of the repository through which a command runs its tests, with their text."""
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
                # In `sh greet.sh | grep Hello`, the script is what is being tested.
                alone = match[0] == command.strip()
                if alone or _TEST_SCRIPT_NAME.search(word):
                    named.add(word)
        inside = [path for path in named - scripts.keys() if _PATH_IN_REPOSITORY.fullmatch(path)]
        blobs = await list_regular_files(mirror, commit, *inside) if inside else {}
        fresh = {path: blobs[path] for path in inside if path in blobs}
        read = await read_files(mirror, fresh)
        scripts |= read
        texts = list(read.values())
    return scripts
