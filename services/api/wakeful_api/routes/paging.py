"""Pages through lists. Each page is a JSON array, with a `Link` header if more may follow."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, urlencode

from litestar import Request, Response
from litestar.di import NamedDependency
from litestar.params import PathParameter, QueryParameter

T = TypeVar("T")

Id = Annotated[int, QueryParameter(ge=0, le=2**63 - 1)]
PathId = Annotated[int, PathParameter(ge=0, le=2**63 - 1)]


class Page:
    def __init__(self, request: Request[Any, Any, Any], after: int, limit: int) -> None:
        self.after = after
        """The last id already seen if the list's items have ids, or else how many items to skip."""
        self.limit = limit
        self._request = request

    def respond(self, items: Sequence[T], last_id: int | None = None) -> Response[list[T]]:
        """Return the items, with a link to the next page if this one is full."""
        headers = {}
        if len(items) == self.limit:
            after = self.after + len(items) if last_id is None else last_id
            query = urlencode({**self._request.query_params, "after": after})
            headers["Link"] = f'<{quote(self._request.scope["path"])}?{query}>; rel="next"'
        return Response(list(items), headers=headers)


async def provide_page(
    request: Request[Any, Any, Any],
    after: Id = 0,
    limit: Annotated[int, QueryParameter(ge=1, le=5000)] = 1000,
) -> Page:
    return Page(request, after, limit)


PageDep = NamedDependency[Page]
"""The type of a handler's `page` parameter, which the application injects."""
