"""Attaches a command to the local stack, and starts the supervisor if none is running."""

import os
import socket
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager

from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.foundation.locks import try_lock
from wakeful.settings import environment
from wakeful.settings.environment import Duties
from wakeful_cli.launcher import programs
from wakeful_cli.launcher.child_process import STOP_SECONDS, ChildProcess, wait_for
from wakeful_cli.launcher.home import STOP_ORDER, Home
from wakeful_cli.launcher.protocol import (
    OTHER_VERSION,
    Attach,
    Connection,
    Describe,
    Detached,
    Failure,
    Message,
    Need,
    StackInfo,
    StartWorker,
    Worker,
    without_worker_variables,
)
from wakeful_cli.launcher.version import installed_version

SHUTDOWN_SECONDS = (len(STOP_ORDER) + 1) * STOP_SECONDS


class LocalStack:
    """An attachment to a running stack.

    With WAKEFUL_API_URL the stack is remote. There is then no connection to a supervisor, and only
    the api's URL and token are known.
    """

    def __init__(self, info: StackInfo, connection: Connection | None = None) -> None:
        self.api_url = info.api_url
        self.token = info.token
        self.nats_url = info.nats_url
        self.database_url = info.database_url
        self.metrics_urls = info.metrics_urls
        self._info = info
        self._connection = connection
        self._request_lock = threading.Lock()

    @property
    def pids(self) -> dict[str, int]:
        """The running processes by name, or the last ones seen if the stack has stopped."""
        return self._request(Describe()).pids

    @property
    def shared(self) -> bool:
        """Whether workers for all projects run apart from this command, as after `wakeful up`."""
        return self._request(Describe()).shared

    def alive(self) -> bool:
        return self._connection is None or self._connection.is_open()

    def wait_until_stopped(self) -> None:
        while self.alive():
            time.sleep(0.25)

    def start_worker(self, service: Worker, project: str, duties: Duties = "all") -> None:
        """Make sure that this service works for the project for as long as we are attached.

        Shared workers are used if there are any. Otherwise the supervisor starts a replica.
        """
        self._request(StartWorker(service, project, _service_variables(), duties))
        if not self.alive():
            raise WakefulError(f"The stack was stopped before {service} could start.")

    def _request(self, request: Message) -> StackInfo:
        if self._connection and self.alive():
            with self._request_lock:
                self._info = _exchange(self._connection, request) or self._info
        return self._info


@contextmanager
def attach(need: Need, *, any_version: bool = False) -> Iterator[LocalStack]:
    """Keep the needed components running during the block.

    When the block ends, the components that no other client needs are stopped. A stack that
    another version of Wakeful runs is refused, unless `any_version` is set.
    """
    if remote := _remote_stack():
        yield remote
        return
    home = Home(environment.home())
    with home_errors(home):
        info, connection = _connect(home, Attach(need, _service_variables()), any_version)
    try:
        yield LocalStack(info, connection)
    finally:
        _detach(home, connection, info.supervisor)


def pin() -> LocalStack:
    """Start the whole stack, and keep it running until `down`."""
    if remote := _remote_stack():
        return remote
    home = Home(environment.home())
    with home_errors(home):
        info, connection = _connect(home, Attach("workers", _service_variables(), pin=True))
    stack = LocalStack(info, connection)
    weakref.finalize(stack, connection.close)
    return stack


def down() -> bool:
    """Stop the whole stack, even if clients are attached. Return whether anything was running."""
    home = Home(environment.home())
    with home_errors(home):
        if not home.run.is_dir():
            return False
        home.make()
        supervisor = home.child("supervisor")
        pid = supervisor.last_pid
        running = home.anything_runs()
        supervisor.request_stop()
        if not _wait_for_exit(home, pid):
            supervisor.kill()
            if not _wait_for_exit(home, pid):
                raise WakefulError(f"The stack did not stop: some process still holds {home.lock}.")
        return running


def remote_url() -> str:
    """Return WAKEFUL_API_URL, the api to use instead of the local stack's, or "" if it is unset."""
    return os.environ.get("WAKEFUL_API_URL", "").strip()


def _remote_stack() -> LocalStack | None:
    url, token = remote_url(), os.environ.get("WAKEFUL_TOKEN", "").strip()
    if not url:
        return None
    if not url.lower().startswith(("http://", "https://")):
        raise InvalidError(f'WAKEFUL_API_URL must look like http://127.0.0.1:8321, not "{url}".')
    if not token:
        raise InvalidError("WAKEFUL_API_URL is set, so WAKEFUL_TOKEN must hold that api's token.")
    return LocalStack(StackInfo(url.rstrip("/"), token, None, None, pids={}, shared=True))


def absolute_variables() -> dict[str, str]:
    """Return our environment for a command that runs in another folder."""
    return _service_variables() | {"WAKEFUL_HOME": str(environment.home())}


def _service_variables() -> dict[str, str]:
    """Validate our environment and return it for the services, which run in another folder."""
    variables = dict(os.environ)
    variables.pop("WAKEFUL_LISTEN", None)
    servers = {"WAKEFUL_DATABASE_URL": "private", "WAKEFUL_NATS_URL": "private"}
    workspace = environment.read_environment(variables | servers).workspace
    return variables | {"WAKEFUL_WORKSPACE": str(workspace)}


@contextmanager
def home_errors(home: Home) -> Iterator[None]:
    """Turn an OSError into a message that names the home folder."""
    try:
        yield
    except OSError as error:
        raise WakefulError(
            f"Cannot use {home.path} for the local stack: {error}. WAKEFUL_HOME chooses the folder."
        ) from error


def _connect(
    home: Home, request: Attach, any_version: bool = False
) -> tuple[StackInfo, Connection]:
    """Attach to the home's supervisor. Start one if there is none, or if the current one exits."""
    home.make()
    deadline = time.monotonic() + 2 * SHUTDOWN_SECONDS
    while time.monotonic() < deadline:
        supervisor = home.child("supervisor")
        pid = supervisor.last_pid
        channel = home.connect()
        check_version = channel is not None and not any_version
        if not channel and (channel := _start_supervisor(supervisor, home, request.need)):
            pid = supervisor.pid or pid
        if channel:
            connection = Connection(channel)
            try:
                if check_version:
                    _refuse_other_version(connection)
                if info := _exchange(connection, request):
                    return info, connection
            except BaseException:
                _detach(home, connection, pid)
                raise
            connection.close()
            _wait_for_exit(home, pid)
            if supervisor.status:
                raise WakefulError(supervisor.describe_exit())
        time.sleep(0.02)
    raise WakefulError(f"The stack in {home.path} does not answer. Run `wakeful down`, then retry.")


def _refuse_other_version(connection: Connection) -> None:
    """Raise if the supervisor runs another version. Ask this before it starts anything for us.

    Its api would not understand our requests. And a service that it started from the upgraded files
    would migrate the database under the services that still run.
    """
    info = _exchange(connection, Describe())
    if info and info.version != installed_version():
        raise WakefulError(OTHER_VERSION)


def _start_supervisor(supervisor: ChildProcess, home: Home, need: Need) -> socket.socket | None:
    """Start a supervisor and connect to it, unless another process holds the home's lock."""
    programs.ensure_installed([programs.POSTGRES] if need == "api" else programs.REQUIRED)
    with try_lock(home.lock) as lock:
        if lock is None:
            return None
        with home.listen() as listener:
            # Connecting first gives the supervisor a client from the start, and so a reason to
            # exit should this process die.
            channel = home.connect()
            descriptors = [lock, listener.fileno()]
            command = [sys.executable, "-P", "-m", "wakeful_cli.launcher.supervisor"]
            command += [str(home.path), *map(str, descriptors)]
            supervisor.start(command, without_worker_variables(os.environ), descriptors=descriptors)
    supervisor.detach()
    return channel


def _exchange(connection: Connection, request: Message) -> StackInfo | None:
    connection.send(request)
    reply = connection.receive()
    if isinstance(reply, Failure):
        raise WakefulError(reply.reason)
    return reply if isinstance(reply, StackInfo) else None


def _detach(home: Home, connection: Connection, supervisor: int) -> None:
    """Close the connection, and wait until the components that only we needed have stopped."""
    with closing(connection):
        connection.close_writing()
        # An interrupted request's reply may still be on its way.
        if Detached() not in iter(connection.receive, None):
            _wait_for_exit(home, supervisor)


def _wait_for_exit(home: Home, pid: int) -> bool:
    """Wait until this supervisor and all its processes have exited. Return False on a timeout."""
    supervisor = home.child("supervisor")

    def gone() -> bool:
        if supervisor.last_pid != pid or not home.run.is_dir():
            return True  # A successor stops the leftovers before it starts anything.
        if supervisor.pid:
            return False
        with try_lock(home.lock) as lock:
            if lock is not None:
                home.stop_leftovers()
            return lock is not None

    return wait_for(gone, SHUTDOWN_SECONDS)
