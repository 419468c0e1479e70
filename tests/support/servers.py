"""Postgres and NATS for tests: the launcher's own, or containers where Docker is available."""

import functools
import shutil
from typing import ClassVar

from wakeful_cli.launcher.nats import Nats
from wakeful_cli.launcher.postgres import Postgres


class PostgresWithoutFsync(Postgres):
    INITDB_OPTIONS = (*Postgres.INITDB_OPTIONS, "--no-sync")
    SETTINGS: ClassVar = Postgres.SETTINGS | {"fsync": "off"}


class Container:
    """A server in a container. Its address changes at a restart, so no test may kill it."""

    def __init__(self, container, url):
        self._container, self._url = container, url
        self.pid = None
        """The container's id, once it has started."""

    def start(self):
        self._container.start()
        self.url = self._url(self._container)
        self.pid = self._container.get_wrapped_container().id

    def stop(self):
        self._container.stop()


@functools.cache
def docker_is_available():
    if not shutil.which("docker"):
        return False
    import docker

    try:
        return docker.from_env().ping()
    except docker.errors.DockerException:
        return False


def make_servers(folder, *, killable, fsync):
    """Return a Postgres and a NATS server, neither of them started."""
    if killable or not docker_is_available():
        postgres_class = Postgres if fsync else PostgresWithoutFsync
        return postgres_class(folder / "postgres"), Nats(folder / "nats")
    from testcontainers.nats import NatsContainer
    from testcontainers.postgres import PostgresContainer

    postgres = PostgresContainer("postgres:17", driver=None)
    postgres.with_command(f"postgres -c fsync={'on' if fsync else 'off'}")
    nats = NatsContainer("nats:2.11-alpine").with_command("--jetstream")
    return (
        Container(postgres, lambda started: started.get_connection_url()),
        Container(nats, lambda started: started.nats_uri()),
    )
