"""The files by which commands find a project's detached run, and learn how it ended."""

import hashlib
from contextlib import AbstractContextManager
from datetime import datetime

import msgspec
from msgspec import Struct

from wakeful.foundation.locks import try_lock
from wakeful.settings import environment
from wakeful_cli.launcher import private_files
from wakeful_cli.launcher.child_process import ChildProcess
from wakeful_cli.launcher.client import remote_url


class RunRecord(Struct, kw_only=True):
    """What the background process has noted about its run."""

    started_at: datetime
    after_event: int
    """The project's last event before the run."""
    import_end: int
    """The last event of the run's import."""
    watch: bool
    ended_at: datetime | None = None
    """None while the run goes on, and after its process was killed."""
    exit_status: int = 1
    error: str | None = None


class DetachedRun:
    """The files of a project's latest detached run. It may have ended, or there may be none."""

    def __init__(self, project: str) -> None:
        # Projects of different stacks can share a name.
        stack = remote_url() and f"@{hashlib.sha256(remote_url().encode()).hexdigest()[:12]}"
        self.folder = environment.home() / "detached" / f"{project}{stack}"
        self.process = ChildProcess("The detached run", self.folder / "pid", self.folder / "log")
        self._record = self.folder / "record.json"

    def try_lock(self) -> AbstractContextManager[int | None]:
        """Take the lock that a command holds while it starts the process."""
        return try_lock(private_files.make_folder(self.folder) / "lock")

    def read(self) -> RunRecord | None:
        try:
            return msgspec.json.decode(private_files.read(self._record), type=RunRecord)
        except msgspec.DecodeError:
            return None

    def write(self, record: RunRecord) -> None:
        private_files.write(self._record, msgspec.json.encode(record).decode())

    def forget(self) -> None:
        """Delete the record and the log of a run that has ended, since a later one has begun."""
        if not self.process.pid:
            self._record.unlink(missing_ok=True)
            self.process.log.path.unlink(missing_ok=True)
