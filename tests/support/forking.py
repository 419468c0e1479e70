"""Starts a service as a fork of a process that has imported its libraries already.

Importing them is most of what a start costs, and the crash tests start hundreds. Wakeful's own
modules are imported after the fork, so each service reads its own variables and has its own state.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
from contextlib import suppress

from tests.support import namespaces
from tests.support.fsync import turn_git_fsync_off

_LIBRARIES = [
    *("asyncpg", "nats", "msgspec.toml", "structlog", "prometheus_client", "platformdirs"),
    *("httpx", "litestar", "uvicorn", "jinja2", "detect_secrets.core.plugins.util"),
    *("h11", "prometheus_client.core", "tomllib", "difflib", "zoneinfo", "xml.etree.ElementTree"),
]

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, *_LIBRARIES])


class Fork:
    """Runs `python -m MODULE >> LOG 2>&1`, with the part of Popen's interface that tests use."""

    def __init__(self, module, variables, log, node, *, fsync):
        read_end, write_end = _context.Pipe(duplex=False)
        with read_end, write_end:
            arguments = (module, variables, read_end, log, node.namespace, fsync)
            self._process = _context.Process(target=_run, args=arguments)
            # Python waits at exit for every child that is not a daemon.
            self._process.daemon = True
            self._process.start()
            self.stdin = os.fdopen(os.dup(write_end.fileno()), "wb")
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)

    def wait(self, timeout):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(str(self.pid), timeout)


def _run(module, variables, stdin, log, namespace, fsync):
    # A garbage collection would touch, and so copy, every page that the libraries fill.
    gc.freeze()
    with stdin, log.open("ab") as output:
        for source, number in ((stdin, 0), (output, 1), (output, 2)):
            os.dup2(source.fileno(), number)
    if namespace:
        namespaces.enter(namespace)
    os.environ.clear()
    os.environ.update(variables)
    if not fsync:
        turn_git_fsync_off(setattr)
    runpy.run_module(module, run_name="__main__")
