"""Makes, merges and compares many commits with one git process, instead of one for each."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from wakeful.domain.model import Sha
from wakeful.git.command import GitError, decode_line, split_fields
from wakeful.git.committer import WAKEFUL
from wakeful.git.mirror import Mirror

_REF = "refs/wakeful/unwritten"
_DIFF_HEADER = re.compile(rb"^[0-9a-f]{40,} [0-9a-f]{40,}\n", re.MULTILINE)
_CHANGED_LINE = re.compile(
    rb"^(?!--- [\"a/]|\+\+\+ [\"b/])(?:[-+]|(?:new|deleted|old) (?:file )?mode |Binary ).*",
    re.MULTILINE,
)


class NewCommit(NamedTuple):
    tree: Sha
    parent: Sha | None
    """None stands for the commit that is made just before this one."""
    message: str = ""
    variables: Mapping[str, str] = WAKEFUL.variables("AUTHOR") | WAKEFUL.variables("COMMITTER")
    """The GIT_AUTHOR_ and GIT_COMMITTER_ variables. A date is in ISO 8601, and defaults to now."""


async def make_commits(mirror: Mirror, commits: Sequence[NewCommit]) -> list[Sha]:
    """Make unsigned commits without moving any ref, and return their hashes."""
    if not commits:
        return []
    now, stream = datetime.now(UTC).astimezone(), []

    def person(role: str, variables: Mapping[str, str]) -> str:
        name, email, date = (variables.get(f"GIT_{role}_{k}") for k in ("NAME", "EMAIL", "DATE"))
        at = datetime.fromisoformat(date) if date else now
        return f"{role.lower()} {name} <{email}> {int(at.timestamp())} {at:%z}"

    for mark, (tree, parent, message, variables) in enumerate(commits, 1):
        stream.append(
            f"commit {_REF}\nmark :{mark}\n"
            f"{person('AUTHOR', variables)}\n{person('COMMITTER', variables)}\n"
            f"data {len(os.fsencode(message))}\n{message}\n"
            f'from {parent or f":{mark - 1}"}\nM 040000 {tree} ""\n\nget-mark :{mark}\n'
        )
    # Git writes no ref for a branch that ends up empty.
    stream.append(f"reset {_REF}\n\ndone\n")
    options = ("--quiet", "--done", "--date-format=raw-permissive")
    made = await mirror.git("fast-import", *options, stdin=os.fsencode("".join(stream)))
    return decode_line(made).split()


async def trees_of(mirror: Mirror, commits: Sequence[Sha]) -> dict[Sha, Sha]:
    """Return the tree of each commit. Raise GitError if the mirror lacks one."""
    unique = list(dict.fromkeys(commits))
    request = "".join(f"{commit}^{{tree}}\n" for commit in unique).encode()
    reply = await mirror.git("cat-file", "--batch-check=%(objectname)", stdin=request)
    if b" missing" in reply:
        raise GitError(
            f"The mirror lacks a commit: {decode_line(reply.split(b' missing')[0][-47:])}"
        )
    return dict(zip(unique, decode_line(reply).split(), strict=True))


async def merge_pairs(mirror: Mirror, pairs: Sequence[tuple[Sha, Sha]]) -> list[Sha | None] | None:
    """Merge each pair of commits from their common ancestor, and return the trees.

    A pair that conflicts gets None. Filters and attributes are not considered. The whole result is
    None if git cannot do this, as before 2.39, and the caller must then merge one pair at a time.
    """
    request = "".join(f"{one} {other}\n" for one, other in pairs).encode()
    options = ("--stdin", "--name-only", "--no-messages")
    try:
        reply = await mirror.git("merge-tree", *options, stdin=request)
    except GitError:
        return None
    records = [record.split(b"\0") for record in reply.split(b"\0\0") if record]
    return [tree.decode() if is_clean == b"1" else None for is_clean, tree, *_ in records]


async def changed_lines(mirror: Mirror, trees: Sequence[tuple[Sha, Sha]]) -> list[list[bytes]]:
    """Return the lines that differ between each pair of trees, without their line numbers."""
    request = "".join(f"{old} {new}\n" for old, new in trees).encode()
    options = ("--stdin", "-r", "--patch", "--unified=0", "--no-renames")
    patches = _DIFF_HEADER.split(await mirror.git("diff-tree", *options, stdin=request))[1:]
    return [sorted(_CHANGED_LINE.findall(patch)) for patch in patches]


async def changed_files(
    mirror: Mirror, pairs: Sequence[tuple[Sha, Sha]]
) -> dict[Sha, dict[str, Sha]]:
    """For each commit and its parent, return the new blob of each path that the commit changes."""
    request = "".join(f"{commit} {parent}\n" for commit, parent in pairs).encode()
    options = ("--stdin", "--always", "-r", "-z", "--no-renames")
    edits: dict[Sha, dict[str, Sha]] = {}
    listing = iter(split_fields(await mirror.git("diff-tree", *options, stdin=request)))
    for field in listing:
        if not field.startswith(":"):
            current = edits.setdefault(field, {})
        else:
            current[next(listing)] = field.split()[3]
    return edits


async def changes_in(
    mirror: Mirror, tip: Sha, changes: Sequence[tuple[Sha, Sha]]
) -> set[tuple[Sha, Sha]]:
    """Return those of the changes that `tip` includes already. Each is a pair of old and new."""
    trees = await trees_of(mirror, [tip, *(new for _, new in changes)])
    sides = [NewCommit(trees[side], old) for old, new in changes for side in (tip, new)]
    made = await make_commits(mirror, sides)
    merged = await merge_pairs(mirror, list(zip(made[::2], made[1::2], strict=True)))
    # Where stored files conflict, their filtered forms may still merge.
    filtered = await mirror.filters.are_used()
    return {
        (old, new)
        for (old, new), tree in zip(changes, merged or [None] * len(changes), strict=True)
        if tree == trees[tip]
        or ((not merged or filtered) and await mirror.has_change(tip, since=old, change=new))
    }
