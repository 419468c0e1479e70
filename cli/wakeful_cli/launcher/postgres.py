"""Creates and runs the local stack's private Postgres server, from the system's installation."""

import os
import pwd
import shutil
import sys
import time
from pathlib import Path
from typing import ClassVar

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher import private_files, programs
from wakeful_cli.launcher.child_process import STOP_SECONDS, ExitedError
from wakeful_cli.launcher.port import HOST
from wakeful_cli.launcher.server import USER, Server


class Postgres(Server):
    """A Postgres server that keeps its data in one folder and listens only on loopback."""

    NAME = "Postgres"
    URL = "postgresql://{}/postgres"
    INITDB_OPTIONS: tuple[str, ...] = ("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C")
    SETTINGS: ClassVar[dict[str, str]] = {
        "listen_addresses": HOST,
        # A socket's path is limited to about 100 bytes, and a home's path may be longer.
        "unix_socket_directories": "",
        "max_connections": "300",
        "fsync": "on",
        "jit": "off",
        "max_wal_size": "256MB",
        "log_checkpoints": "off",
    }

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def _start(self) -> None:
        if not self.data.exists():
            self._create()
        server = programs.postgres_folder(self._major_version(), self.data) / "postgres"
        # The backends of a killed server hold its shared memory until they notice its death.
        deadline = time.monotonic() + STOP_SECONDS
        while True:
            try:
                return self._serve(server)
            except ExitedError:
                if "still in use" not in self.child.log.tail() or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _major_version(self) -> str:
        if version := private_files.read(self.data / "PG_VERSION"):
            return version
        raise WakefulError(
            f"{self.data} is not a Postgres data folder. Restore it, or move it away to start "
            "with an empty database."
        )

    def _create(self) -> None:
        """Run initdb in a draft folder and rename it, so that no half-made data folder is used."""
        initdb = programs.postgres_folder() / "initdb"
        draft = private_files.make_folder(self.folder) / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        private_files.write(
            private_files.make_folder(draft) / "password", self._password, durable=False
        )
        options = ["--pgdata={}/data", "--pwfile={}/password", f"--username={USER}"]
        self._run(initdb, [*options, *self.INITDB_OPTIONS], draft)
        self.child.wait_until_ready(lambda: self.child.status == 0)
        (draft / "data").rename(self.data)
        shutil.rmtree(draft)

    def _serve(self, server: Path) -> None:
        # Postgres refuses to start while any process has the pid in its lock file, even after a
        # reboot. So remove the file if it is empty or was left by our own stopped server.
        if self._lock_file()[:1] in ([str(self.child.last_pid)], []):
            (self.data / "postmaster.pid").unlink(missing_ok=True)
        settings = self.SETTINGS | {"port": str(self._port.number)}
        options = [f"--{name}={value}" for name, value in settings.items()]
        self._run(server, ["-D", "{}", *options], self.data)
        self.child.wait_until_ready(self._ready)

    def _ready(self) -> bool:
        lines = self._lock_file()
        return lines[:1] == [str(self.pid)] and lines[-1] == "ready"

    def _lock_file(self) -> list[str]:
        return private_files.read(self.data / "postmaster.pid").splitlines()

    def _run(self, program: Path, options: list[str], folder: Path) -> None:
        """Start a Postgres program, with each {} in the options replaced by the folder's path."""
        account = _unprivileged_owner(folder) if os.geteuid() == 0 else None
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        # The account may be barred from the folders above, such as /root. An inherited
        # descriptor lets it into this one folder without opening those.
        path = f"/proc/self/fd/{descriptor}" if account and sys.platform == "linux" else folder
        try:
            self.child.start(
                [program, *(option.format(path) for option in options)],
                {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                account=account,
                descriptors=[descriptor],
            )
        finally:
            os.close(descriptor)


def without_tls(url: str) -> str:
    """Return the URL with TLS off. The private server has none, whatever PGSSLMODE asks for."""
    return f"{url}?sslmode=disable"


def _unprivileged_owner(folder: Path) -> pwd.struct_passwd:
    """Return the account to run Postgres as, since it refuses to run as root.

    That is the folder's owner. A folder that root owns is first given to `postgres` or `nobody`.
    """
    accounts = {account.pw_name: account for account in pwd.getpwall()}
    owner = folder.stat().st_uid
    for account in accounts.values():
        if account.pw_uid == owner != 0:
            return account
    chosen = accounts.get("postgres") or accounts.get("nobody")
    if chosen is None:
        raise WakefulError(
            "Postgres cannot run as root, and this system has no account named postgres or "
            "nobody. Run Wakeful as an ordinary user, or set WAKEFUL_DATABASE_URL."
        )
    for path in [*folder.rglob("*"), folder]:
        os.chown(path, chosen.pw_uid, chosen.pw_gid, follow_symlinks=False)
    return chosen
