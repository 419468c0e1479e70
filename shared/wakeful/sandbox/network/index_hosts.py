"""Finds the package indexes that a project installs from."""

import re
from collections.abc import Mapping

from wakeful.domain.model import Sha
from wakeful.git.mirror import Mirror
from wakeful.sandbox.package_indexes import read_user_config

_PUBLIC_INDEXES = (
    *("pypi.org:443", "files.pythonhosted.org:443"),
    *("registry.npmjs.org:443", "registry.yarnpkg.com:443", "repo.yarnpkg.com:443"),
    *("proxy.golang.org:443", "sum.golang.org:443", "index.crates.io:443", "static.crates.io:443"),
)
_PROJECT_FILES = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".cargo/config.toml"),
    *("pyproject.toml", "uv.toml", "Pipfile", "*requirements*.txt", "requirements/*.txt"),
)
_INDEX_SETTING = re.compile(
    r"""^[ \t"']*
    (?: url | -[if] | [-\w@:.]{0,80}? (?:index|registry|find.links|goproxy) [-\w]{0,20} )
    ["']? [ \t]*[=:\s] (.* (?:\n [ \t]+ ["']? https?://.*)* )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
"""A setting that names indexes, whose value may continue on indented lines."""
_URL = re.compile(r"""https?://[^\s"',|/*]+""")


async def find_index_hosts(
    mirror: Mirror, base: Sha | None, variables: Mapping[str, str]
) -> list[str]:
    """Return the public indexes, and those that the user's settings or base's files name.

    A task's own files are not read, since a coder could name any host in them.
    """
    texts = [*read_user_config(), *(f"{name}={value}" for name, value in variables.items())]
    if base:
        search = ("--no-literal-pathspecs", "grep", "-hIE", "https?://", base, "--")
        paths = [f":(glob)**/{name}" for name in _PROJECT_FILES]
        found = await mirror.git(*search, *paths, accept=(0, 1))
        texts.append(found.decode(errors="replace"))
    values = (value for text in texts for value in _INDEX_SETTING.findall(text))
    return [*_PUBLIC_INDEXES, *(url for value in values for url in _URL.findall(value))]
