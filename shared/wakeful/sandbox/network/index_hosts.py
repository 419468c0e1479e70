"""Finds the package indexes that a project installs from."""

import re
import tomllib
from collections.abc import Iterator, Mapping

from wakeful.domain.model import Sha
from wakeful.foundation.lru_cache import LruCache
from wakeful.git.mirror import Mirror
from wakeful.sandbox.package_indexes import read_user_config
from wakeful.toolchain.commit_files import CommitFiles

_PUBLIC_INDEXES = (
    *("pypi.org:443", "files.pythonhosted.org:443"),
    *("registry.npmjs.org:443", "registry.yarnpkg.com:443", "repo.yarnpkg.com:443"),
    *("proxy.golang.org:443", "sum.golang.org:443", "index.crates.io:443", "static.crates.io:443"),
)
_PROJECT_FILE = (
    r"(.*/)?(\.npmrc|\.yarnrc(\.yml)?|\.cargo/config\.toml|(pyproject|uv)\.toml|Pipfile"
    r"|[^/]*requirements[^/]*\.txt)"
)
_SAMPLES = re.compile(r"(^|/)(fixtures|__fixtures__|testdata|examples|node_modules|vendor)/")
_MAX_FILES = 200
_INDEX_VARIABLE = re.compile(r"(PIP|UV|NPM_CONFIG|YARN|COREPACK|CARGO|POETRY)_\w+|GOPROXY", re.I)
_INDEX_KEY = re.compile(
    r"(?i)-[if]|source|(\S*[-_:.]|npm)?(index(.url)?|registry(server)?|find.links|goproxy)"
)
_SETTING = re.compile(
    r"""^[ \t"']*([^\s="']+?)["']?(?:[ \t]*=|:?[ \t])(.*(?:\n[ \t]+https?://.*)*)""", re.M
)
"""A key and its value, which may continue on indented lines."""
_COMMENT = re.compile(r"(^|\s)[#;].*")
_URL = re.compile(r"""https?://[^\s"',|/*]+""")

_by_commit: LruCache[Sha, list[str]] = LruCache(16)


async def find_index_hosts(
    mirror: Mirror, base: Sha | None, variables: Mapping[str, str]
) -> list[str]:
    """Return the public indexes, and those that the user's settings or base's files name.

    A task's own files are not read, since a coder could name any host in them.
    """
    settings = [f"{n}={value}" for n, value in variables.items() if _INDEX_VARIABLE.fullmatch(n)]
    of_user = [url for text in (*read_user_config(), *settings) for url in _find_indexes(text)]
    of_base = await _by_commit.get(base, lambda: _read_commit(mirror, base)) if base else []
    return [*_PUBLIC_INDEXES, *of_user, *of_base]


async def _read_commit(mirror: Mirror, commit: Sha) -> list[str]:
    files = await CommitFiles.load(mirror, commit)
    names = [n for n in files.matching(_PROJECT_FILE, hidden=True) if not _SAMPLES.search(n)]
    nearest = sorted(names, key=lambda name: name.count("/"))[:_MAX_FILES]
    return [url for name in nearest for url in _find_indexes(await files.text(name))]


def _find_indexes(text: str) -> list[str]:
    """Return the servers of the indexes in a package manager's settings, in TOML or as lines."""
    try:
        settings = list(_flatten(tomllib.loads(text), ""))
    except (tomllib.TOMLDecodeError, RecursionError):
        settings = _SETTING.findall(_COMMENT.sub("", text))
    values = (value for key, value in settings if _INDEX_KEY.fullmatch(key))
    return [url for value in values for url in _URL.findall(value)]


def _flatten(value: object, key: str) -> Iterator[tuple[str, str]]:
    """Yield each text in a TOML value with its key. A `url` goes by the key of its table."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        yield from (pair for item in value for pair in _flatten(item, key))
    elif isinstance(value, dict):
        for name, item in value.items() if key != "urls" else ():
            yield from _flatten(item, key if name == "url" else name)
