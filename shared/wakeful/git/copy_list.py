"""Lists the git-ignored files that the user wants in every checkout.

`.worktreeinclude` and the `copy` setting both hold patterns in the syntax of .gitignore. As in
other tools that read that file, a path is listed only if it matches and git ignores it too.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pathspec import GitIgnoreSpec

from wakeful.foundation.errors import InvalidError
from wakeful.git.command import git, split_fields

INCLUDE_FILE = ".worktreeinclude"


def read_patterns(checkout: Path, setting: Sequence[str]) -> list[str]:
    """Return the file's patterns and then the setting's, which can therefore overrule them."""
    file = checkout / INCLUDE_FILE
    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines() if file.is_file() else []
    patterns = [line for line in lines if line.strip() and not line.startswith("#")]
    # Git matches nothing with ./name, but in a setting it is a natural way to name a file.
    return patterns + [item[1:] if item.startswith("./") else item for item in setting]


async def list_ignored(checkout: Path) -> list[str]:
    """Return what the user's git ignores. A whole folder is one entry, which ends in a slash."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    entries = split_fields(await git("ls-files", *options, cwd=checkout, as_user=True))
    # Git also lists a folder that merely holds nothing but ignored files, before those files.
    following = [*entries[1:], ""]
    return [
        entry
        for entry, after in zip(entries, following, strict=False)
        if not (entry.endswith("/") and after.startswith(entry))
    ]


def find_matches(checkout: Path, ignored: Iterable[str], patterns: Sequence[str]) -> Iterator[str]:
    """Yield the paths that match, one by one, so that the caller can stop at a limit.

    An ignored folder is searched only if a pattern names it. Otherwise `.env` would search all of
    node_modules, and find the files of other people's packages.
    """
    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise InvalidError(f"{error}. Correct it in {INCLUDE_FILE} or the copy setting.") from None

    def search(entries: Iterable[str], is_named: bool) -> Iterator[str]:
        for entry in entries:
            if not entry.endswith("/"):
                if spec.match_file(entry):
                    yield entry
            elif is_named or spec.match_file(entry) or any(_names(p, entry) for p in patterns):
                yield from search(_list_folder(checkout, entry), True)

    return search(ignored, False)


def _names(pattern: str, folder: str) -> bool:
    """Return whether the folder is on a pattern's path, as `config/` is on `config/*.json`."""
    wanted, parts = pattern.lstrip("/").split("/")[:-1], folder.split("/")[:-1]
    if wanted[:1] == ["**"]:
        return len(wanted) > 1 and any(fnmatchcase(part, wanted[1]) for part in parts)
    return len(wanted) >= len(parts) and all(map(fnmatchcase, parts, wanted))


def _list_folder(checkout: Path, folder: str) -> list[str]:
    """Return a folder's entries, or none if it is another repository. No link is followed."""
    if os.path.lexists(checkout / folder / ".git"):
        return []
    with os.scandir(checkout / folder) as entries:
        return sorted(folder + e.name + "/" * e.is_dir(follow_symlinks=False) for e in entries)
