"""Finds the repository's instructions for coding agents and contributors, for the prompt."""

import os
import re
from contextlib import suppress

from wakeful.domain.model import Sha
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.text import listed, one_line, storable
from wakeful.git.command import GitError
from wakeful.git.mirror import Mirror
from wakeful_engine.rounds.preparation import PreparedWorktree

_MAX_GUIDE_BYTES = 32 * 1024
_MAX_OTHER_GUIDES = 20
_ROOT_GUIDES = (
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"),
    *(".github/copilot-instructions.md", ".cursorrules", ".windsurfrules", "CONVENTIONS.md"),
)
"""The files in which coding agents look for instructions. The prompt quotes the first one found."""
_OTHER_GUIDE = re.compile(
    r".+/(AGENTS|CLAUDE|GEMINI)\.md"
    r"|(\.github/|docs?/(source/)?)?(?i:CONTRIBUTING(/index)?(\.md|\.rst|\.txt|\.adoc)?)"
)
_NOT_OURS = re.compile(r"(^|/)(node_modules|vendor|third_party|\.?venv|fixtures|testdata)/")
_CHANGELOG_FOLDER = re.compile(r"(\.changeset|changelog\.d|newsfragments|releasenotes/notes)/")
_CHANGELOG_FILE = re.compile(r"(docs/)?(CHANGELOG|CHANGES|HISTORY|NEWS)(\.(md|rst|txt))?", re.I)
_UNRELEASED = re.compile(rb"^[^\n]{0,30}\bunreleased\b", re.I | re.M)

_guides: LruCache[Sha, list[str]] = LruCache()
_changelogs: LruCache[Sha, str] = LruCache()


async def describe_guides(mirror: Mirror, prepared: PreparedWorktree) -> list[str]:
    """Return the prompt's sections that quote the main guide, and name the other files."""
    # Base is listed and not the target, whose tip would need a new listing for every task.
    base = prepared.toolchain.commit
    guides = await _guides.get(base, lambda: _list_guides(mirror, base)) if base else []
    name, text = await _read_root_guide(mirror, prepared, guides)
    sections = [f"## {name}\n\n{text}"] if text else []
    if others := [path for path in guides if path != name]:
        sections.append(
            "## More instructions\n\nRead those that apply to your change. A guide in a source "
            f"folder covers that folder: {listed(others, _MAX_OTHER_GUIDES)}"
        )
    if base and (place := await _changelogs.get(base, lambda: _find_changelog(mirror, base))):
        sections.append(
            f"## The changelog\n\nThe project records its changes in `{place}`. If its users would "
            "notice yours, add an entry there, in the usual form."
        )
    return sections


async def _find_changelog(mirror: Mirror, commit: Sha) -> str:
    """Return the folder of changelog entries, or else a hand-written changelog, or nothing."""
    paths = await mirror.files(commit)
    if folder := next(filter(None, map(_CHANGELOG_FOLDER.match, paths)), None):
        return folder[0]
    for path in filter(_CHANGELOG_FILE.fullmatch, paths):
        with suppress(GitError):
            # A changelog that a release tool writes has no such heading.
            if _UNRELEASED.search((await mirror.read(commit, path))[:_MAX_GUIDE_BYTES]):
                return path
    return ""


async def _read_root_guide(
    mirror: Mirror, prepared: PreparedWorktree, known: list[str]
) -> tuple[str, str]:
    """Return the main guide's name, and its text without the task's own work. Both may be empty."""
    state = prepared.state
    for name in _ROOT_GUIDES:
        # Asking git for each name would be slow. Only a file that base or the checkout has is read.
        if name in known or os.path.lexists(prepared.sandbox.tree / name):
            with suppress(GitError):
                content = await mirror.read(await mirror.filters.clear(state.base), name)
                if text := content[:_MAX_GUIDE_BYTES].decode("utf-8-sig", errors="replace").strip():
                    return name, text
    return "", ""


async def _list_guides(mirror: Mirror, commit: Sha) -> list[str]:
    """List every guide, with those nearest to the root first."""
    paths = [
        path
        for path in await mirror.files(commit)
        if path in _ROOT_GUIDES or (_OTHER_GUIDE.fullmatch(path) and not _NOT_OURS.search(path))
    ]
    return [one_line(storable(path)) for path in sorted(paths, key=lambda p: (p.count("/"), p))]
