"""Reads what a Makefile's target would run, without running make."""

import re
from collections import defaultdict

from wakeful.toolchain.commit_files import CommitFiles

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(
    r"^([^\s#:=][^\n#:=]*)::?(?![:=])([^\n]*)((?:\n(?:\t[^\n]*|#[^\n]*|(?=\n)))*)", re.M
)
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?+]*= *(.*)", re.M)


async def recipe(source: CommitFiles, target: str) -> str | None:
    """Return the commands of a target and its prerequisites, or None if there is no such target."""
    name = next((name for name in _NAMES if name in source), "")
    text = (await source.text(name)).replace("\\\n", " ")
    prerequisites: dict[str, list[str]] = defaultdict(list)
    recipes: dict[str, str] = defaultdict(str)
    for targets, rest, commands in _RULE.findall(text):
        needed, _, inline = rest.partition("#")[0].partition(";")
        for rule in targets.split():
            prerequisites[rule] += needed.split()
            recipes[rule] += f"\n{inline}{commands}"
    if target not in recipes:
        return None
    reached = [target]
    for rule in reached:
        reached += [name for name in prerequisites[rule] if name in recipes and name not in reached]
    variables = dict(_VARIABLE.findall(text))
    commands = "".join(recipes[rule] for rule in reached)
    return re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), commands)
