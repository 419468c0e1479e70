"""Reads what a Makefile's target would run, without running make."""

import re

from wakeful.toolchain.commit_files import CommitFiles

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(
    r"^([^\s#:=][^\n#:=]*)::?(?![:=])([^\n]*)((?:\n(?:\t[^\n]*|#[^\n]*|(?=\n)))*)", re.M
)
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?+]*= *(.*)", re.M)


async def recipe(source: CommitFiles, target: str) -> str | None:
    """The commands of a target and of those it depends on. None if there is no such target."""
    name = next((name for name in _NAMES if name in source), "")
    text = (await source.text(name)).replace("\\\n", " ")
    rules: dict[str, tuple[list[str], str]] = {}
    for names, rest, commands in _RULE.findall(text):
        before, _, inline = rest.partition("#")[0].partition(";")
        for rule in names.split():
            earlier, written = rules.get(rule, ([], ""))
            rules[rule] = ([*earlier, *before.split()], f"{written}\n{inline}{commands}")
    if target not in rules:
        return None
    reached = [target]
    for rule in reached:
        reached += [
            needed for needed in rules[rule][0] if needed in rules and needed not in reached
        ]
    variables = dict(_VARIABLE.findall(text))
    commands = "".join(rules[rule][1] for rule in reached)
    return re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), commands)
