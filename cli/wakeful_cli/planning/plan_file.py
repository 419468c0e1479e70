"""Saves a plan under a name that no file has, and keeps its draft until then."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from wakeful.foundation import failpoints
from wakeful.foundation.errors import InvalidError, WakefulError

DEFAULT_NAME = "PLAN.md"


class PlanFile:
    """Where a plan goes.

    Whatever the coder has written is kept beside it, as in PLAN.draft.md. So a plan that is
    rejected, stopped or cut short by a crash is not lost, and is never taken for a finished one.
    """

    def __init__(self, path: Path) -> None:
        """Refuse a path that cannot be used, before anything is spent."""
        if os.path.lexists(path):
            raise InvalidError(f"{path} exists, and a plan overwrites nothing. Name a new file.")
        if path.suffix.lower() not in (".md", ".markdown", ".txt", ""):
            raise InvalidError(f"A plan is Markdown, so {path} should end in .md.")
        if not (os.access(path.parent, os.W_OK | os.X_OK) and path.parent.is_dir()):
            raise InvalidError(f"Cannot write {path}: its folder is missing or read-only.")
        self.path = path
        self.draft: Path | None = None

    @classmethod
    def in_folder(cls, folder: Path, backlogs: Collection[str]) -> "PlanFile":
        """Choose the first free name. One of `backlogs` is not free, even if its file is gone.

        Importing a plan under that name would cancel the earlier backlog's waiting tasks.
        """
        names = _numbered(Path(os.path.relpath(folder / DEFAULT_NAME)))
        return cls(next(p for p in names if not os.path.lexists(p) and p.name not in backlogs))

    def save_draft(self, text: str) -> None:
        try:
            if self.draft is None:
                self.draft = _create(self.path.with_suffix(f".draft{self.path.suffix}"))
            with self.draft.open("r+b") as file:
                file.write(text.encode())
                file.truncate()
                os.fsync(file.fileno())
        except OSError as error:
            raise WakefulError(f"Cannot save the plan's draft: {error.strerror}.") from None

    def finish(self, text: str) -> Path:
        """Save the plan, and return its path. That gets a number if a file has taken the name."""
        self.save_draft(text)
        assert self.draft
        with failpoints.around("save_plan"):
            for path in _numbered(self.path):
                try:
                    # Unlike a rename, this never replaces a file.
                    os.link(self.draft, path)
                    break
                except FileExistsError:
                    continue
                except OSError as error:
                    raise WakefulError(f"Cannot create {path}: {error.strerror}.") from None
            self.draft.unlink()
        self.path, self.draft = path, None
        return path


def _create(wanted: Path) -> Path:
    names = _numbered(wanted)
    while True:
        with suppress(FileExistsError):
            (path := next(names)).touch(exist_ok=False)
            return path


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}-{number}")
