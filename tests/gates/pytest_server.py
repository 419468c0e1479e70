"""Runs the real pytest for `pytest_client`, each time in a fork of a process that has loaded it.

The gates' tests start pytest hundreds of times, and importing it is most of what a run costs. Each
run still has a process of its own, with the client's folder, variables and standard streams.

It is started with a listening socket as its argument, and ends when its standard input closes.
"""

import gc
import marshal
import os
import select
import socket
import sys
import tempfile
from pathlib import Path

import pytest

# Registering these takes a sixth of each run, and they have no effect on its results or report.
UNUSED_PLUGINS = "pastebin stepwise setuponly setupplan faulthandler debugging legacypath logging"
UNUSED_PLUGINS += " unraisableexception threadexception freeze_support"


def serve(listener):
    # A first run with a failing test loads and caches what pytest otherwise would in every fork.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_warm_up.py").write_text("def test_warm_up():\n    assert 1 == 2\n")
        pytest.main([folder, f"--rootdir={folder}", f"--junitxml={folder}/report.xml"])
    # A collection would touch, and so copy, every page that a fork shares with this process.
    gc.freeze()
    gc.disable()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        with connection:
            if not (child := os.fork()):
                try:
                    os._exit(run_pytest(connection))
                finally:
                    os._exit(255)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            connection.send(bytes([status % 256]))


def run_pytest(connection):
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    folder, variables, arguments = marshal.loads(connection.makefile("rb").read())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.environb.clear()
    os.environb.update(variables)
    os.chdir(folder)
    # `python -m` puts the current folder first on the path.
    sys.path[0] = folder
    status = pytest.main([*(f"-pno:{name}" for name in UNUSED_PLUGINS.split()), *arguments])
    sys.stdout.flush()
    return status


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
