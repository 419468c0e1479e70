"""The machine that serves git to the hosts: a forge, and a plain git daemon."""

import os
import signal
import socket
import subprocess
from contextlib import suppress

from tests.forges.github_server import GitHubHosted
from tests.forges.loopback import FakeForgeServer
from tests.support.network import Node
from tests.support.waiting import until


class Remotes:
    """Both servers have one address, and keep their repositories in `folder`."""

    def __init__(self, network, folder):
        self.address, self.folder = network.add_address(), folder
        folder.mkdir()
        self._forge = FakeForgeServer(GitHubHosted, self.address)
        self.hosted = self._forge.host(folder / "owner")
        self.hosted.bare_git("config", "core.logAllRefUpdates", "true")
        self._port = Node(self.address).port()
        options = [f"--listen={self.address}", f"--port={self._port.number}", "--reuseaddr"]
        options += [f"--base-path={folder}", "--export-all", "--enable=receive-pack"]
        # The timeouts end the children whose host is lost.
        options += ["--init-timeout=60", "--timeout=60", "--max-connections=0"]
        # `git daemon` would run the server as a child, which a signal to it would leave behind.
        programs = subprocess.check_output(["git", "--exec-path"], text=True).strip()
        with (folder / "daemon.log").open("w") as log:
            command = [f"{programs}/git-daemon", *options]
            self._daemon = subprocess.Popen(command, stderr=log, process_group=0)
        until(self._daemon_answers)

    def daemon_url(self, path):
        """Return the URL at which the daemon serves a repository. The path need not exist yet."""
        (self.folder / "served.git").symlink_to(path / ".git")
        return f"git://{self._port.address}/served.git"

    def close(self):
        self._forge.stop()
        # A child that serves a client ignores SIGTERM.
        os.killpg(self._daemon.pid, signal.SIGKILL)
        self._daemon.wait()

    def _daemon_answers(self):
        with suppress(OSError), socket.create_connection((self.address, self._port.number)):
            return True
        return False
