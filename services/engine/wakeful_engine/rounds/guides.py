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
    r"(?!(.*/)?(node_modules|vendor|third_party)/)[^.].*/(AGENTS|CLAUDE|GEMINI)\.md"
    r"|(\.github/|docs?/)?(?i:CONTRIBUTING(\.md|\.rst|\.txt|\.adoc)?)"
)

_other_guides: LruCache[Sha, list[str]] = LruCache()


async def describe_guides(mirror: Mirror, prepared: PreparedWorktree) -> list[str]:
    """Return the prompt's sections that quote the main guide and point to the others."""
    sections = [await _quote_root_guide(mirror, prepared)]
    # Base is listed and not the target, whose tip would need a new listing for every task.
    base = prepared.toolchain.commit
    if base and (paths := await _other_guides.get(base, lambda: _list_others(mirror, base))):
        sections.append(
            "## More instructions\n\nRead those that apply to your change. One for agents covers "
            f"the folder that it is in: {listed(paths, _MAX_OTHER_GUIDES)}"
        )
    return [section for section in sections if section]


async def _quote_root_guide(mirror: Mirror, prepared: PreparedWorktree) -> str:
    """Quote the guide as it is without the task's own work, or return "" if there is none."""
    state = prepared.state
    for name in _ROOT_GUIDES:
        # A checkout with no saved work in it shows that a file is missing, without a git call.
        if state.start != state.base or os.path.lexists(prepared.sandbox.tree / name):
            with suppress(GitError):
                content = await mirror.read(state.base, name)
                if text := content[:_MAX_GUIDE_BYTES].decode("utf-8-sig", errors="replace").strip():
                    return f"## {name}\n\n{text}"
    return ""


async def _list_others(mirror: Mirror, commit: Sha) -> list[str]:
    """List the nested guides and CONTRIBUTING, with those nearest to the root first."""
    paths = filter(_OTHER_GUIDE.fullmatch, await mirror.files(commit))
    return [one_line(storable(path)) for path in sorted(paths, key=lambda p: (p.count("/"), p))]
