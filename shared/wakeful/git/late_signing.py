"""Signs commits that had to land unsigned, by making them again with the same content."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence

from wakeful.domain.model import Sha
from wakeful.git import history

UNSIGNED = "Some commits are unsigned."
"""How each warning about them begins."""

RunGit = Callable[..., Awaitable[bytes]]
Sign = Callable[[Sha, Sequence[Sha], str, Mapping[str, str]], Awaitable[Sha]]
"""Makes a signed commit from a tree, its parents, its message and its author's variables."""


async def unsigned_commits(git: RunGit, tip: Sha, base: str) -> set[Sha]:
    """Return the commits that `tip` has and `base` lacks, and that carry no signature."""
    listing = await git("rev-list", "--header", tip, f"^{base}", "--")
    headers = [entry.partition(b"\n\n")[0] for entry in listing.split(b"\0") if entry]
    unsigned = (header for header in headers if not re.search(rb"^gpgsig", header, re.MULTILINE))
    return {header.split()[0].decode() for header in unsigned}


async def sign_commits(git: RunGit, sign: Sign, tip: Sha, base: str) -> Sha:
    """Sign Wakeful's unsigned commits after `base`, and return the new tip. No ref is moved.

    Every commit on top of one is made again too. Trees, messages, authors and their dates stay.
    """
    unsigned, new = await unsigned_commits(git, tip, base), dict[Sha, Sha]()
    listing = await git(*history.LOG, "--topo-order", "--reverse", tip, f"^{base}", "--")
    for commit in history.parse_log(listing):
        parents = [new.get(parent, parent) for parent in commit.parents]
        if parents != commit.parents or (commit.trailers and commit.sha in unsigned):
            tree = f"{commit.sha}^{{tree}}"
            new[commit.sha] = await sign(tree, parents, commit.message, commit.author)
    return new.get(tip, tip)
