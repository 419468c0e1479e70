"""Reads which extras tox installs to run a project's tests."""

import re
import sys
from collections.abc import Iterator
from itertools import islice

from wakeful.toolchain.commit_files import ManifestValue

_MAX_EXPANSIONS = 1000
_PYTHON_FACTOR = re.compile(r"(py|pypy|cpython)[\d.]*t?|\d\.\d+t?")
_PROJECT_WITH_EXTRAS = re.compile(
    r"(?P<condition>[^:]*:)?\s*(-e\s*|--editable[ =])?(\./?|\{tox_?(ini_?dir|root)\}/?)"
    r"\[(?P<extras>[^\]]*)\]"
)
_PLATFORM_FACTORS = {
    "linux": {"linux", "lin"},
    "darwin": {"darwin", "mac", "macos", "osx"},
    "win32": {"win", "win32", "windows"},
}


def find_extras(config: ManifestValue) -> list[str]:
    """Return the extras of the test environment in tox.ini that has the most of them.

    They are listed in `extras`, or in `deps` as `.[name]`.
    A line such as `crypto: crypto` applies only to environments with that factor in their name.
    Only one environment counts, because the extras of two may exclude each other.
    """
    lines = [line.partition("#")[0] for line in config["testenv"]["extras"].lines()]
    for line in config["testenv"]["deps"].lines():
        if project := _PROJECT_WITH_EXTRAS.fullmatch(line.partition("#")[0].strip()):
            lines.append(f"{project['condition'] or ''}{project['extras']}")
    # Substitutions, such as {[base]extras}, are skipped.
    rules = [rule for line in lines if "}" not in (rule := line.rpartition(":"))[2]]

    def extras_for(factors: set[str]) -> list[str]:
        chosen = (names for condition, _, names in rules if _matches(condition, factors))
        return re.findall(r"[\w.-]+", " ".join(chosen))

    env_list = config["tox"]["envlist"] or config["tox"]["env_list"]
    return max(map(extras_for, _test_environments(env_list.text())), key=len)


def _test_environments(env_list: str) -> Iterator[set[str]]:
    """Yield the factors of each environment named for a Python, as if for this machine's."""
    major, minor = sys.version_info[:2]
    here = {f"py{major}{minor}", f"py{major}.{minor}", f"{major}.{minor}"}
    here |= _PLATFORM_FACTORS.get(sys.platform, set())
    yield here
    for pattern in re.findall(r"(?:[^\s,{}]|\{[^{}]*\})+", re.sub(r"#.*", "", env_list)):
        for name in islice(_expand(pattern), _MAX_EXPANSIONS):
            factors = set(name.split("-"))
            if pythons := set(filter(_PYTHON_FACTOR.fullmatch, factors)):
                yield here | factors.difference(pythons, *_PLATFORM_FACTORS.values())


def _matches(condition: str, factors: set[str]) -> bool:
    """Evaluate a condition of tox's, in which "," means or, "-" means and, and "!" means not."""
    expanded = ",".join(islice(_expand(condition.replace(" ", "")), _MAX_EXPANSIONS))
    return not condition or any(
        all((term.lstrip("!") in factors) != term.startswith("!") for term in terms.split("-"))
        for terms in expanded.split(",")
    )


def _expand(pattern: str) -> Iterator[str]:
    """Expand braces, so that `py{39,310}` gives py39 and py310."""
    if not (group := re.search(r"\{([^{}]*)\}", pattern)):
        yield pattern
        return
    for choice in group[1].split(","):
        yield from _expand(pattern[: group.start()] + choice.strip() + pattern[group.end() :])
