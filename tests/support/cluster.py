"""Runs three nats-servers on loopback as one JetStream cluster."""

import os
import signal
from contextlib import suppress

import httpx

from tests.support.waiting import until
from wakeful_cli.launcher import programs
from wakeful_cli.launcher.child_process import ChildProcess
from wakeful_cli.launcher.port import Port


class Node:
    def __init__(self, folder, name):
        self.name, self.folder = name, folder / name
        self.clients, self.routes, self.monitor = Port(), Port(), Port()
        self.url = f"nats://wakeful:the-cluster-password@{self.clients.address}"
        self.child = ChildProcess(name, self.folder / "pid", self.folder / "nats.log")

    def start(self, nodes):
        routes = ", ".join(f'"nats://{node.routes.address}"' for node in nodes if node is not self)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "nats.conf").write_text(
            f"""server_name: {self.name}
            listen: "{self.clients.address}"
            http: "{self.monitor.address}"
            jetstream {{ store_dir: "{self.folder}" }}
            authorization {{ user: wakeful, password: "the-cluster-password" }}
            cluster {{ name: wakeful, listen: "{self.routes.address}", routes: [{routes}] }}
            """
        )
        command = [programs.NATS.require(), "--config", self.folder / "nats.conf"]
        self.child.start(command, {"PATH": os.defpath})

    def report(self):
        """Return the server's JetStream report, or {} if the server does not answer."""
        with suppress(httpx.TransportError):
            url = f"http://{self.monitor.address}/jsz?consumers=true"
            return httpx.get(url, trust_env=False).json()
        return {}


class Cluster:
    """Takes the place of a stack's single NATS server."""

    def __init__(self, folder):
        self.nodes = [Node(folder, name) for name in ("one", "two", "three")]
        self.url = ",".join(node.url for node in self.nodes)

    @property
    def pid(self):
        return self.nodes[0].child.pid

    def start(self):
        for node in self.nodes:
            node.start(self.nodes)
        until(lambda: any(_is_up_to_date(node.report().get("meta_cluster")) for node in self.nodes))

    def stop(self):
        for node in self.nodes:
            node.child.stop(signal.SIGKILL)

    def leaders(self):
        """Return the leader of each stream and consumer that is up to date on all three nodes."""
        leaders = {}
        for node in self.nodes:
            for account in node.report().get("account_details", []):
                for stream in account.get("stream_detail", []):
                    for group in (stream, *stream.get("consumer_detail", [])):
                        if (
                            _is_up_to_date(group["cluster"])
                            and group["cluster"]["leader"] == node.name
                        ):
                            leaders[group["name"]] = node
        return leaders


def _is_up_to_date(group):
    followers = (group or {}).get("replicas", [])
    return [peer["current"] for peer in followers] == [True, True] and "leader" in group
