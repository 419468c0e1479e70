"""The HTTP client through which every command reads and changes state."""

import io
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TypeVar
from urllib.parse import quote

import httpx
import msgspec

from wakeful.foundation.errors import ConflictError, InvalidError, NotFoundError, WakefulError
from wakeful.foundation.text import is_storable, storable, tail
from wakeful.schemas.response_bodies import Problem
from wakeful_cli.launcher import LocalStack, Need, attach

T = TypeVar("T")
Query = Mapping[str, str | int]

RESTART_SECONDS = 60
_ERRORS = {400: InvalidError, 404: NotFoundError, 409: ConflictError, 413: InvalidError}
_TRANSIENT_STATUSES = (502, 503, 504)


class UnreachableError(WakefulError):
    """The api, or the database behind it, does not answer."""


def path(*names: str | int) -> str:
    """Build a URL path under /v1, with each name escaped as one segment.

    A name that cannot be a segment raises NotFoundError, since nothing can have that name.
    """
    for name in map(str, names):
        if not name.strip(".") or "/" in name or not is_storable(name):
            raise NotFoundError(f'Nothing is called "{storable(name)}".')
    return "/".join(["/v1", *(quote(str(name), safe="") for name in names)])


class ApiClient:
    """Sends requests to the api, decodes the responses, and raises errors as WakefulErrors."""

    def __init__(self, stack: LocalStack) -> None:
        self.stack = stack
        self.is_local = stack.database_url is not None
        """Whether the services run on this machine, under its launcher."""
        self.retry_seconds: float = RESTART_SECONDS if self.is_local else 0
        """How long to retry while the api is down. The launcher restarts a local api that dies."""
        if not (stack.token.isascii() and stack.token.isprintable()):
            raise InvalidError("WAKEFUL_TOKEN is not a valid token: it must be printable ASCII.")
        try:
            url = httpx.URL(stack.api_url)
        except httpx.InvalidURL as error:
            raise InvalidError(f"WAKEFUL_API_URL is not a URL: {error}") from None
        self._client = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {stack.token}", "Accept": "application/json"},
            timeout=httpx.Timeout(300, connect=10),
            # Loading the CA certificates is slow, and plain HTTP does not need them.
            verify=url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # Ignore proxy variables for a loopback api, so that no proxy sees its token.
            trust_env=url.host not in ("127.0.0.1", "localhost", "::1"),
        )

    def close(self) -> None:
        self._client.close()

    def get(self, route: str, kind: type[T], query: Query | None = None) -> T:
        return _decode(self.request("GET", route, query=query), kind)

    def each(self, route: str, kind: type[T], query: Query | None = None) -> Iterator[T]:
        """Yield every item of a paged list, fetching further pages as needed."""
        while True:
            response = self.request("GET", route, query=query)
            yield from _decode(response, list[kind])  # type: ignore[valid-type]
            if "next" not in response.links:
                return
            query = dict(httpx.URL(response.links["next"]["url"]).params)

    def post(self, route: str, kind: type[T], body: object = None, query: Query | None = None) -> T:
        body = {} if body is None else body
        return _decode(self.request("POST", route, body=body, query=query), kind)

    def patch(self, route: str, kind: type[T], body: object) -> T:
        return _decode(self.request("PATCH", route, body=body), kind)

    def request(
        self, method: str, route: str, *, body: object = None, query: Query | None = None
    ) -> httpx.Response:
        """Send a request with an optional JSON body, and raise unless it succeeds."""
        try:
            # As a file, a large backlog is sent in pieces and not copied whole.
            content = None if body is None else io.BytesIO(msgspec.json.encode(body))
        except UnicodeEncodeError:
            raise InvalidError("An argument is not UTF-8 text.") from None
        headers = {"Content-Type": "application/json"} if content else {}
        request = self._client.build_request(
            method, route, content=content, params=query, headers=headers
        )
        if method == "PUT":
            request.read()  # It may be sent again, and a file can be read only once.
        response = self._send(request)
        if response.status_code == 401:
            raise InvalidError(f"{self.stack.api_url} refused the token. Check WAKEFUL_TOKEN.")
        if not response.is_success:
            raise _ERRORS.get(response.status_code, WakefulError)(_error_detail(response))
        return response

    def _send(self, request: httpx.Request) -> httpx.Response:
        """Send the request, and retry for up to `retry_seconds` while the api is unavailable."""
        deadline = None
        while True:
            # Never repeat a request that would change state twice, unless it cannot have arrived.
            repeatable = request.method in ("GET", "PUT")
            try:
                response = self._client.send(request)
                if response.status_code not in _TRANSIENT_STATUSES:
                    return response
                cause = _error_detail(response)
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
                repeatable = repeatable or isinstance(error, httpx.ConnectError)
            if not self.stack.alive():
                raise WakefulError("The local stack was stopped. Nothing that was saved is lost.")
            deadline = deadline or time.monotonic() + self.retry_seconds
            if not repeatable or time.monotonic() >= deadline:
                raise UnreachableError(f"The api at {self.stack.api_url} does not answer: {cause}")
            time.sleep(0.25)


@contextmanager
def connect(need: Need = "api") -> Iterator[ApiClient]:
    """Connect to the api. Whatever had to be started for this is stopped when the block ends."""
    with attach(need) as stack, closing(ApiClient(stack)) as api:
        yield api


def _decode(response: httpx.Response, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(response.content, type=kind)
    except msgspec.DecodeError as error:
        raise WakefulError(
            f"This version of Wakeful cannot read the response from {response.url}: {error}"
        ) from None


def _error_detail(response: httpx.Response) -> str:
    try:
        return msgspec.json.decode(response.content, type=Problem).detail
    except msgspec.DecodeError:
        return f"{response.url} answered {response.status_code}: {tail(response.text, 300)}"
