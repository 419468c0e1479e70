"""Carries bytes and HTTP bodies between two connections, for the proxy."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

import h11

_CHUNK_BYTES = 64 * 1024
_HALF_CLOSED_SECONDS = 30

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def next_event(parser: h11.Connection, reader: asyncio.StreamReader) -> object:
    while (event := parser.next_event()) is h11.NEED_DATA:
        parser.receive_data(await reader.read(_CHUNK_BYTES))
    return event


async def copy_body(
    parser: h11.Connection,
    reader: asyncio.StreamReader,
    sender: h11.Connection,
    writer: asyncio.StreamWriter,
) -> None:
    """Pass on one request's body and no more, since a further request has not been checked."""
    while isinstance(event := await next_event(parser, reader), h11.Data):
        writer.write(sender.send(event))
        await writer.drain()
    writer.write(sender.send(h11.EndOfMessage()))
    while await reader.read(_CHUNK_BYTES):
        pass


async def copy_response(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Pass on a response, and say in it that the connection takes no further request."""
    while re.match(rb"\S+ 1", head := await reader.readuntil(b"\r\n\r\n")):
        writer.write(head)
    head = re.sub(rb"(?im)^(proxy-)?connection:.*\n", b"", head)
    writer.write(head[:-2] + b"Connection: close\r\n\r\n")
    await copy_bytes(reader, writer)


async def copy_bytes(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(_CHUNK_BYTES):
        writer.write(data)
        await writer.drain()
    if writer.can_write_eof():
        writer.write_eof()


async def relay(upload: Coroutine[Any, Any, None], download: Coroutine[Any, Any, None]) -> None:
    """Run both directions of a connection. Once one has ended, the other has a short time left."""
    directions = [asyncio.create_task(upload), asyncio.create_task(download)]
    try:
        ended, _ = await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
        # A server may refuse the rest of an upload, and still have an answer.
        if not (directions[1] in ended and directions[1].exception()):
            await asyncio.wait(directions, timeout=_HALF_CLOSED_SECONDS)
    finally:
        for direction in directions:
            direction.cancel()
        await asyncio.gather(*directions, return_exceptions=True)


@asynccontextmanager
async def closed_afterwards(streams: Streams) -> AsyncIterator[Streams]:
    """Close a connection once all is sent, or at once if the block is cancelled or fails."""
    try:
        yield streams
        streams[1].close()
        await streams[1].wait_closed()
    finally:
        streams[1].transport.abort()


async def until_readable(source: socket.socket) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(source, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(source)
