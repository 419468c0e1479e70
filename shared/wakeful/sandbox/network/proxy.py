"""The HTTP proxy through which a sandbox reaches the allowed hosts.

It serves sockets that were opened in the sandbox, which no ready-made proxy can do. So it parses
with h11, and passes on one request or one tunnel for each connection. It does not look inside TLS.
"""

import asyncio
import socket
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from http import HTTPStatus
from ipaddress import IPv6Address, ip_address
from urllib.parse import SplitResult, unquote, urlsplit, urlunsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import h11

from wakeful.sandbox.network.rules import HostRules
from wakeful.sandbox.network.streams import (
    Streams,
    closed_afterwards,
    copy_body,
    copy_bytes,
    copy_response,
    next_event,
    relay,
    until_readable,
)
from wakeful.settings.hosts import Host, parse_host

_MAX_CONNECTIONS = 128
"""How many are served at once. Each takes two of the service's file descriptors."""
_MAX_LISTENERS = 250
_CONNECT_SECONDS = 30
_OWN_HEADERS = (b"host", b"connection", b"proxy-connection", b"proxy-authorization")


class _NotAllowedError(Exception):
    """The rules do not allow the host."""


@asynccontextmanager
async def run_proxy(rules: HostRules) -> AsyncIterator[int]:
    """Serve one command for the length of the block. Yield the descriptor that `listen` needs."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        serving = asyncio.create_task(_Proxy(rules).serve(ours))
        try:
            yield theirs.fileno()
        finally:
            serving.cancel()
            await asyncio.wait([serving])


class _Proxy:
    """Serves the connections of one command."""

    def __init__(self, rules: HostRules) -> None:
        self._rules = rules
        self._free = asyncio.Semaphore(_MAX_CONNECTIONS)

    async def serve(self, channel: socket.socket) -> None:
        """Receive the sandbox's listening sockets, and accept connections until cancelled."""
        with ExitStack() as stack:
            await until_readable(channel)
            descriptors = socket.recv_fds(channel, 1, _MAX_LISTENERS)[1]
            proxy, *ports = (stack.enter_context(socket.socket(fileno=fd)) for fd in descriptors)
            channel.shutdown(socket.SHUT_RDWR)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._accept(proxy, None, tasks))
                for listener in ports:
                    host = Host("localhost", listener.getsockname()[1])
                    tasks.create_task(self._accept(listener, host, tasks))

    async def _accept(
        self, listener: socket.socket, host: Host | None, tasks: asyncio.TaskGroup
    ) -> None:
        listener.setblocking(False)
        while True:
            await until_readable(listener)
            await self._free.acquire()
            try:
                client, _ = listener.accept()
            except OSError:
                self._free.release()
                await asyncio.sleep(0.1)
            else:
                handling = tasks.create_task(self._handle(client, host))
                handling.add_done_callback(lambda _, client=client: self._finish(client))  # type: ignore[misc]

    def _finish(self, client: socket.socket) -> None:
        client.close()
        self._free.release()

    async def _handle(self, accepted: socket.socket, host: Host | None) -> None:
        """Join a client to `host`, or, if it has called the proxy, to the host that it asks for."""
        with suppress(OSError, EOFError, ValueError, h11.ProtocolError):
            async with closed_afterwards(await asyncio.open_connection(sock=accepted)) as client:
                if host is None:
                    await self._answer(client)
                    return
                async with closed_afterwards(await self._connect(host)) as server:
                    await relay(copy_bytes(client[0], server[1]), copy_bytes(server[0], client[1]))

    async def _answer(self, client: Streams) -> None:
        """Read one request, and then refuse it, pass it on, or open the tunnel that it wants."""
        reader, writer = client
        parser = h11.Connection(h11.SERVER)
        request = await next_event(parser, reader)
        if not isinstance(request, h11.Request):
            return
        target, is_tunnel = request.target.decode(), request.method == b"CONNECT"
        host = parse_host(target) if is_tunnel or target.startswith("http://") else None
        if host is None or host.port is None or "*" in host.name:
            writer.write(_error(400, "This is a proxy. Ask it for a tunnel or an http:// URL."))
            return
        parent = None if host.is_loopback else _parent_proxy(host, "https" if is_tunnel else "http")
        try:
            streams = await self._connect(host, parent)
        except _NotAllowedError:
            self._rules.refuse(host)
            writer.write(_error(403, f"Wakeful's allow_hosts setting does not list {host}."))
            return
        except OSError as error:
            writer.write(
                _error(502, f"{host} cannot be reached: {str(error) or 'it did not answer'}")
            )
            return
        async with closed_afterwards(streams) as server:
            sender, rewritten = h11.Connection(h11.CLIENT), _rewrite(request, host, parent)
            if not is_tunnel:
                server[1].write(sender.send(rewritten))
                upload = copy_body(parser, reader, sender, server[1])
                await relay(upload, copy_response(server[0], writer))
                return
            if parent:
                server[1].write(sender.send(rewritten) + sender.send(h11.EndOfMessage()))
                answer = await next_event(sender, server[0])
                if not (isinstance(answer, h11.Response) and 200 <= answer.status_code < 300):
                    writer.write(
                        _error(502, f"This machine's own proxy does not connect to {host}.")
                    )
                    return
            writer.write(b"HTTP/1.1 200 Connected\r\n\r\n" + sender.trailing_data[0])
            server[1].write(parser.trailing_data[0])
            await relay(copy_bytes(reader, server[1]), copy_bytes(server[0], writer))

    async def _connect(self, host: Host, parent: SplitResult | None = None) -> Streams:
        """Connect to an allowed host, or to the parent proxy that leads to it."""
        if not self._rules.allows(host):
            raise _NotAllowedError
        async with asyncio.timeout(_CONNECT_SECONDS):
            if parent:
                if parent.scheme not in ("http", "https"):
                    raise OSError("allow_hosts works only if this machine's own proxy speaks HTTP.")
                is_tls = parent.scheme == "https"
                port = parent.port or (443 if is_tls else 80)
                return await asyncio.open_connection(parent.hostname, port, ssl=is_tls or None)
            if self._rules.names_exactly(host):
                return await asyncio.open_connection(host.name, host.port)
            # Anyone may own a name that matches a pattern, and may point it at this machine.
            loop = asyncio.get_running_loop()
            failure: Exception = _NotAllowedError()
            for *_, address in await loop.getaddrinfo(host.name, None, type=socket.SOCK_STREAM):
                if not _is_local(str(address[0])):
                    try:
                        return await asyncio.open_connection(str(address[0]), host.port)
                    except OSError as error:
                        failure = error
            raise failure


def _is_local(text: str) -> bool:
    """Return whether an address is this machine's own, or is link-local."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    with suppress(OSError), socket.socket(family) as trial:
        trial.bind((str(address), 0))
        return True
    return address.is_loopback or address.is_link_local


def _parent_proxy(host: Host, scheme: str) -> SplitResult | None:
    """Return the proxy through which this machine itself reaches the host, if there is one."""
    proxies = getproxies_environment()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or proxy_bypass_environment(str(host)):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def _rewrite(request: h11.Request, host: Host, parent: SplitResult | None) -> h11.Request:
    """Return the request to pass on. It names only the host that has been checked."""
    headers = [pair for pair in request.headers.raw_items() if pair[0].lower() not in _OWN_HEADERS]
    target = authority = str(host)
    if request.method != b"CONNECT":
        url, authority = urlsplit(request.target.decode()), authority.removesuffix(":80")
        path = urlunsplit(("", "", url.path or "/", url.query, ""))
        target = f"http://{authority}{path}" if parent else path
        headers.append((b"Connection", b"close"))
    if parent and parent.username:
        login = f"{unquote(parent.username)}:{unquote(parent.password or '')}"
        headers.append((b"Proxy-Authorization", b"Basic " + b64encode(login.encode())))
    headers.insert(0, (b"Host", authority.encode()))
    return h11.Request(method=request.method, target=target, headers=headers)


def _error(status: int, message: str) -> bytes:
    body = f"{message}\n".encode()
    head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: text/plain\r\n"
    return f"{head}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body
