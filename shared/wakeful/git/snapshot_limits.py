"""Takes out of a snapshot what cannot be stored faithfully, and tells the coder why."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed
from wakeful.git.filter_programs import attribute_files
from wakeful.git.filters import LFS, is_configured
from wakeful.git.mirror import Mirror
from wakeful.git.object_store import TreeEntry

Correct = Callable[[str], None]
"""Receives a paragraph for the coder about each thing that was left out."""


async def keep_configuration(
    mirror: Mirror, tree: Sha, base: Sha, touched: Collection[str], correct: Correct
) -> Sha:
    """Return the tree with base's submodules and filter rules, if the touched paths change them."""
    if not any(Path(path).name in (".gitattributes", ".gitmodules") for path in touched):
        return tree
    store = mirror.store
    old, new = await store.entries(base), await store.entries(tree)
    edits: dict[str, TreeEntry | None] = {}
    if old.get(".gitmodules") != new.get(".gitmodules"):
        edits[".gitmodules"] = old.get(".gitmodules")
        correct(
            "Your change to .gitmodules was not saved, because only a person may add, move or "
            "remove a submodule. Undo it. If the task cannot be done without it, ask."
        )
    before, after = attribute_files(old), attribute_files(new)
    changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    texts = await store.read_blobs(
        side[p].id for side in (before, after) for p in changed if p in side
    )

    def rules(side: Mapping[str, TreeEntry]) -> set[tuple[object, ...]]:
        """Return the lines that name a filter, which also count where they match no file yet."""
        line = re.compile(rb"^[ \t]*([^#\s]\S*).*\s([-!]filter|filter=\S*)", re.MULTILINE)
        return {
            (p, *rule) for p in changed if p in side for rule in line.findall(texts[side[p].id])
        }

    assigned = mirror.filters.assigned
    if changed and (
        rules(before) != rules(after) or await assigned(base, new) != await assigned(tree, new)
    ):
        edits |= {path: old.get(path) for path in changed}
        correct(
            f"Your change to {listed(changed)} was not saved, because only a person may change "
            "which files go through a git filter. Undo that part. If the task cannot be done "
            "without it, ask."
        )
    return await store.edit_tree(tree, edits) if edits else tree


async def keep_storable(mirror: Mirror, tree: Sha, start: Sha, correct: Correct) -> Sha:
    """Return a clear tree without the changes since `start` that its filters cannot protect."""
    store, filters, user = mirror.store, mirror.filters, await mirror.store.user_config()
    old, new = await store.entries(await filters.clear(start)), await store.entries(tree)
    was_filtered, filtered = await filters.files(start), await filters.files(tree)
    changed = [path for path in new if new[path] != old.get(path)]
    names = {path: filtered[path].filter for path in changed if path in filtered}

    stored = {file.entry.id for file in was_filtered.values()}
    large = {p: new[p] for p in names if names[p] == LFS and new[p].id not in stored}
    protected = await store.sizes(
        old[path].id
        for path, file in was_filtered.items()
        if file.filter != LFS and old[path].id != file.entry.id
    )
    public = {entry.id for path, entry in old.items() if path not in was_filtered}
    exposed = [p for p in changed if names.get(p, LFS) == LFS and new[p].id not in public]
    reasons = {
        "the git filter for that path is not configured on this machine": [
            path for path, name in names.items() if not is_configured(name, user)
        ],
        "it is a Git LFS pointer with no content behind it, where the content itself belongs": (
            await filters.lfs.dangling(large)
        ),
        "it is the clear text of a file that a git filter protects, at a path that has no such "
        "filter": [path for path in exposed if protected.get(new[path].id)],
    }
    edits: dict[str, TreeEntry | None] = {}
    for reason, paths in reasons.items():
        if paths:
            edits |= {path: old.get(path) for path in paths}
            correct(
                f"What you wrote to {listed(paths)} was not saved, because {reason}. Undo it. If "
                "the task cannot be done without it, ask."
            )
    return await store.edit_tree(tree, edits) if edits else tree
