"""Applies the project's formatters to the files that a coder changed, before they are saved.

A formatter runs in the coder's sandbox, on a separate checkout of the commit that the task builds
on. So it reads that commit's configuration, and if it fails or hangs, the coder's files are as
they were.
"""

import asyncio
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from wakeful.domain.model import Sha, TaskSpec
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import listed, one_line, tail
from wakeful.git.checkout import check_out
from wakeful.git.command import split_fields
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove_folder
from wakeful.git.snapshot import snapshot
from wakeful.sandbox import Sandbox
from wakeful.toolchain.lint import LintTool, edited_configuration, task_is_about
from wakeful_engine.rounds.preparation import PreparedWorktree

TIMEOUT_SECONDS = 120.0
_NOT_IN_TEXT = re.compile(rb"[\x00-\x06\x0e-\x1a]")


class _FormatterFailedError(Exception):
    """A formatter failed or ran out of time."""


async def format_changes(
    mirror: Mirror, prepared: PreparedWorktree, spec: TaskSpec, log: Callable[[str], None]
) -> None:
    """Format the worktree's files that differ from the task's base. A failure is only logged."""
    state, sandbox = prepared.state, prepared.sandbox
    if not (formatters := [tool for tool in prepared.toolchain.lint if tool.formats]):
        return
    try:
        tree = await snapshot(mirror, state.start, sandbox.tree, state.leave_out)
        origins = await _list_changes(mirror, state.base, tree)
        for tool in formatters:
            if tool.covered(origins):
                await _apply(mirror, sandbox, tool, spec, state.base, origins, log)
    except (WakefulError, OSError) as error:
        log(f"The files were not formatted: {one_line(str(error))}\n")


async def _list_changes(mirror: Mirror, base: Sha, tree: Sha) -> dict[str, str]:
    """Return each changed path, with the path that it had in `base` if it was renamed."""
    listing = await mirror.git("diff-tree", "-r", "-z", "--name-status", "-M", base, tree)
    fields, origins = iter(split_fields(listing)), {}
    for status in fields:
        old = next(fields)
        origins[next(fields) if status.startswith("R") else old] = old
    return origins


async def _apply(
    mirror: Mirror,
    sandbox: Sandbox,
    tool: LintTool,
    spec: TaskSpec,
    base: Sha,
    origins: dict[str, str],
    log: Callable[[str], None],
) -> None:
    folder = Path(tempfile.mkdtemp(prefix="format-", dir=sandbox.scratch.resolve()))
    copy, tree = folder / "tree", sandbox.tree.resolve()

    async def run(paths: list[str]) -> None:
        if tool.covered(paths):
            command, stdin = tool.invocation(paths, str(copy))
            ended = await sandbox.run(command, stdin=stdin, timeout=TIMEOUT_SECONDS)
            if ended.status != 0:
                raise _FormatterFailedError(tail(ended.output, 500) or "It did not finish.")

    try:
        await check_out(mirror, base, copy)
        old = await asyncio.to_thread(_read, copy, list(origins.values()))
        new = await asyncio.to_thread(_read, tree, list(origins))
        edits = {path: (_text(old.get(path)), _text(new.get(path))) for path in origins}
        settings = edited_configuration(tool, edits, {})
        if settings and task_is_about(spec, tool, settings):
            return  # The old configuration would undo what the task asks for.
        # A configuration can import the project's packages, such as a formatter's plugins.
        for place in {tool.folder, "."}:
            if _is_inside(link := copy / place / "node_modules") and not link.exists():
                link.symlink_to(tree / place / "node_modules")

        paths = [path for path in tool.covered(new) if path not in settings and _is_text(new[path])]
        existing = [origins[path] for path in paths if origins[path] in old]
        await run(existing)
        formatted = await asyncio.to_thread(_read, copy, existing)
        # Formatting a file that was not formatted before would bury the change in other edits.
        wanted = [path for path in paths if formatted.get(origins[path]) == old.get(origins[path])]
        await asyncio.to_thread(_write, copy, {path: new[path] for path in paths})
        await run(wanted)
        results = await asyncio.to_thread(_read, copy, wanted)
        if changed := {path: data for path, data in results.items() if data and data != new[path]}:
            _write(tree, changed)
            log(f"Formatted with {tool.name}: {one_line(listed(changed))}\n")
    except _FormatterFailedError as error:
        log(f"{tool.name} failed, so the files stay as the coder left them. {error}\n")
    finally:
        await remove_folder(folder)


def _is_inside(path: Path) -> bool:
    """Return whether no link leads to the path. We are outside the sandbox, so none is followed."""
    return path.resolve() == path


def _read(root: Path, paths: list[str]) -> dict[str, bytes]:
    files = {path: root / path for path in paths}
    return {
        p: file.read_bytes() for p, file in files.items() if _is_inside(file) and file.is_file()
    }


def _write(root: Path, files: dict[str, bytes]) -> None:
    """Replace each file in one step, so that a crash leaves either its old or its new text."""
    for path, data in files.items():
        if _is_inside(file := root / path):
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=root.parent, delete=False) as draft:
                draft.write(data)
            Path(draft.name).chmod(file.stat().st_mode if file.exists() else 0o644)
            Path(draft.name).replace(file)


def _is_text(data: bytes) -> bool:
    """Return whether a file is text. A formatter of whitespace would damage any other."""
    return not _NOT_IN_TEXT.search(data)


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("utf-8-sig", "replace")
