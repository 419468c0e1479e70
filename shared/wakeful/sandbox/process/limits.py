"""The limits on the memory, the processes and the files of one sandbox's commands.

They are kept by measuring, so they need neither root nor cgroups. The reaper measures memory and
processes, and this module measures the files.
"""

import asyncio
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from wakeful.sandbox.process.reaper import find_descendants
from wakeful.settings import Settings
from wakeful.settings.sizes import format_size, size_in_bytes

_POLL_SECONDS = 0.25
_MEASURE_SECONDS = 10.0
_LEAST_SHARE_BYTES = 2**30
"""A share of the disk never means less than this, so that a full disk is not blamed on a task."""


class CommandLimits:
    def __init__(self, settings: Settings, folders: Sequence[Path]) -> None:
        """`folders` are those to which the commands can write. The first must exist."""
        self.max_bytes = size_in_bytes(settings.memory_limit, _machine_memory()) or 0
        self.max_threads = settings.process_limit or 0
        self._threads_set_by = "process_limit"
        # Leave the rest of what the system allows this user to the services.
        if 0 < (half := resource.getrlimit(resource.RLIMIT_NPROC)[0] // 2) < self.max_threads:
            self.max_threads, self._threads_set_by = half, "half of `ulimit -u`"
        self.on_reached: Callable[[str], None] = lambda limit: None
        """Is told what a command did, as in `Exit.limit`, when a limit stops it."""
        self.cache: Path | None = None
        """A folder that starts with other commands' files, and of which only the growth counts."""
        self._cache_size: int | None = None
        self.checkout_limit = settings.checkout_limit
        self._folders = folders
        self._size = 0
        self._free: int | None = None
        """The disk's free space when the files were last measured."""
        self._measure_at = time.monotonic() + _MEASURE_SECONDS

    def explain_memory(self) -> str:
        return f"used more than {format_size(self.max_bytes)} of memory (memory_limit)"

    def explain_processes(self) -> str:
        return f"ran more than {self.max_threads:,} processes and threads ({self._threads_set_by})"

    async def until_too_large(self, leader: int) -> str:
        """Wait until the files are too large, and then say so. `leader` is the reaper's id.

        Measuring reads every folder. So it is done only at intervals, and whenever the disk has
        lost so much free space that the limit may have been passed.
        """
        while True:
            with suppress(OSError):
                free = shutil.disk_usage(self._folders[0]).free
                self._free = self._free or free
                estimate = self._size + self._free - free
                if self._passed_limit(estimate, free) or time.monotonic() > self._measure_at:
                    size = await self._measure(free, leader)
                    if limit := self._passed_limit(size, free):
                        return (
                            f"made its checkout larger than {format_size(limit)} (checkout_limit)"
                        )
            await asyncio.sleep(_POLL_SECONDS)

    def _passed_limit(self, size: int, free: int) -> int | None:
        """Return the limit if the size passes it. A percentage is of the room there is."""
        limit = size_in_bytes(self.checkout_limit, size + free, least=_LEAST_SHARE_BYTES)
        return limit if limit and size > limit else None

    async def _measure(self, free: int, leader: int) -> int:
        began = time.monotonic()
        size = await asyncio.to_thread(_size_on_disk, self._folders)
        size += await asyncio.to_thread(_size_of_deleted_files, leader, self._folders[0])
        if self.cache:
            in_cache = await asyncio.to_thread(_size_on_disk, [self.cache])
            self._cache_size = in_cache if self._cache_size is None else self._cache_size
            size += max(in_cache - self._cache_size, 0)
        now = time.monotonic()
        self._size, self._free = size, free
        self._measure_at = now + max(_MEASURE_SECONDS, 50 * (now - began))
        return size


def _machine_memory() -> int:
    """Return the bytes of memory that this machine has, or that this container may use."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        return min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def _size_on_disk(folders: Sequence[Path]) -> int:
    # du fails if a file is missing or cannot be read, and still prints the totals.
    printed = subprocess.run(["du", "-sk", "--", *folders], capture_output=True).stdout
    totals = (line.partition(b"\t")[0] for line in printed.splitlines())
    return 1024 * sum(map(int, filter(bytes.isdigit, totals)))


def _size_of_deleted_files(leader: int, folder: Path) -> int:
    """Return the size of the open files that have no name, such as pytest's captured output.

    Only Linux shows them.
    """
    sizes, device = {}, folder.stat().st_dev
    for pid in find_descendants(leader, set()) if sys.platform == "linux" else ():
        with suppress(OSError):
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    file = descriptor.stat()
                    if file.st_nlink == 0 and file.st_dev == device:
                        sizes[file.st_ino] = 512 * file.st_blocks
    return sum(sizes.values())
