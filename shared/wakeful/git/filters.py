"""Converts between the files that git stores and the files that people work on.

Git LFS, git-crypt and other clean and smudge filters make the two differ. For each stored commit,
this module makes a *clear* commit, which has the same parents and message, and whose files are
smudged. Checkouts, checks and merges use that one, so they need no filter and no key. A clear tree
is cleaned again before it is committed. No stored commit refers to a clear object, so none reaches
a bundle, a patch or a remote.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wakeful.domain.model import Sha
from wakeful.foundation.lru_cache import LruCache
from wakeful.git.command import GitError, decode_line
from wakeful.git.concealed import Concealed, find_concealed, hide_concealed
from wakeful.git.filter_config import LFS, describe_missing, is_configured, require_usable
from wakeful.git.filter_programs import open_filter
from wakeful.git.lfs import Lfs
from wakeful.git.object_store import ObjectStore, TreeEntry
from wakeful.git.user_config import UserConfig


class FilteredFile(NamedTuple):
    """A file that attributes assign to a filter."""

    filter: str
    entry: TreeEntry


class StoredTree(NamedTuple):
    """A tree whose files have been cleaned."""

    tree: Sha
    rejected: dict[str, str]
    """The files that their filter could not clean, each with the cause."""


_bases_with_filters: LruCache[Sha, bool] = LruCache()
_listings: LruCache[tuple[object, ...], dict[str, FilteredFile]] = LruCache(32)
_concealed: LruCache[tuple[Sha, Sha], list[Concealed]] = LruCache(8)
_clear_commits: LruCache[tuple[object, ...], Sha] = LruCache()


class Filters:
    """The filters of one mirror."""

    def __init__(
        self, store: ObjectStore, base_tip: Callable[[], Awaitable[Sha | None]], sandbox: str
    ) -> None:
        self.lfs = Lfs(store)
        self._store = store
        self._base_tip = base_tip
        self._sandbox = sandbox
        self._marker = store.path / "uses-filters"

    async def are_used(self) -> bool:
        """Return whether any commit may have filtered files.

        No task can add the first filter, so this looks only at base, once each time that it moves.
        """
        user = await self._store.user_config()
        if self._marker.exists() or b"filter=" in user.global_attributes + user.info_attributes:
            return True
        if not (base := await self._base_tip()):
            return False

        async def search() -> bool:
            grep = ("grep", "-l", "-E", "^[^#].*filter=", base, "--", ":(glob)**/.gitattributes")
            patterns = {"GIT_LITERAL_PATHSPECS": "0"}
            return bool(await self._store.git(*grep, variables=patterns, accept=(0, 1)))

        if used := await _bases_with_filters.get(base, search):
            self.mark_used()
        return used

    def mark_used(self) -> None:
        """Record that a commit names a filter, which stays true even if base drops it."""
        self._marker.touch()

    async def files(self, tree: Sha) -> dict[str, FilteredFile]:
        """Return the filtered files of a commit or a tree, which must be given by its hash."""
        user = await self._store.user_config()

        async def find() -> dict[str, FilteredFile]:
            entries = await self._store.entries(tree)
            regular = [path for path, entry in entries.items() if entry.mode.startswith("100")]
            names = await self.assigned(tree, regular)
            return {path: FilteredFile(name, entries[path]) for path, name in names.items()}

        return await _listings.get((tree, user.global_attributes, user.info_attributes), find)

    async def assigned(
        self, tree: Sha, paths: Iterable[str], attribute: str = "filter"
    ) -> dict[str, str]:
        """Return the value of the attribute for each path that the tree or the user gives one."""
        user = await self._store.user_config()
        with tempfile.TemporaryDirectory() as scratch:
            rules = Path(scratch, "attributes")
            index = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": scratch}
            rules.write_bytes(user.global_attributes)
            await self._store.git("read-tree", tree, variables=index)
            if user.info_attributes.strip() or attribute == "merge":
                # Only a git directory's own file outranks the tree's attributes, and that of the
                # mirror unsets `merge`.
                init = ("init", "--quiet", "--bare", "--template=")
                index["GIT_DIR"] = f"{scratch}/git"
                hashes = f"--object-format={'sha256' if len(tree) == 64 else 'sha1'}"
                await self._store.git(*init, hashes, variables={"GIT_DIR": index["GIT_DIR"]})
                Path(scratch, "git/info").mkdir()
                Path(scratch, "git/info/attributes").write_bytes(user.info_attributes)
                index["GIT_OBJECT_DIRECTORY"] = str(self._store.path / "objects")
            reply = await self._store.git(
                *("check-attr", "--cached", "-z", "--stdin", attribute),
                stdin=os.fsencode("\0".join(paths)),
                variables=index,
                config=[("core.attributesFile", str(rules))],
            )
        fields = os.fsdecode(reply).split("\0")
        names = zip(fields[:-1:3], fields[2::3], strict=True)
        return {
            path: name for path, name in names if name not in ("unspecified", "unset", "set", "")
        }

    async def clear(self, commit: Sha) -> Sha:
        """Return the commit with its files smudged. That is the commit itself if none changes."""
        if not await self.are_used():
            return commit
        if not re.fullmatch("[0-9a-f]{40,}", commit):
            commit = decode_line(await self._store.git("rev-parse", "--verify", commit))
        user = await self._store.user_config()

        async def make() -> Sha:
            files = await self.files(commit)
            if not (edits := _edits(files, await self._smudge(commit, files, user, commit))):
                return commit
            await self._hide_text(files, clear=edits, stored={p: files[p].entry for p in edits})
            tree = await self._store.edit_tree(commit, edits)
            _, rest = (await self._store.git("cat-file", "commit", commit)).split(b"\n", 1)
            write = ("hash-object", "-w", "-t", "commit", "--literally", "--stdin")
            return decode_line(
                await self._store.git(*write, stdin=f"tree {tree}\n".encode() + rest)
            )

        settings = (*user.matching(r"(filter|lfs)\..+").items(), user.info_attributes)
        key = (self._store.identity, commit, settings, user.global_attributes)
        return await _clear_commits.get(key, make)

    async def concealed(self, commit: Sha) -> list[Concealed]:
        """Return the text that each of the commit's filtered files conceals."""
        clear = await self.clear(commit)

        async def find() -> list[Concealed]:
            smudged = await self.files(clear)
            blobs = {
                path: (smudged[path].entry.id, file.entry.id)
                for path, file in (await self.files(commit)).items()
                if file.filter != LFS and file != smudged[path]
            }
            return list((await find_concealed(self._store, blobs)).values())

        return await _concealed.get((commit, clear), find)

    async def store(
        self, tree: Sha, *earlier: Sha, fallback: Sha, unchanged: Collection[str] = ()
    ) -> StoredTree:
        """Return a clear tree as the user's git would store it.

        A file that is the same as in one of the `earlier` commits keeps the blob that it has there.
        So a filter that gives a different result each time changes only what was edited. A file
        that its filter rejects is as in `fallback`, and those in `unchanged` are not cleaned.
        """
        files = await self.files(tree)
        blobs = {path: files[path].entry.id for path in unchanged}
        for commit in earlier:
            clear, known = await self._store.entries(await self.clear(commit)), {}
            for path, (name, stored) in (await self.files(commit)).items():
                known[name, clear[path].id, path] = stored.id
                if name == LFS and clear[path].id != stored.id:
                    # A pointer does not depend on its path, so a move copies no content.
                    known[name, clear[path].id, ""] = stored.id
            for path, (name, entry) in files.items():
                if blob := known.get((name, entry.id, path)) or known.get((name, entry.id, "")):
                    blobs.setdefault(path, blob)
        edited = {path: file for path, file in files.items() if path not in blobs}
        cleaned, rejected = await self._clean(tree, edited, earlier[0])
        edits = _edits(files, blobs | cleaned)
        await self._hide_text(files, clear={p: files[p].entry for p in edits}, stored=edits)
        old = await self._store.entries(fallback) if rejected else {}
        changes = edits | {path: old.get(path) for path in rejected}
        return StoredTree(await self._store.edit_tree(tree, changes) if changes else tree, rejected)

    async def store_merge(
        self, tree: Sha, conflicts: Collection[str], since: Sha, change: Sha, onto: Sha
    ) -> Sha:
        """Return the merge of the clear forms of `since`, `change` and `onto`, as it is stored.

        As in git, a file that both sides store as people see it is not cleaned again: a filter such
        as nbstripout fails on conflict markers. If another does, the file stays as `onto` has it.
        """
        plain = await self.files(tree)
        for side in (change, onto):
            stored, clear = await self.files(side), await self.files(await self.clear(side))
            same = {path: file.filter for path, file in stored.items() if file == clear[path]}
            plain = {path: file for path, file in plain.items() if same.get(path) == file.filter}
        merged = await self.store(tree, onto, change, since, fallback=onto, unchanged=plain)
        if failed := merged.rejected.keys() - conflicts:
            raise GitError(merged.rejected[failed.pop()])
        return merged.tree

    async def smudge_restored(self, tree: Sha, paths: Collection[str], start: Sha) -> Sha:
        """Smudge those of a clear tree's paths that hold a stored blob from the history of `start`.

        A checkout has no filter, so `git revert` there writes an old file as it is stored. Cleaning
        that would encrypt it twice.
        """
        files, user = await self.files(tree), await self._store.user_config()
        if not (paths := [path for path in paths if path in files and files[path].filter != LFS]):
            return tree
        walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", start, "--")
        # A partial clone may lack the history, and then so did the checkout.
        accept = (0, 128) if self._store.partial_marker.exists() else (0,)
        history = set(decode_line(await self._store.git(*walk, *paths, accept=accept)).split())
        old = {path: files[path] for path in paths if files[path].entry.id in history}
        edits = _edits(files, await self._smudge(tree, old, user, start))
        return await self._store.edit_tree(tree, edits) if edits else tree

    async def try_cleaning(self, commit: Sha) -> list[str]:
        """Run each filter program on one of the commit's files, and raise if it fails.

        Return a warning for each filter that the user's git skips.
        """
        clear, user = await self.clear(commit), await self._store.user_config()
        files, warnings = await self.files(clear), []
        for name, entries in _by_filter(files).items():
            if not is_configured(name, user):
                problem, advice = describe_missing(name, entries, user)
                warnings.append(f"{problem} No task can change such files. {advice}")
            elif name != LFS:
                path = next(reversed(entries))
                _, rejected = await self._clean(clear, {path: files[path]}, commit)
                if rejected:
                    raise GitError(rejected[path])
        return warnings

    async def is_stored_merge_enough(self, merged: Sha, conflicts: list[str], *sides: Sha) -> bool:
        """Return whether merging the stored commits `since`, `change` and `onto` was enough.

        It was if each filtered file came whole from one side, and has the filter that it had there.
        """
        result, since, change, onto = [await self.files(tree) for tree in (merged, *sides)]
        edited = {path for side in (change, onto) for path in side if side[path] != since.get(path)}
        whole = all(file in (change.get(path), onto.get(path)) for path, file in result.items())
        return whole and edited <= result.keys() and not edited.intersection(conflicts)

    async def _hide_text(
        self,
        files: Mapping[str, FilteredFile],
        *,
        clear: Mapping[str, TreeEntry],
        stored: Mapping[str, TreeEntry],
    ) -> None:
        """Keep what a filter conceals out of logs, findings, summaries and so pull requests."""
        blobs = {p: (clear[p].id, stored[p].id) for p in clear if files[p].filter != LFS}
        await hide_concealed(self._store, blobs, self._base_tip)

    async def _clean(
        self, tree: Sha, files: Mapping[str, FilteredFile], parent: Sha
    ) -> tuple[dict[str, Sha], dict[str, str]]:
        """Return the blob to store for each file that a filter converts, and each failure."""
        user = await self._store.user_config()
        blobs, rejected = dict[str, Sha](), dict[str, str]()
        for name, entries in _by_filter(files).items():
            if not is_configured(name, user):
                # Git would skip the filter, and so might store a secret in clear text.
                rejected |= dict.fromkeys(entries, " ".join(describe_missing(name, entries, user)))
            elif name == LFS:
                require_usable(name, entries, user)
                blobs |= await self.lfs.clean(entries)
            elif user.get(f"filter.{name}.clean") or user.get(f"filter.{name}.process"):
                base = await self._base_tip() or parent
                opened = open_filter(self._store, name, tree, base=base, sandbox=self._sandbox)
                async with opened as program:
                    for path, entry in entries.items():
                        try:
                            blobs[path] = await program.clean(path, entry.id)
                        except GitError as error:
                            rejected[path] = str(error)
        return blobs, rejected

    async def _smudge(
        self, tree: Sha, files: Mapping[str, FilteredFile], user: UserConfig, parent: Sha
    ) -> dict[str, Sha]:
        """Return the clear blob of each file. Results are kept on disk, for every service."""
        (cache := self._store.path / "smudged").mkdir(exist_ok=True)
        base, blobs = await self._base_tip() or parent, dict[str, Sha]()
        for name, entries in _by_filter(files).items():
            require_usable(name, entries, user)
            commands = user.matching(rf"filter\.{re.escape(name)}\.(smudge|process)")
            if not (is_configured(name, user) if name == LFS else any(commands.values())):
                continue
            keys = {path: os.fsencode(f"{commands} {e.id} {path}") for path, e in entries.items()}
            links = {path: cache / hashlib.sha256(key).hexdigest() for path, key in keys.items()}
            blobs |= {
                path: str(link.readlink()) for path, link in links.items() if link.is_symlink()
            }
            if not (new := {path: entry for path, entry in entries.items() if path not in blobs}):
                continue
            if name == LFS:
                made = await self.lfs.smudge(new, base)
            else:
                opened = open_filter(self._store, name, tree, base=base, sandbox=self._sandbox)
                async with opened as program:
                    made = await program.smudge(new)
            for path, blob in made.items():
                # Making a link is atomic, so services that smudge together agree on the result.
                with suppress(FileExistsError):
                    links[path].symlink_to(blob)
                blobs[path] = str(links[path].readlink())
        return blobs


def _by_filter(files: Mapping[str, FilteredFile]) -> dict[str, dict[str, TreeEntry]]:
    groups: dict[str, dict[str, TreeEntry]] = {}
    for path, file in files.items():
        groups.setdefault(file.filter, {})[path] = file.entry
    return groups


def _edits(files: Mapping[str, FilteredFile], blobs: Mapping[str, Sha]) -> dict[str, TreeEntry]:
    """Return the entries that give these files other blobs."""
    changed = (path for path, blob in blobs.items() if blob != files[path].entry.id)
    return {path: TreeEntry(files[path].entry.mode, blobs[path]) for path in changed}
