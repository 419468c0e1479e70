"""Takes out of a snapshot what cannot be stored faithfully, and tells the coder why.

Each function compares a clear tree with `start`, the commit that was checked out. That may hold a
person's change to the rules, pushed to the task's pull request, which must stay.
"""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed
from wakeful.git.concealed import find_copies
from wakeful.git.filter_config import LFS, is_configured
from wakeful.git.filter_programs import attribute_files
from wakeful.git.mirror import Mirror
from wakeful.git.object_store import TreeEntry

Correct = Callable[[str], None]
"""A function that receives a paragraph for the coder about each change that is left out."""
_Entries = Mapping[str, TreeEntry]

_FILTER_RULE = re.compile(rb"^[ \t]*([^#\s]\S*).*\s([-!]filter|filter=\S*)", re.MULTILINE)


async def keep_configuration(
    mirror: Mirror, tree: Sha, start: Sha, base: Sha, touched: Collection[str], correct: Correct
) -> Sha:
    """Return the tree with the submodules and filter rules that it started with.

    The task may add a Git LFS rule for files that `base` does not have.
    """
    if not any(Path(path).name in (".gitattributes", ".gitmodules") for path in touched):
        return tree
    store, filters = mirror.store, mirror.filters
    old, new = await store.entries(await filters.clear(start)), await store.entries(tree)
    if old.get(".gitmodules") != new.get(".gitmodules"):
        tree = await store.edit_tree(tree, {".gitmodules": old.get(".gitmodules")})
        correct(
            "Your change to .gitmodules was not saved, because only a person may add, move or "
            "remove a submodule. Undo it. If the task cannot be done without it, ask."
        )
    before, after = attribute_files(old), attribute_files(new)
    changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    if not changed:
        return tree
    texts = await store.read_blobs(
        side[p].id for side in (before, after) for p in changed if p in side
    )
    carried = _carried_with_folder(changed, old, new)

    def rules(side: _Entries) -> set[tuple[object, ...]]:
        """Return the lines that name a filter, which also count where they match no file yet."""
        paths = (path for path in changed if path in side and path not in carried)
        return {(p, *rule) for p in paths for rule in _FILTER_RULE.findall(texts[side[p].id])}

    allowed, wanted = await filters.assigned(start, new), await filters.assigned(tree, new)
    moved = tuple(_folder(path) for path in carried)
    allowed = {path: name for path, name in wanted.items() if path.startswith(moved)} | allowed
    if rules(before) == rules(after) and allowed == wanted:
        return tree
    added_rules = rules(after) - rules(before)
    if (
        rules(before) <= rules(after)
        and all(rule[-1] == b"filter=lfs" for rule in added_rules)
        and allowed.items() <= wanted.items()
        and (wanted.keys() - allowed.keys()).isdisjoint([*await store.entries(base), *after])
        and await _uses_only_lfs(mirror, before)
    ):
        return tree
    kept = await filters.assigned(start, wanted)
    unprotected = [
        path
        for path, name in wanted.items()
        if name != LFS and kept.get(path) != name and new[path] != old.get(path)
    ]
    correct(
        f"Your change to {listed([*changed, *unprotected])} was not saved, because only a person "
        "may change which files go through a git filter. (Where Git LFS is the only filter in "
        "use, a task may add a rule that matches only its new files.) Undo that part, and leave no "
        "file that needs the new rule. If the task cannot be done without it, ask."
    )
    return await _leave_out(mirror, tree, start, [*changed, *unprotected], correct)


async def _uses_only_lfs(mirror: Mirror, attributes: _Entries) -> bool:
    """Return whether Git LFS works here, and no other filter has a rule for it to override."""
    user = await mirror.store.user_config()
    texts = await mirror.store.read_blobs(entry.id for entry in attributes.values())
    rules = b"\n".join([*texts.values(), user.global_attributes, user.info_attributes])
    named = set(re.findall(rb"\sfilter=(\S+)", rules))
    return named == {LFS.encode()} and is_configured(LFS, user)


async def keep_storable(mirror: Mirror, tree: Sha, start: Sha, correct: Correct) -> Sha:
    """Return the tree without the changes that its filters cannot protect."""
    store, filters, user = mirror.store, mirror.filters, await mirror.store.user_config()
    old, new = await store.entries(await filters.clear(start)), await store.entries(tree)
    was_filtered, filtered = await filters.files(start), await filters.files(tree)
    changed = [path for path in new if new[path] != old.get(path)]
    names = {path: filtered[path].filter for path in changed if path in filtered}

    stored = {file.entry.id for file in was_filtered.values()}
    large = {p: new[p] for p in names if names[p] == LFS and new[p].id not in stored}
    smudged = {
        path: old[path].id
        for path, file in was_filtered.items()
        if file.filter != LFS and old[path].id != file.entry.id
    }
    protected = await store.sizes(smudged.values())
    public = {entry.id for path, entry in old.items() if path not in smudged}
    exposed = {p: new[p].id for p in changed if names.get(p, LFS) == LFS}
    exposed = {path: blob for path, blob in exposed.items() if blob not in public}
    copies = await find_copies(store, await filters.concealed(start), exposed, start)
    reasons = {
        "the git filter for that path is not configured on this machine": [
            path for path, name in names.items() if not is_configured(name, user)
        ],
        "it is a Git LFS pointer with no content behind it, where the content itself belongs": (
            await filters.lfs.dangling(large)
        ),
        "it holds clear text or a secret from a file that a git filter protects, at a path that "
        "has no such filter": [p for p in exposed if p in copies or protected.get(exposed[p])],
    }
    for reason, paths in reasons.items():
        if paths:
            correct(
                f"What you wrote to {listed(paths)} was not saved, because {reason}. Undo it. If "
                "the task cannot be done without it, ask."
            )
    refused = [path for paths in reasons.values() for path in paths]
    return await _leave_out(mirror, tree, start, refused, correct) if refused else tree


async def _leave_out(
    mirror: Mirror, tree: Sha, start: Sha, paths: Collection[str], correct: Correct
) -> Sha:
    """Undo the changes to these paths.

    One of them may be where a filtered file was moved to. So deleted filtered files come back too,
    with their rules.
    """
    store, filters = mirror.store, mirror.filters
    old, new = await store.entries(await filters.clear(start)), await store.entries(tree)
    if deleted := [path for path in await filters.files(start) if path not in new]:
        correct(f"Until that is put right, the deletion of {listed(deleted)} is not saved either.")
        deleted += [path for path in attribute_files(old) if path not in new]
    return await store.edit_tree(tree, {path: old.get(path) for path in (*paths, *deleted)})


def _carried_with_folder(changed: Collection[str], old: _Entries, new: _Entries) -> set[str]:
    """Return the .gitattributes files that were only deleted or moved with their whole folder."""

    def lacks_folder(entries: _Entries, path: str) -> bool:
        folder = _folder(path)
        return bool(folder) and not any(name.startswith(folder) for name in entries)

    gone = {path: old[path] for path in changed if lacks_folder(new, path)}
    return {*gone, *(p for p in changed if lacks_folder(old, p) and new[p] in gone.values())}


def _folder(attributes_file: str) -> str:
    return attributes_file.removesuffix(".gitattributes")
