"""Combines writes to many rows and tables into one statement, and so into one round trip."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

from msgspec import Struct

from wakeful.db.connection import Connection


class BulkWrite(Struct, frozen=True):
    """One part of a combined statement."""

    queries: str
    """Named queries for a WITH clause, with parameters numbered from $1."""
    arguments: Sequence[object]
    select: str = ""
    """An expression for the statement to evaluate, such as a call of `pg_notify`."""


def of_rows(queries: str, rows: Iterable[Sequence[object]]) -> BulkWrite | None:
    """Turn rows into one array for each column, for queries that read them with `unnest`."""
    columns = list(zip(*rows, strict=True))
    return BulkWrite(queries, columns) if columns else None


def names(columns: str) -> list[str]:
    """Return the names in a list of typed columns, such as "id bigint, name text"."""
    return [column.split()[0] for column in columns.split(",")]


def unnest(columns: str) -> str:
    """Return SQL for rows named `new`, from one array for each column of "id bigint, name text"."""
    pairs = [column.split() for column in columns.split(",")]
    arrays = ", ".join(f"${n}::{kind}[]" for n, (_, kind) in enumerate(pairs, 1))
    return f"unnest({arrays}) AS new ({', '.join(name for name, _ in pairs)})"


def insert(table: str, columns: str, on_conflict: str = "") -> str:
    """Return a query that inserts rows. `on_conflict` is a whole ON CONFLICT clause."""
    listed = ", ".join(names(columns))
    query = f"INSERT INTO {table} ({listed}) SELECT * FROM {unnest(columns)} {on_conflict}"
    return f"{table}_added AS ({query})"


def update(table: str, columns: str, *derived: str, id: str = "bigint") -> str:
    """Return a query that updates rows by id, which comes first in each.

    `derived` are further assignments, which can refer to `old` and `new`.
    """
    assignments = ", ".join([*(f"{name} = new.{name}" for name in names(columns)), *derived])
    return f"""{table}_saved AS (
        UPDATE {table} old SET {assignments} FROM {unnest(f"id {id}, {columns}")}
        WHERE old.id = new.id)"""


async def run(db: Connection, writes: Iterable[BulkWrite | None]) -> None:
    """Run the writes together. None sees what another writes, and no two may write the same row."""
    if present := [write for write in writes if write]:
        shape = tuple((write.queries, write.select, len(write.arguments)) for write in present)
        await db.execute(_statement(shape), *chain(*(write.arguments for write in present)))


@cache
def _statement(shape: tuple[tuple[str, str, int], ...]) -> str:
    def shifted(text: str, by: int) -> str:
        return re.sub(r"\$(\d+)", lambda number: f"${int(number[1]) + by}", text)

    queries, selected, used = [], [], 0
    for text, select, count in shape:
        queries.append(shifted(text, used))
        selected += [shifted(select, used)] if select else []
        used += count
    return f"WITH {', '.join(queries)} SELECT {', '.join(selected)}"
