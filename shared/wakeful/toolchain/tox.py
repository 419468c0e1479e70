"""Reads which extras tox installs to run a project's tests."""

import re

from wakeful.toolchain.commit_files import ManifestValue

_PYTHON_FACTOR = re.compile(r"(py|pypy|cpython)[\d.]*t?|\d\.\d+t?")
_FIRST_ALTERNATIVE = re.compile(r"\{([^,{}]*)[^{}]*\}")


def find_extras(config: ManifestValue) -> list[str]:
    """Return the extras of the first environment in tox.ini that is named for a Python version.

    A line such as `crypto: crypto` applies only to environments with that factor in their name.
    Only one environment counts, because the extras of two may exclude each other.
    """
    factors = _first_test_environment(config["tox"]["envlist"] or config["tox"]["env_list"])
    extras = []
    for line in config["testenv"]["extras"].lines():
        condition, _, names = line.partition("#")[0].rpartition(":")
        if not condition or _matches(condition, factors):
            extras += re.findall(r"[\w.-]+", names)
    return extras


def _first_test_environment(env_list: ManifestValue) -> set[str]:
    """Return its factors. Of `py{39,310}-{crypto,nocrypto}`, they are py39 and crypto."""
    uncommented = re.sub(r"#.*", "", env_list.text())
    for name in re.split(r"[,\s]+", _FIRST_ALTERNATIVE.sub(r"\1", uncommented)):
        if any(map(_PYTHON_FACTOR.fullmatch, name.split("-"))):
            return set(name.split("-"))
    return set()


def _matches(condition: str, factors: set[str]) -> bool:
    """Evaluate a condition of tox's, in which "," means or, "-" means and, and "!" means not."""
    if group := re.search(r"\{([^{}]*)\}", condition):
        before, after = condition[: group.start()], condition[group.end() :]
        return any(_matches(before + each + after, factors) for each in group[1].split(","))
    return any(
        all(
            (term.removeprefix("!") in factors) != term.startswith("!") for term in terms.split("-")
        )
        for terms in condition.replace(" ", "").split(",")
    )
