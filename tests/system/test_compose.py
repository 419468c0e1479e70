"""compose.yaml as Compose reads it, with each container played by a process on this machine."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.compose import COMPOSE, ROOT, SECRETS, config, model, overrides_in_the_guide
from tests.support.user import User
from tests.support.waiting import until
from wakeful_cli.launcher import programs
from wakeful_cli.launcher.port import Port

pytestmark = pytest.mark.skipif(not COMPOSE, reason="run scripts/install-test-compose")


def test_only_the_workers_get_the_forge_token_and_model_keys(tmp_path):
    services = model(tmp_path, SECRETS)["services"]
    for secret in ("forge0token", "model0key"):
        holders = {name for name, service in services.items() if secret in json.dumps(service)}
        assert holders == {"engine", "gates"}
    assert services["engine"]["environment"].get("OPENAI_API_KEY") is None
    published = [(name, p["host_ip"]) for name, s in services.items() for p in s.get("ports", [])]
    assert published == [("api", "127.0.0.1")]


def test_the_services_that_run_commands_start_as_root_only_to_leave_it(tmp_path):
    services = model(tmp_path, SECRETS)["services"]
    as_root = {name: service for name, service in services.items() if "user" in service}
    assert set(as_root) == {"engine", "gates"}
    for service in as_root.values():
        assert (service["user"], service["environment"]["WAKEFUL_USER"]) == ("root", "wakeful")
        assert (service["cap_drop"], service["cap_add"]) == (["ALL"], ["KILL", "SETGID", "SETUID"])
        # Otherwise root's health check would import modules from a folder that coders can write.
        assert service["healthcheck"]["test"][1:3] == ["python", "-I"]


@pytest.mark.parametrize("name", list(SECRETS)[:3])
def test_no_password_has_a_default(tmp_path, name):
    done = config(tmp_path, SECRETS | {name: ""})
    assert done.returncode and name in done.stderr


def test_the_guides_overrides_are_valid(tmp_path):
    overrides = overrides_in_the_guide()
    assert overrides
    plain = model(tmp_path, SECRETS)
    for text in overrides:
        (tmp_path / "override.yaml").write_text(text)
        assert model(tmp_path, SECRETS, tmp_path / "override.yaml") != plain


class Containers(ExitStack):
    """Runs each container's command as a process. Only its addresses and paths are changed."""

    def __init__(self, folder, postgres):
        super().__init__()
        self.folder = folder
        url = urlsplit(postgres.url)
        self.model = model(folder, SECRETS | {"WAKEFUL_POSTGRES_PASSWORD": url.password})
        self.nats, self.monitor = Port(), Port()
        self.image = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
        self.here = {
            "postgres:5432": f"127.0.0.1:{url.port}",
            "nats:4222": self.nats.address,
            "127.0.0.1:8222": self.monitor.address,
            "/opt/wakeful/bin:$PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            **{path: f"{folder}{path}" for path in ("/var/lib/wakeful", "/etc/nats", "/data")},
        }

    def start_nats(self):
        service = self.model["services"]["nats"]
        file = Path(self._local(service["configs"][0]["target"]))
        file.parent.mkdir(parents=True)
        file.write_text(self._local(self.model["configs"]["nats"]["content"]))
        options = [*map(self._local, service["command"][1:]), "--addr=127.0.0.1"]
        self._start("nats", [programs.NATS.require(), *options, f"--port={self.nats.number}"], {})

    def start(self, name):
        """Start a service, and return its process, its address and its health check."""
        service, port = self.model["services"][name], Port()
        self.callback(lambda: port)
        self.here |= dict.fromkeys(("0.0.0.0:8321", "127.0.0.1:8321"), port.address)
        entrypoint = json.loads(re.search(r"^ENTRYPOINT (.*)", self.image, re.MULTILINE)[1])
        baked = re.findall(r"(\w+)=(\S+)", re.search(r"^ENV .*", self.image, re.MULTILINE)[0])
        # Only the image has the user to change to, so tests/containers covers that.
        given = dict(baked) | service["environment"] | {"WAKEFUL_USER": None}
        variables = {k: self._local(v) for k, v in given.items() if v is not None}
        process = self._start(name, [*entrypoint, *service["command"]], variables)
        check = [self._local(word) for word in service.get("healthcheck", {}).get("test", [])[1:]]

        def healthy():
            assert process.poll() is None, self.logs()
            return subprocess.run(check, env=variables, capture_output=True).returncode == 0

        return process, port.address, healthy

    def logs(self):
        return "\n".join(log.read_text() for log in self.folder.glob("*.log"))

    def _local(self, text):
        return re.sub("|".join(map(re.escape, self.here)), lambda at: self.here[at[0]], text)

    def _start(self, name, command, variables):
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.enter_context(process)
        self.callback(process.kill)
        return process


def test_the_services_land_a_task_with_composes_commands_and_variables(stack, tmp_path):
    stack.sql("CREATE DATABASE wakeful")
    with Containers(tmp_path, stack.postgres) as containers:
        containers.start_nats()
        assert containers.start("migrate")[0].wait() == 0, containers.logs()
        started = [
            (name, *containers.start(name))
            for name, service in containers.model["services"].items()
            if service.get("command", [""])[0] == "serve"
            for _ in range(service.get("deploy", {}).get("replicas", 1))
        ]
        assert [name for name, *_ in started] == ["api", "drain", "engine", "engine", "gates"]
        for *_, healthy in started:
            until(healthy, explain=containers.logs)

        user = User(tmp_path, tmp_path / "unused home")
        api = f"http://{started[0][2]}"
        user.variables |= {"WAKEFUL_API_URL": api, "WAKEFUL_TOKEN": SECRETS["WAKEFUL_TOKEN"]}
        user.write("TODO.md", "- [ ] Greet\n")
        assert user.run_backlog("TODO.md") == {"greet": "done"}
        assert user.repository.landed() == ["greet"]
        assert not (user.home / "run").exists()

        for _, process, *_ in started:
            process.terminate()
        assert [process.wait(30) for _, process, *_ in started] == [0] * 5
