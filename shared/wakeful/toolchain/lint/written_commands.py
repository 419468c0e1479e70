"""Collects the commands that a project has written down for its task runners and its CI.

They are not run as they stand. They show which tools the project uses, and on which paths.
"""

import re
import shlex
from collections.abc import Iterator

from wakeful.toolchain import makefile
from wakeful.toolchain.commit_files import CommitFiles, without_comments

_MAKE_TARGETS = ("lint", "typecheck", "type-check", "mypy", "check", "style", "format", "fmt")
_SCRIPTS = r"[Jj]ustfile|(scripts?|bin)/(lint|check|typecheck|format)(\.sh)?"
_CI_FILES = r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml"
_WRAPPERS = re.compile(
    r"\s*(- +run: +|run: +|@)?(\w+=\S* +)*"
    r"((uv|poetry|pdm|pipenv|hatch) run +(--(group|extra|with|python) \S+ +|--\S+ +)*|uvx +"
    r"|(python[\d.]*|\{envpython\}|\$[({]PYTHON[)}]) +-\w*m +|\$\{PREFIX\}|\.?venv/bin/)*"
)


async def list_commands(source: CommitFiles) -> list[str]:
    """Return each command, without a wrapper such as `uv run`."""
    tox = await source.tox_ini()
    texts = [tox[section]["commands"].text() for section in tox.names()]
    tools = (await source.toml("pyproject.toml"))["tool"]
    for runner in ("tox", "hatch", "pdm", "poe", "taskipy"):
        texts += _commands_in_table(tools[runner].value)
    texts += _commands_in_table((await source.toml("tox.toml")).value)
    for call in re.findall(r"session\.run\(([^()]*)\)", await source.text("noxfile.py")):
        words = re.findall(r"""["']([^"']*)["']|(\*?\w[\w.]*)""", call)
        texts.append(" ".join(text or "$variable" for text, _ in words))
    texts += [await makefile.recipe(source, target) or "" for target in _MAKE_TARGETS]
    texts += [await source.text(name) for name in source.matching(_SCRIPTS)]
    texts.append(await read_ci_files(source))

    text = re.sub(r"\\\n\s*", "", "\n".join(texts))
    text = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", text).replace("{toxinidir}", ".")
    steps = re.split(r"\n|&&", without_comments(text))
    return [command for step in steps if (command := unwrap(step))]


async def read_ci_files(source: CommitFiles) -> str:
    """Return the text of CI's files, which say nothing of a folder other than the root."""
    names = source.matching(_CI_FILES, hidden=True) if source.folder == "." else []
    return "\n".join([await source.text(name) for name in names])


def unwrap(command: str) -> str:
    return _WRAPPERS.sub("", command, count=1).strip()


def is_literal(arguments: str) -> bool:
    """Return whether the arguments mean the same here as where they were written."""
    return not re.search(r"[$`{}|;<>]", arguments) and not any(
        arguments.count(quote) % 2 for quote in "'\""
    )


def _commands_in_table(value: object, inside: bool = False) -> Iterator[str]:
    """Yield what stands under a key such as `commands`. A list in a list is one command's words."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _commands_in_table(part, inside or key in ("commands", "scripts", "tasks"))
    elif inside and isinstance(value, str):
        yield value
    elif inside and isinstance(value, list):
        for entry in value:
            if isinstance(entry, list):
                yield shlex.join(word for word in entry if isinstance(word, str))
            else:
                yield from _commands_in_table(entry, inside)
