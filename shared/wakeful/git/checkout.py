"""Makes the checkouts that coders and gates work in.

Each checkout has a git directory of its own, which borrows the mirror's objects. So no git command
that runs in it can harm the mirror or the user's repository. Where it can, a new checkout starts
from the files of a used one: see `checkout_pool`.

Where files are filtered, git is told to read the clear commit in place of the stored one, as
`git replace` does. So HEAD has its real hash, and `git status` is clean without any filter.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.text import safe_name
from wakeful.foundation.threads import run_to_completion
from wakeful.git import file_fingerprints, partial_clones
from wakeful.git.checkout_pool import take_spare
from wakeful.git.command import decode_line, git
from wakeful.git.file_fingerprints import Fingerprint, Fingerprints
from wakeful.git.filter_config import LFS
from wakeful.git.mirror import Mirror
from wakeful.git.object_store import quote_path
from wakeful.git.removal import remove_blocking
from wakeful.git.submodules import list_submodules, mirror_submodule

_GATES_BRANCH = "wakeful/gates"
_IDENTITY = "[user]\n\tname = Wakeful\n\temail = wakeful@localhost\n[commit]\n\tgpgSign = false\n"
_PROBED_CONFIG = re.compile(
    r"^\t(?:repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode) = \w+\n", re.M
)
"""The lines of the mirror's config that `git clone` worked out, mostly by testing the disk."""


def task_branch_name(key: str) -> str:
    """Return the name of the branch that a task's worktree is on."""
    return f"wakeful/task/{safe_name(key)}"


async def check_out(
    mirror: Mirror,
    commit: Sha,
    folder: Path,
    branch: str = _GATES_BRANCH,
    *,
    as_stored: bool = False,
) -> None:
    """Make `folder`, which must not exist, a checkout of the commit.

    Its fingerprints are stored beside it, so the caller cleans up by removing the parent folder.
    `as_stored` runs no filter and leaves submodules empty.
    """
    await partial_clones.complete(mirror.store, commit)
    assumes_no_filter = not as_stored and not await mirror.filters.are_used()
    clear = commit if as_stored else await mirror.filters.clear(commit)
    files = await _git_files(mirror, commit, clear, branch)

    def prepare(reuse: bool) -> Fingerprints | None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        file_fingerprints.path_for(folder).unlink(missing_ok=True)
        spare = take_spare(mirror.path.parent, folder) if reuse else None
        _write_files(folder / ".git", files)
        if spare:
            (folder / ".git/index").write_bytes(spare.index)
        return spare

    def finish(spare: Fingerprints | None) -> bool:
        """Record the fingerprints, or else delete a checkout that must be made from scratch.

        A .gitattributes file can change how other files are written, and git does not rewrite
        those that it finds in place. So a spare is of no use if its attributes differ.
        """
        entries = file_fingerprints.scan(folder)
        if spare and _gitattributes(spare.entries) != _gitattributes(entries):
            remove_blocking(folder)
            return False
        if assumes_no_filter and _names_a_filter(folder, _gitattributes(entries)):
            # A person has added the filter on a branch other than base.
            mirror.filters.mark_used()
        file_fingerprints.write(folder, clear, entries)
        return True

    for reuse in (True, False):
        spare = await run_to_completion(prepare, reuse)
        await git("read-tree", "--reset", "-u", clear, cwd=folder)
        if await run_to_completion(finish, spare):
            break
    if assumes_no_filter and await mirror.filters.are_used():
        await run_to_completion(remove_blocking, folder)
        await check_out(mirror, commit, folder, branch)
    elif not as_stored:
        # These come after the fingerprints, so a spare keeps nothing of them.
        await _check_out_submodules(mirror, commit, folder)


async def _check_out_submodules(mirror: Mirror, commit: Sha, folder: Path) -> None:
    if not (folder / ".gitmodules").exists():
        return
    for submodule in await list_submodules(mirror, commit):
        if not (source := await mirror_submodule(mirror, submodule)):
            continue
        inside, pinned = folder / submodule.path, submodule.commit
        await partial_clones.complete(source.store, pinned)
        clear = await source.filters.clear(pinned)
        _write_files(inside / ".git", await _git_files(source, pinned, clear, None))
        await git("read-tree", "--reset", "-u", clear, cwd=inside)
        await _check_out_submodules(source, pinned, inside)
        # With a URL of its own, `git submodule update --init` in setup finds nothing to do.
        section = f"[submodule {quote_path(submodule.settings['name'])}]"
        with (folder / ".git/config").open("ab") as config:
            config.write(os.fsencode(f"{section}\n\turl = {quote_path(str(inside))}\n"))


def _gitattributes(entries: dict[bytes, Fingerprint]) -> dict[bytes, Fingerprint]:
    return {path: entries[path] for path in entries if path.endswith(b".gitattributes")}


def _names_a_filter(folder: Path, attribute_files: Iterable[bytes]) -> bool:
    files = (folder / os.fsdecode(path) for path in attribute_files)
    texts = (file.read_bytes() for file in files if file.is_file() and not file.is_symlink())
    return any(re.search(rb"^[^#\n].*filter=", text, re.MULTILINE) for text in texts)


async def _git_files(mirror: Mirror, commit: Sha, clear: Sha, branch: str | None) -> dict[str, str]:
    """Return the files of a git directory. `man gitrepository-layout` has the format."""
    config = "[core]\n" + "".join(_PROBED_CONFIG.findall((mirror.path / "config").read_text()))
    config = re.sub(r"(?<=formatversion = )\d", "1" if len(commit) == 64 else "0", config)
    if len(commit) == 64:
        config += "[extensions]\n\tobjectformat = sha256\n"
    files = {
        "config": config + _IDENTITY,
        "HEAD": f"ref: refs/heads/{branch}\n" if branch else f"{commit}\n",
        f"refs/heads/{branch or _GATES_BRANCH}": f"{commit}\n",
        "info/exclude": os.fsdecode((await mirror.store.user_config()).ignore_rules),
        "packed-refs": os.fsdecode(mirror.packed_tags()),
        "objects/info/alternates": f"{mirror.path / 'objects'}\n",
    }
    if (mirror.path / "shallow").exists():
        files["shallow"] = (mirror.path / "shallow").read_text()
    if clear != commit:
        files[f"refs/replace/{commit}"] = f"{clear}\n"
        files["config"] += "[core]\n\tuseReplaceRefs = true\n"
        # Below a task's saved work stands its base, which the coder compares it with.
        saved = ("rev-list", "--parents", "-n1", commit, "--not", "--branches")
        for parent in decode_line(await mirror.git(*saved)).split()[1:2] if branch else ():
            if (clear_parent := await mirror.filters.clear(parent)) != parent:
                files[f"refs/replace/{parent}"] = f"{clear_parent}\n"
        files["info/attributes"] = "* -filter\n"
        for path, file in (await mirror.filters.files(commit)).items():
            if file.filter != LFS:
                # The clear file is already what a checkout holds, so git must not convert it again.
                pattern = quote_path("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path))
                files["info/attributes"] += f"{pattern} -text -ident !working-tree-encoding\n"
    return files


def _write_files(git_directory: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (git_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (git_directory / name).write_bytes(os.fsencode(text))
