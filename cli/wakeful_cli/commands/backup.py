"""`wakeful backup` and `restore`. Postgres holds all state, so a backup is one database."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from pathlib import Path

import click

from wakeful.db.backup import check_restore_target, finish_restore
from wakeful.foundation.errors import ConflictError, InvalidError, WakefulError
from wakeful.foundation.text import counted, listed
from wakeful_cli.commands.parsing.options import GlobalCommand
from wakeful_cli.global_options import global_options
from wakeful_cli.launcher import database, database_dump, remote_url
from wakeful_cli.launcher.schema import database_errors
from wakeful_cli.output import terminal

STANDARD_STREAM = Path("-")


@click.command(cls=GlobalCommand)
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False, allow_dash=True))
def backup(file: Path) -> None:
    """Back up the database, with every project and all saved work, to FILE.

    Use - for standard output. The services may be running. The database is the one in
    WAKEFUL_DATABASE_URL, or else the local stack's.
    """
    if file == STANDARD_STREAM:
        if global_options().json or sys.stdout.isatty():
            raise InvalidError("A backup is not text. Name a file, or redirect the output to one.")
        with _database_url(database.open_for_backup) as url:
            database_dump.dump(url, sys.stdout.buffer)
        return
    try:
        _check_overwrite(file)
        # Write beside the file and rename, so that a failure leaves an earlier backup intact.
        with tempfile.TemporaryDirectory(dir=file.resolve().parent, prefix=".backup-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with _database_url(database.open_for_backup) as url, draft.open("wb") as output:
                database_dump.dump(url, output)
                os.fsync(output.fileno())
            database_dump.migrations_in(draft)
            size = draft.replace(file.resolve()).stat().st_size
    except OSError as error:
        raise WakefulError(f"Cannot write {file}: {error.strerror}") from None
    terminal.print_result({"file": str(file), "bytes": size}, f"Wrote {file}, {size:,} bytes.")


@click.command(cls=GlobalCommand)
@click.argument(
    "file", type=click.Path(path_type=Path, exists=True, dir_okay=False, allow_dash=True)
)
@click.option("--replace", is_flag=True, help="Delete everything that is in the database now.")
def restore(file: Path, replace: bool) -> None:
    """Restore the database from the backup FILE. Use - for standard input.

    Stop the services first. If the restore fails, nothing is changed. The database is the one in
    WAKEFUL_DATABASE_URL, or else the local stack's.
    """
    with _as_regular_file(file) as source:
        supported = {script.name for script in files("wakeful.db").joinpath("migrations").iterdir()}
        if database_dump.migrations_in(source) - supported:
            raise InvalidError("A newer Wakeful made this backup. Upgrade Wakeful.")
        with _database_url(database.open_for_restore) as url, database_errors("the database"):
            asyncio.run(check_restore_target(url, replace=replace))
            database_dump.load(url, source)
            projects = asyncio.run(finish_restore(url))
    named = f": {listed(projects)}" if projects else ""
    message = f"Restored {counted(len(projects), 'project')}{named}."
    terminal.print_result({"projects": projects}, message)


@contextmanager
def _database_url(local: Callable[[], AbstractContextManager[str]]) -> Iterator[str]:
    """Yield WAKEFUL_DATABASE_URL, or else the URL that `local` gives for the local database."""
    if url := os.environ.get("WAKEFUL_DATABASE_URL"):
        yield url
    elif remote_url():
        raise InvalidError(
            "WAKEFUL_API_URL names a remote stack, whose api gives no access to its database. Set "
            "WAKEFUL_DATABASE_URL to that database, or unset WAKEFUL_API_URL for the local one."
        )
    else:
        with local() as url:
            yield url


def _check_overwrite(file: Path) -> None:
    """Raise unless the file is missing, empty or an earlier backup."""
    if file.is_file():
        with file.open("rb") as earlier:
            if earlier.read(len(database_dump.MAGIC)) in (b"", database_dump.MAGIC):
                return
    if file.exists():
        raise ConflictError(f"{file} exists and is not an earlier backup. Name another file.")


@contextmanager
def _as_regular_file(file: Path) -> Iterator[Path]:
    """Yield a path that can be read twice. Input from a pipe is copied to a temporary file."""
    if file != STANDARD_STREAM and file.is_file():
        yield file
        return
    with click.open_file(file, "rb") as piped, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(piped, copy)
        copy.flush()
        yield Path(copy.name)
