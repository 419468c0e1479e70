"""Compares the spelling of a commit's paths with a disk's, which may ignore letter case."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path


def find_respelled(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    """Return those of these existing paths that the disk spells otherwise, with its spelling."""

    @cache
    def names_in(parent: str) -> dict[str, str]:
        """Map each name to itself, and also map its folded form to it."""
        try:
            names = [_compose(name) for name in os.listdir(folder / parent)]  # noqa: PTH208
        except OSError:
            return {}
        return {_fold(name): name for name in names} | {name: name for name in names}

    respelled = {}
    for path in paths:
        parts = path.split("/")
        spelled = []
        for depth, name in enumerate(map(_compose, parts)):
            names = names_in("/".join(parts[:depth]))
            spelled.append(names.get(name) or names.get(_fold(name), name))
        if (on_disk := "/".join(spelled)) != _compose(path):
            respelled[path] = on_disk
    return respelled


def explain_respelled(
    respelled: Mapping[str, str], committed: Iterable[str]
) -> tuple[set[str], set[str]]:
    """Return the paths that were renamed, and those whose place another file of the commit took.

    A commit may have both `Docs/a` and `docs/b`. The disk then keeps one spelling of the folder,
    and that is no rename. So a path counts as renamed only if it has a spelling that is new.
    """
    files = set(map(_compose, committed))
    known = {spelling for path in files for spelling in _spellings(path)}
    renamed = {path for path, on_disk in respelled.items() if _spellings(on_disk) - known}
    return renamed, {path for path, on_disk in respelled.items() if on_disk in files}


def _spellings(path: str) -> set[tuple[str, str]]:
    """Return each name in the path, together with the folded path of the folder that holds it."""
    parts = path.split("/")
    return {(_fold("/".join(parts[:depth])), name) for depth, name in enumerate(parts)}


def _compose(name: str) -> str:
    """Return the name with its accents composed, since macOS may list them apart."""
    return unicodedata.normalize("NFC", name)


def _fold(name: str) -> str:
    return _compose(name.casefold())
