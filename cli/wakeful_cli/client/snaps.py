"""Finds the programs from snaps that a project's commands would run.

A snap is started by snap-confine, which needs privileges that nothing in a sandbox can gain.
"""

import asyncio
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wakeful.coders.lineup import Lineup
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import listed
from wakeful.git.mirror import Mirror
from wakeful.sandbox.program_folders import search_path
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain, makefile
from wakeful.toolchain.commit_files import CommitFiles
from wakeful_cli.client.detected_settings import detect_coder
from wakeful_cli.client.repository import Repository

_WORD = re.compile(r"[\w./+][\w./+-]*")
_COMMENT = re.compile(r"(?:^|\s)#(?!!).*")
_WRAPPED = re.compile(r"^\s*exec (\S*/snap/bin/\S+)", re.MULTILINE)
_SCRIPT_BYTES = 8192


def warn_of_snaps(repository: Repository, base: str, settings: Settings) -> str | None:
    """Return a warning that names the snaps that would be started in the sandbox, if any would."""
    if not shutil.which("snap"):
        return None
    with repository.shallow_mirror(base) as (mirror, commit):
        words = asyncio.run(_words_of_commands(mirror, commit, settings))
    lineup = Lineup(settings)
    coders = filter(None, [lineup.own, *lineup.fallbacks, lineup.stronger])
    words.update(filter(None, (detect_coder(coder.settings) for coder in coders)))
    if not (snaps := _find_snaps(words)):
        return None
    return (
        f"These programs come from snaps, which cannot start in the sandbox: {listed(snaps)}. "
        "Install them in another way, and put those copies first on PATH."
    )


async def _words_of_commands(mirror: Mirror, commit: str, settings: Settings) -> set[str]:
    """Return the words of the commands, and of the scripts and make targets that those name."""
    commands = [settings.coder_command, settings.acp_command, settings.scanner]
    commands += [settings.setup, settings.test, *settings.lint]
    # The check of the tests reports a project that has no test command.
    with suppress(InvalidError):
        toolchain = await find_toolchain(mirror, commit, settings)
        commands += [toolchain.setup, toolchain.test, *(tool.command for tool in toolchain.lint)]
    files = await CommitFiles.load(mirror, commit, settings.folder or ".")
    words: set[str] = set()
    texts = list(filter(None, commands))
    for text in texts:
        found = set(_WORD.findall(_COMMENT.sub("", text)))
        for word in found - words:
            script = await files.text(word.removeprefix("./"))
            is_shell = word.endswith(".sh") or re.match(r"#!.*sh\b", script)
            texts.append(script if is_shell else _shebang(script))
            if "make" in found | words:
                texts.append(await makefile.recipe(files, word) or "")
        words |= found
    return words


def _find_snaps(words: Iterable[str]) -> list[str]:
    """Return the launchers of snaps that the words name, or that a named script hands over to."""
    path = os.pathsep.join(map(str, search_path()))
    snaps, names = set(), list(words)
    for name in names:
        is_relative = "/" in name and not name.startswith("/")
        if is_relative or not (program := shutil.which(name, path=path)):
            continue
        # Every launcher is a link to the snap command, which goes by the name it was started with.
        if Path(program).resolve().name == "snap":
            snaps.add(program)
            continue
        with suppress(OSError), Path(program).open("rb") as file:
            start = file.read(_SCRIPT_BYTES).decode(errors="replace")
            handed_to = [*_WORD.findall(_shebang(start)), *_WRAPPED.findall(start)]
            names += [other for other in handed_to if other not in names]
    return sorted(snap for snap in snaps if Path(snap).name != "snap")


def _shebang(script: str) -> str:
    return script.partition("\n")[0] if script.startswith("#!") else ""
