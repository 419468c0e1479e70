"""Runs blocking work on files in a thread."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

A = TypeVarTuple("A")
T = TypeVar("T")


async def run_to_completion(work: Callable[[*A], T], *arguments: *A) -> T:
    """Run `work` in a thread, and wait even if cancelled: the caller next removes its files."""
    running = asyncio.get_running_loop().run_in_executor(None, work, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])
        raise
