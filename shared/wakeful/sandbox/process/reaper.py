"""The reaper: a command's parent process, which kills every process that the command leaves.

It is started as `python -I -S reaper.py LIFELINE COMMAND...`. LIFELINE is the file descriptor of a
socket whose other end only the service holds, so it closes however the service dies. In a sandbox,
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

_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _read_parents() -> dict[int, int]:
    """Return the parent's id for every process on the machine."""
    if sys.platform != "linux":
        with os.popen("exec /bin/ps -A -o pid= -o ppid=") as listing:
            return {int(pid): int(parent) for pid, parent in map(str.split, listing)}
    parents = {}
    for name in filter(str.isdecimal, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return parents


def find_descendants(leader: int, tracked: set[int]) -> set[int]:
    """Return the processes in the leader's session or in `tracked`, and all their descendants."""
    parents = _read_parents()
    family = {pid for pid in parents if pid in tracked or _session(pid) == leader} | {leader}
    while more := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= more
    return family - {leader}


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

    def __init__(self, command: list[str]) -> None:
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

    def watch(self, lifeline: int) -> None:
        """Return when the command exits, the lifeline closes or a signal says to stop."""
        poll_seconds = None if self.is_subreaper else 1
        while self.status is None:
            ready = select.select([lifeline, self.signals], [], [], poll_seconds)[0]
            if lifeline in ready:
                return
            if not ready:
                # An orphan that left the session can be found only if it was seen earlier.
                self._rescan()
            elif any(number in _STOP_SIGNALS for number in os.read(self.signals, 4096)):
                return
            self._reap()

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
        self.descendants = find_descendants(os.getpid(), self.descendants)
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
    inherited_fd, command = int(sys.argv[1]), sys.argv[2:]
    # The duplicate is not inherited by the command, and its number is low enough for select.
    lifeline = os.dup(inherited_fd)
    os.close(inherited_fd)
    # Tell the service that the reaper started, so the exit status is not a failed sandbox's.
    os.write(lifeline, b"+")
    try:
        reaper = Reaper(command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    # Leave stdin and stdout to the command, so that the other end notices when it closes them.
    os.close(0)
    os.close(1)
    reaper.watch(lifeline)
    reaper.end_descendants()
    return shell_status(-signal.SIGKILL) if reaper.status is None else reaper.status


if __name__ == "__main__":
    os._exit(main())
