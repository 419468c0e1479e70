import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.gates.harness import GateHarness, SampleProject


@pytest.fixture(scope="session")
def server_socket():
    """Start `pytest_server`, and yield the path of its socket."""
    server = Path(__file__).with_name("pytest_server.py")
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    # A folder from tmp_path can be longer than the path of a socket may be.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/pytest")
        listener.listen()
        with subprocess.Popen(
            [sys.executable, server, str(listener.fileno())],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        ):
            # With our copy closed, a client fails at once if the server has died.
            listener.close()
            yield f"{folder}/pytest"


@pytest.fixture(scope="session")
def sample_project(tmp_path_factory, server_socket):
    return SampleProject(tmp_path_factory.mktemp("sample"), server_socket)


@pytest.fixture
def harness(tmp_path, sample_project):
    return GateHarness(tmp_path, sample_project)
