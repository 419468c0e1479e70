"""A task's log and diff, a page at a time, so that neither is ever read whole."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Project, Task

PAGE_BYTES = 32 * 1024
_MARGIN = 4096
"""How far past its place a page's edge moves to reach the end of a line."""

# The length of a stored text is known without reading it.
_CHUNKS = """
    SELECT *, sum(size) OVER (ORDER BY id) - size AS start FROM (
        SELECT id, heading, octet_length(heading) + bytes AS size FROM (
            SELECT id, octet_length(text) AS bytes, CASE
                WHEN round = lag(round) OVER (ORDER BY id) THEN ''
                ELSE E'\\n── Round ' || round || E' ──\\n' END AS heading
            FROM logs WHERE task = $1) headed) sized"""


class PagedOutput(Struct, frozen=True):
    size: int
    read: Callable[[int, int], Awaitable[bytes]]
    """The bytes from one offset up to another."""

    @property
    def last(self) -> int:
        """The last page takes the remainder, so that a live log's tail is never a line or two."""
        return max(self.size // PAGE_BYTES, 1)

    async def page(self, number: int) -> str:
        """The pages join up exactly. Each ends with a line, unless that line is very long."""
        start = (number - 1) * PAGE_BYTES
        data = await self.read(start, start + 2 * PAGE_BYTES)
        end = len(data) if number == self.last else _find_page_break(data, PAGE_BYTES)
        return data[_find_page_break(data, 0) if start else 0 : end].decode(errors="replace")


async def open_log(db: Connection, task: Task) -> PagedOutput:
    async def read(start: int, end: int) -> bytes:
        rows = await db.fetch(
            f"""SELECT substring(convert_to(heading || text, 'UTF8')
                                 FROM ($2 - start + 1)::int FOR ($3 - $2)::int)
                FROM ({_CHUNKS}) chunks JOIN logs USING (id)
                WHERE start + size > $2::bigint AND start < $3::bigint ORDER BY id""",
            *(task.id, start, end),
        )
        return b"".join(row[0] for row in rows)

    size = await db.fetchval(f"SELECT sum(size)::bigint FROM ({_CHUNKS}) chunks", task.id)
    return PagedOutput(size or 0, read)


async def open_diff(db: Connection, project: Project, task: Task) -> PagedOutput:
    which = (project.id, task.work and task.work.commit)
    where = "FROM bundles WHERE project = $1 AND commit = $2"

    async def read(start: int, end: int) -> bytes:
        query = f"SELECT substring(patch FROM $3::int FOR $4::int) {where}"
        return await db.fetchval(query, *which, start + 1, end - start) or b""

    return PagedOutput(await db.fetchval(f"SELECT octet_length(patch) {where}", *which) or 0, read)


def _find_page_break(data: bytes, place: int) -> int:
    if after_line := data.find(b"\n", place, place + _MARGIN) + 1:
        return after_line
    # Bytes that begin 10 continue a character.
    return next((n for n in range(place, place + 4) if data[n] >> 6 != 0b10), place)
