"""Serves the dashboard's scripts, styles and icon, which need no sign-in."""

import hashlib
from functools import cache
from importlib.resources import files

from litestar import Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@get(["/static/{name:str}", "/static/{version:str}/{name:str}"], public=True)
async def static(name: FromPath[str]) -> Response[bytes]:
    if name not in _load_files():
        raise NotFoundException
    return Response(
        _load_files()[name],
        media_type=_MEDIA_TYPES[name.rpartition(".")[2]],
        headers={"Cache-Control": "max-age=300"},
    )


def versioned_path() -> str:
    """Return the path under which the pages ask for the files. It changes whenever they do.

    A browser must not use a script that it cached before an upgrade with the new pages.
    """
    digest = hashlib.sha256(repr(sorted(_load_files().items())).encode()).hexdigest()
    return f"/static/{digest[:12]}"


@cache
def _load_files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in (files(__package__) / "static").iterdir()}
