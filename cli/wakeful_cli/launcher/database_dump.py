"""Writes a database to a file and loads it back, with pg_dump, pg_restore and psql."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from wakeful.db.backup import BEGIN_AND_DROP_ALL
from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.foundation.text import tail
from wakeful_cli.launcher.programs import postgres_client

MAGIC = b"PGDMP"
"""How every file in pg_dump's custom format begins."""

_LOGIN = re.compile(r"(\w+://[^:/@?]*):([^/?]*)(@.*)", re.DOTALL)
_IN_QUERY = re.compile(r"(?<=[?&])password=([^&]*)&?")


def dump(url: str, file: IO[bytes]) -> None:
    """Write a consistent copy of the database to the file. The services may be running."""
    command, variables = _client_command("pg_dump", url, ["--format=custom"])
    result = subprocess.run(
        command, env=variables, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE
    )
    if result.returncode:
        raise WakefulError(f"No backup was made. {_excerpt(result.stderr)}")


def migrations_in(file: Path) -> set[str]:
    """Return the migrations that a backup's database had. Raise if the file is not a backup."""
    command = [str(postgres_client("pg_restore")), "--data-only", "--table=migrations", "--file=-"]
    with file.open("rb") as backup:
        result = subprocess.run(command, stdin=backup, capture_output=True)
    names = re.findall(r"^(\d{4}_\w+\.sql)\t", result.stdout.decode(errors="replace"), re.MULTILINE)
    if result.returncode or not names:
        cause = _excerpt(result.stderr)
        raise InvalidError(f"This is not a complete Wakeful backup. {cause}".strip())
    return set(names)


def load(url: str, file: Path) -> None:
    """Replace everything in the database with the backup, in one transaction.

    This does not use `pg_restore --clean`, which would leave the tables that a later version added.
    """
    options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file=-"]
    psql, variables = _client_command("psql", url, options)
    script = [str(postgres_client("pg_restore")), "--no-owner", "--no-privileges", "--file=-"]
    complete = False
    with (
        file.open("rb") as backup,
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            psql,
            bufsize=0,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        ) as session,
    ):
        assert session.stdin
        with suppress(BrokenPipeError):
            session.stdin.write(BEGIN_AND_DROP_ALL)
            restored = subprocess.run(script, stdin=backup, stdout=session.stdin, stderr=errors)
            # A script that breaks off gets no COMMIT, and so is rolled back.
            if complete := restored.returncode == 0:
                session.stdin.write(b"COMMIT;\n")
        session.stdin.close()
        if session.wait() or not complete:
            errors.seek(0)
            raise WakefulError(f"Nothing was restored or changed. {_excerpt(errors.read())}")


def _client_command(
    program: str, url: str, options: Sequence[str]
) -> tuple[list[str | Path], dict[str, str]]:
    """Return the command line and the environment that run a Postgres client on this URL.

    The password goes in a variable, because any user can read a command line.
    """
    # These programs would take anything else for the name of a database on this machine.
    if not url.startswith(("postgres://", "postgresql://")):
        raise InvalidError("WAKEFUL_DATABASE_URL must begin with postgresql://.")
    variables = dict(os.environ)
    if login := _LOGIN.fullmatch(url):
        url, variables["PGPASSWORD"] = login[1] + login[3], unquote(login[2])
    if match := _IN_QUERY.search(url):
        url, variables["PGPASSWORD"] = _IN_QUERY.sub("", url).rstrip("?&"), unquote(match[1])
    variables.setdefault("PGCONNECT_TIMEOUT", "10")
    return [postgres_client(program), "--no-password", f"--dbname={url}", *options], variables


def _excerpt(errors: bytes) -> str:
    return tail(errors.decode(errors="replace"), 1000)
