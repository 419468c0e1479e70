"""Keeps a task from undoing earlier work by accident, as after `git reset --hard HEAD~1`.

If the coder moved its checkout to another commit, its change is taken from that commit and applied
to the right one. Old files that were restored in any other way show only in their content.
"""

import difflib
import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed, one_line, quote
from wakeful.git.command import GitError, split_fields
from wakeful.git.mirror import Mirror

_RECENT_COMMITS = 20
_RAW = ("-r", "-z", "--raw", "--no-abbrev")
_FILE_CHANGE = re.compile(r":\d+ \d+ (\w+) (\w+) ([A-Z])\d*")
_REVERT = re.compile(r"\b(revert|roll(ing)?[ -]?back|back out)", re.I)
_REMOVE = re.compile(r"\b(undo|back to\b|restor|remov|delet|drop|replac|rewrit)", re.I)
_WORD = re.compile(r"[^\W\d_]{3,}")
_COMMON_WORDS = {"the", "and", "for", "not", "with", "from", "into", "that", "when", "add", "test"}

_Lines = frozenset[bytes]


class _FileChange(Struct, frozen=True):
    path: str
    old: Sha | None
    new: Sha | None
    """`old` and `new` are blobs, or None where there is no file."""


class _Commit(Struct, frozen=True):
    subject: str
    is_task: bool
    changes: list[_FileChange]


async def is_based_on(mirror: Mirror, work: Sha, other: Sha, base: Sha) -> bool:
    """Return whether the files of `work` came from `other`, and not from `base`.

    HEAD alone cannot tell, since `git reset --soft` moves it and leaves the files as they are. The
    files came from whichever commit they differ from less.
    """

    async def distance(commit: Sha) -> int:
        rows = split_fields(await mirror.git("diff-tree", "-r", "-z", "--numstat", commit, work))
        return len(rows) + sum(int(n) for row in rows for n in row.split("\t")[:2] if n.isdigit())

    return other != base and await distance(other) < await distance(base)


async def describe_undone_work(mirror: Mirror, base: Sha, work: Sha, request: str) -> str | None:
    """Return which recent commits the work takes back, although the task's `request` does not ask.

    One file is enough for another task's commit. It takes two for the user's commits, because
    putting one file back is the usual fix for a regression.
    """
    if _REVERT.search(request):
        return None
    try:
        return await _find_undone_work(mirror, base, work, request)
    except GitError:
        if mirror.store.partial_marker.exists():
            return None  # A partial clone has no old files to compare with while it is offline.
        raise


async def _find_undone_work(mirror: Mirror, base: Sha, work: Sha, request: str) -> str | None:
    changes = list(_parse_changes(split_fields(await mirror.git("diff-tree", *_RAW, base, work))))
    edited = {change.path: change for change in changes if change.old}
    if not edited:
        return None
    earlier = [
        (commit, change)
        for commit in await _list_recent_commits(mirror, base)
        for change in commit.changes
        if change.path in edited and not _asks_to_remove(request, commit, change.path)
    ]
    if not any(commit.is_task for commit, _ in earlier) and len(edited) < 2:
        return None
    lines = await _read_lines(mirror, [*changes, *(change for _, change in earlier)])
    undone = {
        change.path: commit
        for commit, change in reversed(earlier)
        if _undoes(edited[change.path], change, changes, lines)
    }
    if len(undone) < 2 and not any(commit.is_task for commit in undone.values()):
        return None
    subjects = listed(dict.fromkeys(quote(commit.subject) for commit in undone.values()), 3)
    return f"It undoes earlier work ({subjects}) in: {one_line(listed(sorted(undone)))}."


def _asks_to_remove(request: str, commit: _Commit, path: str) -> bool:
    """Return whether the request has a word such as "remove", and names the file or the commit."""

    def words(text: str) -> set[str]:
        return {word.removesuffix("s") for word in _WORD.findall(text.lower())} - _COMMON_WORDS

    # A subject's first word is a verb or a type, which says nothing about what the commit added.
    names = words(f"{commit.subject.partition(' ')[2]} {PurePosixPath(path).stem}")
    return bool(_REMOVE.search(request) and (path in request or names & words(request)))


def _undoes(
    ours: _FileChange,
    earlier: _FileChange,
    changes: list[_FileChange],
    lines: dict[Sha | None, _Lines],
) -> bool:
    """Return whether all that `earlier` added to a file is gone, and all it removed is back."""
    before, after, base, now = (lines[b] for b in (earlier.old, earlier.new, ours.old, ours.new))
    gained, lost = (after - before) & base, before - after - base
    others = [change for change in changes if change is not ours]
    added_elsewhere = {line for c in others for line in lines[c.new] - lines[c.old]}
    is_moved = len(gained & added_elsewhere) * 2 > len(gained)
    if is_moved or any(change.new == ours.old and not change.old for change in others):
        return False
    if ours.new == earlier.old:
        return True
    if None in (earlier.old, ours.new) or not (gained or lost) or gained & now or lost - now:
        return False
    # A few new lines that give way to similar ones have been edited, and not taken back.
    similar = (difflib.get_close_matches(line, now - base, 1, 0.75) for line in gained)
    return bool(lost) or len(gained) > 3 or not any(similar)


async def _list_recent_commits(mirror: Mirror, tip: Sha) -> list[_Commit]:
    """Return the latest commits, newest first. The repository's first one lists no changes."""
    options = (f"-{_RECENT_COMMITS}", "--first-parent", "--no-renames", *_RAW)
    header = "--format=%x00%x00%x00=%s%x00=%(trailers:key=Wakeful-Task)"
    log = await mirror.git("-c", "log.showRoot=false", "log", *options, header, tip, "--")
    records = [split_fields(record) for record in log.split(b"\0\0\0=")[1:]]
    return [
        _Commit(fields[0], any(f.startswith("=Wakeful-Task") for f in fields[:2]), changes)
        for fields in records
        if (changes := list(_parse_changes(fields)))
    ]


def _parse_changes(fields: list[str]) -> Iterator[_FileChange]:
    """Read git's raw diff format, leaving out submodules and changes of mode alone."""
    remaining = iter(fields)
    for field in remaining:
        if match := _FILE_CHANGE.fullmatch(field.lstrip("\n")):
            old, new = (blob if blob.strip("0") else None for blob in match.group(1, 2))
            path = next(remaining, "")
            if old != new and "160000" not in field[:16]:
                yield _FileChange(os.fsencode(path).decode(errors="replace"), old, new)


async def _read_lines(mirror: Mirror, changes: Iterable[_FileChange]) -> dict[Sha | None, _Lines]:
    """Return the distinct lines of each blob, without their spacing. A binary one has none."""
    blobs = {blob for change in changes for blob in (change.old, change.new) if blob}
    lines: dict[Sha | None, _Lines] = dict.fromkeys([None, *blobs], frozenset())
    request = "".join(f"{blob}\n" for blob in blobs).encode()
    sizes = await mirror.git("cat-file", "--batch-check", stdin=request)
    # A blob of a million bytes or more is compared only as a whole.
    small = re.findall(rb"^(\w+) blob \d{1,6}$", sizes, re.MULTILINE)
    reply = io.BytesIO(await mirror.git("cat-file", "--batch", stdin=b"\n".join(small)))
    while header := reply.readline().split():
        content = reply.read(int(header[2]) + 1)
        if b"\0" not in content:
            stripped = (line.strip() for line in content.splitlines())
            lines[header[0].decode()] = frozenset(filter(None, stripped))
    return lines
