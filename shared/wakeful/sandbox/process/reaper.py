"""The reaper: a command's parent process, which kills it at a limit, and kills all that it leaves.

It is started as `python -I -S reaper.py LIFELINE BYTES THREADS COMMAND...`. LIFELINE is the file
descriptor of a socket whose other end only the service holds, so it closes however the service
dies. BYTES and THREADS limit the command's processes together, unless they are 0. Under bubblewrap,
the reaper is process 1.

It starts once for every command, so it imports little, and nothing from Wakeful. `signal` and
`ctypes` would add half to its startup time, so it uses the C modules beneath them.
"""

# ruff: noqa: PTH123, PTH208

import _signal as signal  # type: ignore[import-not-found]
import os
import select
import sys
import time

GRACE_SECONDS = 2.0
"""How long processes have between SIGTERM and SIGKILL."""
STARTED, OUT_OF_MEMORY, OUT_OF_PROCESSES = b"+", b"m", b"p"
"""What the reaper tells the service over the lifeline."""

_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _read_processes() -> dict[int, tuple[int, int, int]]:
    """Return the parent's id, the threads and the resident bytes of every process."""
    if sys.platform != "linux":
        with os.popen("exec /bin/ps -A -o pid= -o ppid= -o rss=") as listing:
            rows = (map(int, line.split()) for line in listing)
            return {pid: (parent, 1, kilobytes * 1024) for pid, parent, kilobytes in rows}
    processes, page = {}, os.sysconf("SC_PAGE_SIZE")
    for name in filter(str.isdecimal, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                fields = stat.read().rpartition(b")")[2].split()
            processes[int(name)] = (int(fields[1]), int(fields[17]), int(fields[21]) * page)
        except (OSError, IndexError):
            continue
    return processes


def find_descendants(leader: int, tracked: set[int]) -> dict[int, tuple[int, int, int]]:
    """Return the processes in the leader's session or in `tracked`, and all their descendants."""
    processes = _read_processes()
    family = {pid for pid in processes if pid in tracked or _session(pid) == leader} | {leader}
    while more := {pid for pid, (parent, *_) in processes.items() if parent in family} - family:
        family |= more
    return {pid: processes[pid] for pid in family - {leader}}


def _own_bytes(pid: int, resident: int) -> tuple[int, int]:
    """Return a process's part of private and of shared memory, without pages that are on disk."""
    try:
        with open(f"/proc/{pid}/smaps_rollup") as rollup:
            size = {w[0]: int(w[1]) * 1024 for w in map(str.split, rollup) if w[-1] == "kB"}
        return size["Pss_Anon:"] + size["SwapPss:"], size["Pss_Shmem:"]
    except (OSError, KeyError):
        return resident if send_signal(0, {pid}) else 0, 0


def _bytes_in_use(resident: dict[int, int], in_folders: int) -> int:
    """Return the bytes of memory that the processes use together.

    Their shared memory is often a file that `in_folders` includes, so only the larger one counts.
    """
    parts = [_own_bytes(pid, size) for pid, size in resident.items()]
    return sum(own for own, _ in parts) + max(sum(shared for _, shared in parts), in_folders)


def _bytes_in_memory_folders() -> int:
    """Return the size of the files in the sandbox's own / and /dev, which are held in memory."""
    folders = map(os.statvfs, ("/", "/dev") if os.getpid() == 1 else ())
    return sum((each.f_blocks - each.f_bfree) * each.f_frsize for each in folders)


def _set_kernel_limits(max_threads: int) -> None:
    """Set what limits Linux allows without privileges. They apply between two measurements."""
    try:
        # If the machine runs out of memory, the command is killed before a service is.
        with open("/proc/self/oom_score_adj", "w") as score:
            score.write("800")
        release = tuple(map(int, os.uname().release.replace("-", ".").split(".")[:2]))
        # Before Linux 5.14, and outside a user namespace, this would count all the user's threads.
        if max_threads and os.getpid() == 1 and release >= (5, 14):
            import resource

            resource.setrlimit(resource.RLIMIT_NPROC, (2 * max_threads, 2 * max_threads))
    except (OSError, ValueError):
        pass


def send_signal(number: int, pids: set[int]) -> set[int]:
    """Send a signal to the processes, and return those that received it."""
    signalled = set()
    # Go from older to newer, so that a script gets the signal before it sees its children die.
    for pid in sorted(pids):
        try:
            os.kill(pid, number)
        except OSError:
            continue
        signalled.add(pid)
    return signalled


def _session(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def _adopt_orphans() -> bool:
    """Become the parent of any descendant whose own parent dies. Return whether that worked.

    Only Linux offers this.
    """
    if sys.platform != "linux":
        return False
    import _ctypes

    class Function(_ctypes.CFuncPtr):
        _flags_ = _ctypes.FUNCFLAG_CDECL

    prctl = Function(_ctypes.dlsym(_ctypes.dlopen(None), "prctl"))  # type: ignore[arg-type]
    # The command runs as the same user, and must not reach the reaper's memory or its lifeline.
    prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    return bool(prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


class Reaper:
    """Starts a command, waits for it, and ends its descendants."""

    def __init__(self, command: list[str], max_bytes: int, max_threads: int) -> None:
        _set_kernel_limits(max_threads)
        self.max_bytes, self.max_threads = max_bytes, max_threads
        self.is_subreaper = _adopt_orphans()
        self.descendants: set[int] = set()
        self.status: int | None = None
        self.signals, wakeup_fd = os.pipe()
        os.set_blocking(wakeup_fd, False)
        signal.set_wakeup_fd(wakeup_fd, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, *_STOP_SIGNALS):
            signal.signal(number, lambda *_: None)
        # The command gets its own process group, so its `kill 0` does not reach the reaper.
        self.command = os.posix_spawnp(
            command[0],
            command,
            os.environ,
            setpgroup=0,
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ, signal.SIGQUIT),
        )

    def watch(self, lifeline: int) -> bytes | None:
        """Wait until the command exits or must stop. Return the limit that it passed, if any."""
        # In a sandbox of its own, the reaper has few processes to read.
        interval = 0.2 if os.getpid() == 1 else 1
        next_check = time.monotonic() + interval
        while self.status is None:
            timeout = max(next_check - time.monotonic(), 0)
            ready = select.select([lifeline, self.signals], [], [], timeout)[0]
            if lifeline in ready:
                break
            if ready and any(number in _STOP_SIGNALS for number in os.read(self.signals, 4096)):
                break
            self._reap()
            if time.monotonic() >= next_check:
                if limit := self._find_passed_limit():
                    return limit
                next_check = time.monotonic() + interval
        return None

    def _find_passed_limit(self) -> bytes | None:
        try:
            family = find_descendants(os.getpid(), self.descendants)
        except BlockingIOError:
            return OUT_OF_PROCESSES  # The system has no room for `ps`.
        # Without a subreaper, an orphan that left the session is found only if it was seen before.
        self.descendants = set(family)
        if self.max_threads and sum(count for _, count, _ in family.values()) > self.max_threads:
            return OUT_OF_PROCESSES
        in_folders = _bytes_in_memory_folders()
        resident = {pid: size for pid, (_, _, size) in family.items()}
        # Resident sizes are quick to read, but count a shared page once for each process.
        if not self.max_bytes or sum(resident.values()) + in_folders <= self.max_bytes:
            return None
        # A process that exits during a measurement passes its share on, and so counts twice.
        is_over = all(_bytes_in_use(resident, in_folders) > self.max_bytes for _ in range(2))
        return OUT_OF_MEMORY if is_over else None

    def kill_at_once(self) -> None:
        """Kill whole groups of processes, which a fork cannot outrun."""
        send_signal(signal.SIGKILL, {-1 if os.getpid() == 1 else -self.command})
        send_signal(signal.SIGKILL, self._rescan())

    def end_descendants(self) -> None:
        """Send SIGTERM to every descendant, and SIGKILL to those that outlast the grace period."""
        if not self._reap() and self.is_subreaper:
            return
        deadline = time.monotonic() + GRACE_SECONDS
        send_signal(signal.SIGCONT, send_signal(signal.SIGTERM, self._rescan()))
        while send_signal(0 if time.monotonic() < deadline else signal.SIGKILL, self._rescan()):
            if select.select([self.signals], [], [], 0.05)[0]:
                os.read(self.signals, 4096)
            self._reap()

    def _rescan(self) -> set[int]:
        try:  # noqa: SIM105
            self.descendants = set(find_descendants(os.getpid(), self.descendants))
        except BlockingIOError:
            pass
        return self.descendants

    def _reap(self) -> bool:
        """Collect the children that have exited, and return whether any is left."""
        try:
            while (exited := os.waitpid(-1, os.WNOHANG))[0]:
                if exited[0] == self.command:
                    self.status = shell_status(os.waitstatus_to_exitcode(exited[1]))
        except ChildProcessError:
            return False
        return True


def shell_status(code: int) -> int:
    """Return an exit code as a shell reports it: death by a signal is 128 plus its number."""
    return code if code >= 0 else 128 - code


def main() -> int:
    inherited_fd, max_bytes, max_threads = map(int, sys.argv[1:4])
    command = sys.argv[4:]
    # The duplicate is not inherited by the command, and its number is low enough for select.
    lifeline = os.dup(inherited_fd)
    os.close(inherited_fd)
    # Tell the service that the reaper started, so the exit status is not a failed sandbox's.
    os.write(lifeline, STARTED)
    try:
        reaper = Reaper(command, max_bytes, max_threads)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    # Leave stdin and stdout to the command, so that the other end notices when it closes them.
    os.close(0)
    os.close(1)
    if limit := reaper.watch(lifeline):
        reaper.kill_at_once()
        os.write(lifeline, limit)
    reaper.end_descendants()
    return shell_status(-signal.SIGKILL) if reaper.status is None else reaper.status


if __name__ == "__main__":
    os._exit(main())
