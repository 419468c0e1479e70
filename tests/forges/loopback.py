"""The HTTP side of a fake forge: routing, pagination, ETags and git's smart HTTP protocol."""

import base64
import email
import functools
import hashlib
import itertools
import json
import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

# The fake forge's clock is two hours fast, to catch a client that trusts its own clock.
CLOCK_AHEAD = 7200


@dataclass
class Reply(Exception):
    """A response, which a handler may return or raise. Any body but bytes is sent as JSON."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    content: bytes
    status: int | None = None
    token: object = None

    @property
    def json(self):
        return json.loads(self.content)


def html(status):
    return Reply(status, b"<html><h1>Please sign in</h1></html>", {"Content-Type": "text/html"})


def now():
    return int(time.time()) + CLOCK_AHEAD


class LoopbackServer:
    """Answers each request with `answer(request)`, or hangs up if that returns None."""

    def __init__(self, answer, address="127.0.0.1"):
        self.requests = []
        seen = self.requests

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                url = urlsplit(self.path)
                query = dict(parse_qsl(url.query))
                request = Request(self.command, url.path, query, self.headers, self.content())
                seen.append(request)
                try:
                    reply = answer(request)
                except Reply as refusal:
                    reply = refusal
                if reply:
                    request.status = reply.status
                    # The client may have been killed meanwhile.
                    with suppress(ConnectionError):
                        self.send(reply)

            do_GET = do_POST = do_PUT = do_PATCH = handle_any

            def content(self):
                if self.headers["Transfer-Encoding"] != "chunked":
                    return self.rfile.read(int(self.headers["Content-Length"] or 0))
                chunks = []
                while size := int(self.rfile.readline(), 16):
                    chunks.append(self.rfile.read(size + 2)[:-2])
                self.rfile.readline()
                return b"".join(chunks)

            def send(self, reply):
                raw = isinstance(reply.body, bytes)
                body = reply.body if raw else json.dumps(reply.body).encode()
                self.send_response_only(reply.status)
                headers = {"Content-Type": "text/plain" if raw else "application/json"}
                headers |= {"Date": formatdate(now(), usegmt=True), "Content-Length": len(body)}
                for name, value in (headers | reply.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        self._server = ThreadingHTTPServer((address, 0), Handler)
        self.root = f"http://{address}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def route(method, pattern):
    """Mark a method of a `FakeHosted` as the handler of a path under the repository's API path."""

    def mark(function):
        function.route = (method, re.compile(pattern))
        return function

    return mark


class FakeForgeServer(LoopbackServer):
    """Hosts fake repositories. `hosted_class`, a subclass of `FakeHosted`, implements the API."""

    def __init__(self, hosted_class, address="127.0.0.1"):
        super().__init__(self._answer, address)
        self.kind, self._hosted_class = hosted_class.kind, hosted_class
        self.repositories = []
        self.ids = itertools.count(1000)
        self.logs = {}
        # Logs are served from another origin, as they are by a real forge's storage.
        self.storage = LoopbackServer(self._serve_log, address)

    def host(self, folder):
        """Create a repository with a README on main, and the owner's checkout in `folder`."""
        self.repositories.append(self._hosted_class(self, folder))
        return self.repositories[-1]

    def stop(self):
        super().stop()
        self.storage.stop()

    def _serve_log(self, request):
        log = self.logs.get(request.path)
        return Reply(404) if log is None else Reply(200, log.encode())

    def _answer(self, request):
        scheme, _, secret = (request.headers["Authorization"] or "").partition(" ")
        if scheme == "Basic":
            secret = base64.b64decode(secret).decode().partition(":")[2]
        for hosted in self.repositories:
            if rest := hosted.git_path(request.path):
                request.token = hosted.tokens.get(secret)
                serve = functools.partial(serve_git, hosted, request, rest)
                return hosted.with_faults(request, serve, git=True)
        hosted = next((it for it in self.repositories if secret in it.tokens), None)
        if not hosted or scheme != "Bearer":
            return self._hosted_class.anonymous(request)
        request.token = hosted.tokens[secret]
        return hosted.with_faults(request, lambda: with_etag(request, hosted.answer(request)))


def dispatch(hosted, request, path):
    """Call the `route` method that matches the request."""
    for name in dir(type(hosted)):
        method, pattern = getattr(getattr(type(hosted), name), "route", (None, None))
        if method == request.method and (found := pattern.fullmatch(path)):
            with hosted.lock:
                return getattr(hosted, name)(request, *found.groups())
    raise hosted.not_found()


def paginate(request, root, items, wrap=lambda page: page, default=30):
    size = min(int(request.query.get("per_page", default)), 100)
    page = int(request.query.get("page", 1))
    following = f"{root}{request.path}?{urlencode(request.query | {'page': page + 1})}"
    headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
    return Reply(200, wrap(items[(page - 1) * size : page * size]), headers)


def with_etag(request, reply):
    """Add an ETag, or answer 304. The ETag covers only the body, and a 304 has no links."""
    if request.method != "GET" or reply.status != 200:
        return reply
    etag = f'W/"{hashlib.sha256(repr(reply.body).encode()).hexdigest()}"'
    if request.headers["If-None-Match"] == etag:
        return Reply(304, b"", {"ETag": etag})
    return Reply(200, reply.body, reply.headers | {"ETag": etag})


def serve_git(hosted, request, path):
    if not request.token or request.token.revoked:
        return Reply(401, b"Authentication failed.", {"WWW-Authenticate": 'Basic realm="git"'})
    pushing = "git-receive-pack" in (path[1:], request.query.get("service"))
    if pushing and not hosted.may_push(request.token):
        return Reply(403, b"You may not push here.")
    variables = {
        "PATH": os.environ["PATH"],
        "GIT_PROJECT_ROOT": str(hosted.bare),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": path,
        "REMOTE_USER": request.token.login,
        "REQUEST_METHOD": request.method,
        "QUERY_STRING": urlencode(request.query),
        "CONTENT_TYPE": request.headers["Content-Type"] or "",
        "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
        "HTTP_GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
    }
    done = subprocess.run(
        ["git", "http-backend"], input=request.content, env=variables, capture_output=True
    )
    if pushing and request.method == "POST":
        hosted.follow_branches()
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(email.message_from_bytes(head))
    return Reply(int(headers.pop("Status", "200")[:3]), body, headers)
