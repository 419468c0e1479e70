"""A private nats-server with JetStream, run from the system's own build."""

import os
import socket
from pathlib import Path

from wakeful_cli.launcher import private_files, programs
from wakeful_cli.launcher.port import HOST
from wakeful_cli.launcher.server import USER, Server


class Nats(Server):
    NAME = "NATS"
    URL = "nats://{}"

    @property
    def store(self) -> Path:
        return self.folder / "store"

    def _start(self) -> None:
        server = programs.NATS.require()
        # The password goes in a file, since anyone can read a command line.
        configuration = private_files.make_folder(self.folder) / "nats.conf"
        private_files.write(
            configuration,
            f'listen: "{self._port.address}"\n'
            f'authorization {{ user: "{USER}", password: "{self._password}" }}\n',
            durable=False,
        )
        store = private_files.make_folder(self.store)
        self.child.start(
            [server, "--config", configuration, "--jetstream", "--store_dir", store],
            {"PATH": os.defpath},
        )
        self.child.wait_until_ready(self._ready)

    def _ready(self) -> bool:
        # The server opens its port only after JetStream has recovered its store.
        try:
            with socket.create_connection((HOST, self._port.number), timeout=1) as server:
                return server.recv(4096).startswith(b"INFO ")
        except OSError:
            return False
