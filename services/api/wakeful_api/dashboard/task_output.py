"""Reads a task's log and diff a page at a time, so that neither is ever loaded whole."""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Project, Task
from wakeful_api.queries import task_output as queries

PAGE_BYTES = 32 * 1024
_LOOK_BACK = 16 * PAGE_BYTES
_MARGIN = 4096
"""How many bytes a page break may move forward to reach the end of a line."""


class PagedOutput(Struct, frozen=True):
    size: int
    read: Callable[[int, int], Awaitable[bytes]]
    """Reads the bytes from one offset up to another."""

    @property
    def last_page(self) -> int:
        """Return the last page's number.

        That page also takes the remainder, so that a live log never shows just a line or two.
        """
        return max(self.size // PAGE_BYTES, 1)

    async def read_page(self, number: int) -> str:
        """Return one page, counting from 1.

        The pages join up exactly. Each ends at the end of a line, unless that line is very long.
        """
        start = (number - 1) * PAGE_BYTES
        data = await self.read(start, start + 2 * PAGE_BYTES)
        end = len(data) if number == self.last_page else _find_page_break(data, PAGE_BYTES)
        return data[_find_page_break(data, 0) if start else 0 : end].decode(errors="replace")

    async def read_before(self, number: int) -> str:
        """Return the text just before a page, up to a limit that keeps a late page quick."""
        if not (start := (number - 1) * PAGE_BYTES):
            return ""
        first = max(start - _LOOK_BACK, 0)
        data = await self.read(first, start + PAGE_BYTES)
        return data[: _find_page_break(data, start - first)].decode(errors="replace")


async def open_log(db: Connection, task: Task) -> PagedOutput:
    size = await queries.measure_log(db, task.id)
    return PagedOutput(size, partial(queries.slice_log, db, task.id))


async def open_diff(db: Connection, project: Project, task: Task) -> PagedOutput:
    commit = task.work.commit if task.work else None
    size = await queries.measure_patch(db, project.id, commit)
    return PagedOutput(size, partial(queries.slice_patch, db, project.id, commit))


def _find_page_break(data: bytes, offset: int) -> int:
    """Return the start of the next line after `offset` if it is near, or else of a character."""
    if after_line := data.find(b"\n", offset, offset + _MARGIN) + 1:
        return after_line
    # In UTF-8, a byte whose top bits are 10 continues a character.
    return next((n for n in range(offset, offset + 4) if data[n] >> 6 != 0b10), offset)
