"""Numbers the pages of a list."""

import math
from typing import Annotated, Self

from litestar.params import QueryParameter
from msgspec import Struct

PageNumber = Annotated[int, QueryParameter(name="page", ge=0, le=10**6)]
"""Pages count from 1. Zero asks for the first."""


class Paging(Struct, frozen=True):
    number: int
    last: int
    size: int

    @classmethod
    def of(cls, wanted: int, items: int, size: int) -> Self:
        """Return the wanted page of this many items, or the last page if it lies past the end."""
        last = max(math.ceil(items / size), 1)
        return cls(min(wanted or 1, last), last, size)

    @property
    def skip(self) -> int:
        return (self.number - 1) * self.size
