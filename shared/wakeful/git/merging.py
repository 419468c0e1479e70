"""Merges two commits with `git merge-tree`, which needs no checkout."""

from collections.abc import Collection, Sequence

from wakeful.domain.model import Sha
from wakeful.git.command import split_fields
from wakeful.git.object_store import ObjectStore


async def merge_commits(
    store: ObjectStore, sides: Sequence[Sha], driver: str = "text"
) -> tuple[Sha, list[str]]:
    """Return the merged tree and the files that conflict. Every file is merged by `driver`."""
    command = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    output = await store.git(*command, accept=(0, 1), config=[("merge.default", driver)])
    tree, *conflicts = split_fields(output)
    return tree, conflicts


async def resolve_by_union(
    store: ObjectStore, sides: Sequence[Sha], tree: Sha, paths: Collection[str]
) -> tuple[Sha, set[str]]:
    """Give these files of a merged tree the lines of both sides. Return it, and those resolved.

    A file that is binary, or that one side has deleted, still conflicts.
    """
    if not paths:
        return tree, set()
    united, conflicts = await merge_commits(store, sides, "union")
    resolved, entries = set(paths) - set(conflicts), await store.entries(united)
    return await store.edit_tree(tree, {path: entries[path] for path in resolved}), resolved
