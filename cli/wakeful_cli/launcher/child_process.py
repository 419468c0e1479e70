"""Starts and stops a child process, with a pid file by which a later launcher can find it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from pwd import struct_passwd as Account

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher import private_files
from wakeful_cli.launcher.log import Log

START_SECONDS = 120
STOP_SECONDS = 20

# This shell runs the program only after the pid file is written. If the launcher dies before
# that, the pipe closes and the shell exits, so no process ever runs without a pid file.
_WAIT_THEN_EXEC = ["/bin/sh", "-c", 'read -r _ && exec "$@"', "wakeful"]


class ExitedError(WakefulError):
    """A process ended before it was ready."""


class ChildProcess:
    """A child process that can be restarted. It has its own session, so Ctrl-C does not reach it.

    The pid file holds its pid and a fingerprint of its start time. A pid is signalled only
    while the fingerprint matches, so another program that has reused the pid is left alone.
    """

    def __init__(self, name: str, pid_file: Path, log: Path) -> None:
        self.name = name
        self.pid_file = pid_file
        self.log = Log(log)
        self.stopping = threading.Event()
        """Another thread sets this to cancel `wait_until_ready`."""
        self._process: subprocess.Popen[bytes] | None = None

    def start(
        self,
        command: Sequence[str | Path],
        variables: Mapping[str, str],
        *,
        account: Account | None = None,
        descriptors: Sequence[int] = (),
    ) -> None:
        """Start the command. Its standard input is a pipe that closes when the launcher exits."""
        self._drop_handle()
        private_files.make_folder(self.pid_file.parent)
        private_files.make_folder(self.log.path.parent)
        self.log.mark()
        with private_files.append_to(self.log.path) as output:
            process = subprocess.Popen(
                [*_WAIT_THEN_EXEC, *command],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd="/",
                env=variables,
                pass_fds=descriptors,
                start_new_session=True,
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
            )
        self._process = process
        assert process.stdin
        try:
            entry = f"{process.pid} {self._fingerprint(process.pid)}\n"
            private_files.write(self.pid_file, entry, durable=False)
            process.stdin.write(b"\n")
        except OSError:
            self.kill()
            raise

    def send_line(self, line: str) -> None:
        """Write a line to the process's standard input. Do nothing if the process has gone."""
        if (process := self._process) and process.stdin:
            with suppress(OSError, ValueError):
                process.stdin.write(f"{line}\n".encode())

    def detach(self) -> None:
        """Let the process outlive this one, and reap it if it exits first."""
        if (process := self._process) and process.stdin:
            process.stdin.close()
            threading.Thread(target=process.wait, daemon=True).start()

    @property
    def pid(self) -> int | None:
        """The pid while the process runs, whether this launcher or an earlier one started it."""
        if process := self._process:
            return process.pid if process.poll() is None else None
        pid, _, fingerprint = private_files.read(self.pid_file).partition(" ")
        return int(pid) if pid.isdecimal() and fingerprint == self._fingerprint(int(pid)) else None

    @property
    def last_pid(self) -> int:
        """The pid in the pid file, whether or not it still runs, or zero if there is none."""
        pid = private_files.read(self.pid_file).partition(" ")[0]
        return int(pid) if pid.isdecimal() else 0

    @property
    def status(self) -> int | None:
        return self._process.poll() if self._process else None

    def wait_until_ready(self, ready: Callable[[], bool]) -> None:
        """Wait until `ready()` is true. Raise if the process exits, is stopped or is too slow."""
        if not wait_for(lambda: self.stopping.is_set() or not self.pid or ready(), START_SECONDS):
            self.kill()
            raise WakefulError(self.log.explain(f"{self.name} was not ready in {START_SECONDS} s."))
        if self.stopping.is_set():
            raise WakefulError(f"{self.name} was stopped while it started.")
        if not self.pid and not ready():
            raise ExitedError(self.describe_exit())

    def describe_exit(self) -> str:
        """Return a message that says how the process ended, with the end of its log."""
        status = self.status or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return self.log.explain(f"{self.name} {how}.")

    def request_stop(self, request: signal.Signals = signal.SIGTERM) -> None:
        if pid := self.pid:
            with suppress(ProcessLookupError):
                os.kill(pid, request)
                # A suspended process handles no signal until it is continued.
                os.kill(pid, signal.SIGCONT)

    def wait_stopped(self) -> None:
        """Wait for the process to exit, and kill it after STOP_SECONDS."""
        wait_for(lambda: self.pid is None, STOP_SECONDS)
        self.kill()

    def stop(self, request: signal.Signals = signal.SIGTERM) -> None:
        self.request_stop(request)
        self.wait_stopped()

    def kill(self) -> None:
        if pid := self.pid:
            # macOS refuses to signal a group whose members have all just exited.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
            wait_for(lambda: self.pid is None, STOP_SECONDS)
        self._drop_handle()

    def _drop_handle(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()

    def _fingerprint(self, pid: int) -> str | None:
        # Include the folder's inode, so that a copied home does not claim the original's processes.
        started = _start_time(pid)
        return started and f"{self.pid_file.parent.stat().st_ino} {started}"


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    """Poll until the condition holds, and return False if the time runs out first."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _start_time(pid: int) -> str | None:
    """Return when the process started, or None if it is not running.

    No later process with the same pid has the same value, even after a reboot.
    """
    if sys.platform == "linux":
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        except OSError:
            return None
        state, threads, ticks_since_boot = fields[0], fields[17], fields[19]
        if state in "ZX" and int(threads) <= 1:
            return None
        return f"{private_files.read(Path('/proc/sys/kernel/random/boot_id'))} {ticks_since_boot}"
    listing = subprocess.run(
        ["/bin/ps", "-o", "stat=", "-o", "lstart=", "-p", str(pid)],
        env={"LC_ALL": "C", "TZ": "UTC"},
        capture_output=True,
        text=True,
    ).stdout.split()
    return " ".join(listing[1:]) if listing and not listing[0].startswith("Z") else None
