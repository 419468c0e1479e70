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
import shlex
import tempfile
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from wakeful.domain.model import Sha
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.secrets import known_secrets
from wakeful.foundation.text import listed
from wakeful.git.command import GitError, decode_line
from wakeful.git.filter_programs import open_filter
from wakeful.git.lfs import Lfs
from wakeful.git.object_store import ObjectStore, TreeEntry
from wakeful.git.secret_values import find_secret_values
from wakeful.git.user_config import UserConfig

LFS = "lfs"
_SHORTEST_HIDDEN_LINE = 12
_MOST_HIDDEN_LINES = 2000
"""Each hidden line slows every log, so only this many are taken from one commit."""
_MAX_HIDDEN_BYTES = 1024 * 1024


class FilteredFile(NamedTuple):
    """A file that attributes assign to a filter."""

    filter: str
    entry: TreeEntry


_bases_with_filters: LruCache[Sha, bool] = LruCache()
_listings: LruCache[tuple[object, ...], dict[str, FilteredFile]] = LruCache(32)
_hidden_blobs: LruCache[Sha, None] = LruCache(16384)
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

        No task can add a filter, so this looks only at base, once for each time that it moves.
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

    async def assigned(self, tree: Sha, paths: Iterable[str]) -> dict[str, str]:
        """Return the filter for each path that has one, by the tree's and the user's attributes."""
        user = await self._store.user_config()
        with tempfile.TemporaryDirectory() as scratch:
            rules = Path(scratch, "attributes")
            index = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": scratch}
            rules.write_bytes(user.global_attributes)
            await self._store.git("read-tree", tree, variables=index)
            if user.info_attributes.strip():
                # Only a git directory's own file outranks the tree's attributes.
                init = ("init", "--quiet", "--bare", "--template=")
                index["GIT_DIR"] = f"{scratch}/git"
                hashes = f"--object-format={'sha256' if len(tree) == 64 else 'sha1'}"
                await self._store.git(*init, hashes, variables={"GIT_DIR": index["GIT_DIR"]})
                Path(scratch, "git/info").mkdir()
                Path(scratch, "git/info/attributes").write_bytes(user.info_attributes)
                index["GIT_OBJECT_DIRECTORY"] = str(self._store.path / "objects")
            reply = await self._store.git(
                *("check-attr", "--cached", "-z", "--stdin", "filter"),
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

    async def store(self, tree: Sha, *earlier: Sha) -> Sha:
        """Return a clear tree as the user's git would store it.

        A file that is the same as in one of the `earlier` commits keeps the blob that it has there.
        So a filter that gives a different result each time changes only what was edited.
        """
        files, blobs = await self.files(tree), dict[str, Sha]()
        for commit in earlier:
            clear = await self._store.entries(await self.clear(commit))
            for path, (name, stored) in (await self.files(commit)).items():
                if path in files and (files[path].filter, files[path].entry.id) == (
                    name,
                    clear[path].id,
                ):
                    blobs.setdefault(path, stored.id)
        edited = {path: file for path, file in files.items() if path not in blobs}
        edits = _edits(files, blobs | await self._clean(tree, edited, earlier[0]))
        await self._hide_text(files, clear={p: files[p].entry for p in edits}, stored=edits)
        return await self._store.edit_tree(tree, edits) if edits else tree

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

    async def try_cleaning(self, commit: Sha) -> None:
        """Run each filter program on one of the commit's files, and raise if it fails."""
        clear = await self.clear(commit)
        files = await self.files(clear)
        samples = {file.filter: path for path, file in files.items() if file.filter != LFS}
        await self._clean(clear, {path: files[path] for path in samples.values()}, commit)

    async def survive_merge(self, merged: Sha, conflicts: list[str], *sides: Sha) -> bool:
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
        """Keep what a filter conceals out of logs, findings and summaries, and so pull requests.

        A file counts as concealed if none of its longer lines is in its stored form.
        """
        paths = [p for p in clear if files[p].filter != LFS and clear[p].id not in _hidden_blobs]
        sizes = await self._store.sizes(clear[path].id for path in paths)
        paths = [path for path in paths if sizes[clear[path].id] <= _MAX_HIDDEN_BYTES]
        contents = await self._store.read_blobs(s[p].id for s in (clear, stored) for p in paths)
        values, lines = dict[str, str](), dict[str, str]()
        for path in sorted(paths, key=lambda path: sizes[clear[path].id]):
            content, public = contents[clear[path].id], contents[stored[path].id]
            found = find_secret_values(path, content).items()
            values |= {value: name for value, name in found if value.encode() not in public}
            own = [line.strip() for line in content.splitlines() if b"\0" not in line]
            own = [line for line in own if len(line) >= _SHORTEST_HIDDEN_LINE]
            if set(own).isdisjoint(line.strip() for line in public.splitlines()):
                lines |= {line.decode(errors="replace"): path for line in own}
            _hidden_blobs.put(clear[path].id, None)
        known_secrets.add(dict(islice(lines.items(), _MOST_HIDDEN_LINES)) | values)

    async def _clean(
        self, tree: Sha, files: Mapping[str, FilteredFile], parent: Sha
    ) -> dict[str, Sha]:
        """Return the blob to store, for each of these files that a filter converts."""
        user, blobs = await self._store.user_config(), dict[str, Sha]()
        for name, entries in _by_filter(files).items():
            _require_usable(name, entries, user)
            if name == LFS:
                blobs |= await self.lfs.clean(entries)
            elif user.get(f"filter.{name}.clean") or user.get(f"filter.{name}.process"):
                base = await self._base_tip() or parent
                opened = open_filter(self._store, name, tree, base=base, sandbox=self._sandbox)
                async with opened as program:
                    blobs |= await program.clean(entries)
        return blobs

    async def _smudge(
        self, tree: Sha, files: Mapping[str, FilteredFile], user: UserConfig, parent: Sha
    ) -> dict[str, Sha]:
        """Return the clear blob of each file. Results are kept on disk, for every service."""
        (cache := self._store.path / "smudged").mkdir(exist_ok=True)
        base, blobs = await self._base_tip() or parent, dict[str, Sha]()
        for name, entries in _by_filter(files).items():
            _require_usable(name, entries, user)
            commands = user.matching(rf"filter\.{re.escape(name)}\.(smudge|process)")
            if name != LFS and not any(commands.values()):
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


def is_configured(name: str, user: UserConfig) -> bool:
    """Return whether Wakeful knows how to run the filter."""
    commands = user.matching(rf"filter\.{re.escape(name)}\.(clean|smudge|process)")
    return name == LFS or any(commands.values())


def _require_usable(name: str, files: Mapping[str, TreeEntry], user: UserConfig) -> None:
    """Raise unless the filter can run. Git would skip it, and so store a secret in clear text."""
    if name == LFS and user.matching(r"lfs\.extension\..+"):
        raise GitError("Git LFS extensions are not supported, and your git config sets one.")
    if is_configured(name, user):
        return
    names = listed(files, 3)
    if not user.repository:
        advice = "This machine has no clone of yours. Run Wakeful from one in which it works."
    elif name.startswith("git-crypt"):
        advice = f"The repository is locked: run `git-crypt unlock` in {user.repository}."
    else:
        advice = (
            f"Set it up in {user.repository}. If those files may be stored unfiltered, run there: "
            + shlex.join(["git", "config", f"filter.{name}.clean", "cat"])
        )
    raise GitError(
        f'The git filter "{name}" is not configured, and is needed for {names}. {advice}'
    )


def _by_filter(files: Mapping[str, FilteredFile]) -> dict[str, dict[str, TreeEntry]]:
    groups: dict[str, dict[str, TreeEntry]] = {}
    for path, file in files.items():
        groups.setdefault(file.filter, {})[path] = file.entry
    return groups


def _edits(files: Mapping[str, FilteredFile], blobs: Mapping[str, Sha]) -> dict[str, TreeEntry]:
    """Return the entries that give these files other blobs."""
    changed = (path for path, blob in blobs.items() if blob != files[path].entry.id)
    return {path: TreeEntry(files[path].entry.mode, blobs[path]) for path in changed}
