"""Applies a series of commits to another base, as `git rebase` does, but with no checkout.

The trees are merged first, and the commits are made only if none conflicts.

Most trees are merged many at a time: the tree for a commit is the merge of the new base with all
the series up to that commit. Such merges do not depend on each other, so one process does them all.
The result counts only if it changes the same lines as the commit did. Any other commit is merged by
itself, onto the tree before it.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha, Snapshot
from wakeful.git import batches
from wakeful.git.batches import NewCommit
from wakeful.git.committer import Committer
from wakeful.git.history import Commit
from wakeful.git.mirror import Mirror

_FIRST_BATCH, _LARGEST_BATCH = 64, 256


class Replacement(NamedTuple):
    """Work that takes the place of a commit's change. The author and the date stay."""

    work: Snapshot
    only_on_conflict: bool
    message: str | None = None
    """The commit's new message, or None to keep the old one."""


class Replayed(Struct, frozen=True):
    tip: Sha
    moved: dict[str, Sha]
    """The new commit for each task's key."""
    replaced: dict[str, Snapshot]
    """The replacements that were used, by key."""


class ReplayConflictError(Exception):
    """A commit could not be replayed, because these files conflict."""

    def __init__(self, commit: Commit, files: list[str], onto: Sha) -> None:
        self.commit = commit
        self.files = files
        self.onto = onto
        """A commit with the new base and all that was replayed before. It is on no branch."""


async def replay(
    committer: Committer,
    commits: Sequence[Commit],
    onto: Sha,
    replacements: Mapping[str, Replacement] | None = None,
) -> Replayed:
    """Apply the commits to `onto`, or raise ReplayConflictError. `replacements` are by task key.

    A commit whose change is already there is dropped, unless it was empty from the start. One
    that is made again keeps its author and date.
    """
    series = _Series(committer.mirror, onto, replacements or {})
    unchanged: list[Commit] = []
    for commit in commits:
        if commit.parents[0] != series.base or series.must_replace(commit):
            break
        unchanged.append(commit)
        series.base = commit.sha
    merged = await series.merge(commits[len(unchanged) :])
    made = await _make_commits(committer, merged, series.base)
    pairs = [*((c, c.sha) for c in unchanged), *zip((c for c, _ in merged), made, strict=True)]
    moved = {key: sha for commit, sha in pairs for key in commit.keys}
    return Replayed(made[-1] if made else series.base, moved, series.replaced)


async def _make_commits(
    committer: Committer, merged: Sequence[tuple[Commit, Sha]], parent: Sha
) -> list[Sha]:
    made: list[Sha] = []
    # Only the user's own git can sign, and it takes a process for each commit.
    for commit, tree in merged:
        if not committer.config.signs or committer.problem:
            break
        made.append(parent := await committer.commit(tree, parent, commit.message, commit.author))
    variables = committer.config.variables
    unsigned = [
        NewCommit(tree, None if index else parent, commit.message, variables | commit.author)
        for index, (commit, tree) in enumerate(merged[len(made) :])
    ]
    return made + await batches.make_commits(committer.mirror, unsigned)


class _Series:
    """Merges the trees of a series of commits, in order, on top of `base`."""

    def __init__(self, mirror: Mirror, base: Sha, replacements: Mapping[str, Replacement]) -> None:
        self.base = base
        self.replaced: dict[str, Snapshot] = {}
        self._mirror = mirror
        self._replacements = replacements
        self._trees: dict[Sha, Sha] = {}

    def must_replace(self, commit: Commit) -> bool:
        replacement = self._replacements.get(commit.task or "")
        return replacement is not None and not replacement.only_on_conflict

    async def merge(self, commits: Sequence[Commit]) -> list[tuple[Commit, Sha]]:
        """Return each commit that is kept, with its new tree."""
        if not commits:
            return []
        ends = [end for commit in commits for end in (commit.parents[0], commit.sha)]
        old = self._trees = await batches.trees_of(self._mirror, [self.base, *ends])
        trees, size = [old[self.base]], _FIRST_BATCH
        while rest := commits[len(trees) - 1 :]:
            batch = rest[:size]
            # A few commits are merged as quickly one by one.
            clean = await self._merge_many(batch, trees[-1]) if len(batch) > 2 else []
            trees += clean
            if len(clean) < len(batch):
                trees.append(await self._merge_one(batch[len(clean)], trees[-1]))
            # Whatever follows a commit that needs a merge of its own was merged in vain.
            size = min(4 * len(clean) + 4, _LARGEST_BATCH)
        return [
            (self._reworded(commit), after)
            for commit, (before, after) in zip(commits, pairwise(trees), strict=True)
            if after != before or old[commit.sha] == old[commit.parents[0]]
        ]

    def _reworded(self, commit: Commit) -> Commit:
        key = commit.task or ""
        message = self._replacements[key].message if key in self.replaced else None
        return replace(commit, message=message) if message else commit

    async def _merge_one(self, commit: Commit, tree: Sha) -> Sha:
        mirror, onto = self._mirror, self.base
        if tree != self._trees[onto]:
            onto = await mirror.commit(tree, onto, "Work that landed earlier\n")
        merge = await mirror.merge(since=commit.parents[0], change=commit.sha, onto=onto)
        key = commit.task or ""
        if self.must_replace(commit) or (merge.conflicts and key in self._replacements):
            work = self.replaced[key] = self._replacements[key].work
            merge = await mirror.merge(since=work.base, change=work.commit, onto=onto)
        if merge.conflicts:
            raise ReplayConflictError(commit, merge.conflicts, onto)
        return merge.tree

    async def _merge_many(self, commits: Sequence[Commit], tree: Sha) -> list[Sha]:
        """Return the new trees of as many of the first commits as can be merged together."""
        mirror, since = self._mirror, commits[0].parents[0]
        onto = await mirror.commit(tree, since, "The new base\n")
        if not (commits := await self._batchable_prefix(commits, onto)):
            return []
        merged = await batches.merge_pairs(mirror, [(onto, commit.sha) for commit in commits])
        new = [each for each in takewhile(bool, merged or ()) if each]
        old = [self._trees[end] for end in (since, *(c.sha for c in commits[: len(new)]))]
        # Merged as a whole, a commit that takes back an earlier one's change has no effect. That
        # is wrong if the new base has made the same change.
        lines = await batches.changed_lines(mirror, [*pairwise(old), *pairwise([tree, *new])])
        agree = (ours == theirs for ours, theirs in zip(lines, lines[len(new) :], strict=False))
        return new[: len(list(takewhile(bool, agree)))]

    async def _batchable_prefix(self, commits: Sequence[Commit], onto: Sha) -> list[Commit]:
        """Return the first commits, up to one that is replaced or for which filters matter."""
        mirror, parent = self._mirror, commits[0].parents[0]
        edits, diverged = {}, set[str]()
        if await mirror.filters.are_used():
            pairs = [(onto, parent), *((commit.sha, commit.parents[0]) for commit in commits)]
            edits = await batches.changed_files(mirror, pairs)
            diverged = set(edits[onto])
        batchable = []
        for commit in commits:
            paths = edits.get(commit.sha, {}).keys()
            moves_filters = any(path.endswith(".gitattributes") for path in (*paths, *diverged))
            is_linear = commit.parents == [parent]
            if moves_filters or paths & diverged or not is_linear or self.must_replace(commit):
                break
            batchable.append(commit)
            parent = commit.sha
        return batchable
