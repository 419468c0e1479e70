"""Postgres and NATS: from testcontainers where a Docker engine answers, else the launcher's."""

import functools
import shutil

from wakeful_cli.launcher.nats import Nats
from wakeful_cli.launcher.postgres import Postgres


class Container:
    """Tests that kill a server need the launcher's, whose address outlasts a restart."""

    def __init__(self, container, url):
        self._container, self._url = container, url
        self.pid = None
        """The container's id stands for it."""

    def start(self):
        self._container.start()
        self.url = self._url(self._container)
        self.pid = self._container.get_wrapped_container().id

    def stop(self):
        self._container.stop()


@functools.cache
def docker_answers():
    if not shutil.which("docker"):
        return False
    import docker

    try:
        return docker.from_env().ping()
    except docker.errors.DockerException:
        return False


def make_servers(folder, *, killable):
    if killable or not docker_answers():
        return Postgres(folder / "postgres"), Nats(folder / "nats")
    from testcontainers.nats import NatsContainer
    from testcontainers.postgres import PostgresContainer

    postgres = PostgresContainer("postgres:17", driver=None)
    nats = NatsContainer("nats:2.11-alpine").with_command("--jetstream")
    return (
        Container(postgres, lambda started: started.get_connection_url()),
        Container(nats, lambda started: started.nats_uri()),
    )
