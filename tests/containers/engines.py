"""Two ways to run compose.yaml: with Docker, or with buildah's images and crun.

Both have `up`, `down`, `stop`, `command_in` and `logs`. After `up`, `gateway` is the address at
which a container reaches the tests.
"""

import ipaddress
import json
import shutil
import subprocess
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path
from threading import Event, Thread

from tests.containers import images
from tests.containers.runtime_config import runtime_config
from tests.support import compose
from tests.support.waiting import until

_CRUN = ("crun", "--cgroup-manager=disabled", "--root=/run/netns/crun")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def forwarder(cleanup, listen, target):
    """Pass connections from one host and port to another, until `cleanup` closes."""
    ends = [f"TCP-LISTEN:{listen[1]},bind={listen[0]},fork,reuseaddr", "TCP:{}:{}".format(*target)]
    process = cleanup.enter_context(subprocess.Popen(["socat", *ends], stderr=subprocess.DEVNULL))
    cleanup.callback(process.kill)


class DockerEngine:
    def __init__(self, folder, variables, *overrides):
        # The project has its own name, so that `down` cannot remove a real deployment's volumes.
        options = compose.options(folder, variables, *overrides)
        self._compose = ("docker", "compose", "--project-name=wakeful-test", *options)

    def up(self):
        run(*self._compose, "up", "--build", "--detach")
        # Given every service, --wait would take the end of `migrate` for a failure.
        run(*self._compose, "up", "--wait", "--no-deps", "api", "drain", "engine", "gates")
        network = json.loads(run("docker", "network", "inspect", "wakeful-test_default"))[0]
        self.gateway = network["IPAM"]["Config"][0]["Gateway"]

    def down(self):
        run(*self._compose, "down", "--volumes")

    def stop(self, service):
        """Stop the service, and return the exit status of each replica."""
        run(*self._compose, "stop", service)
        replicas = run(*self._compose, "ps", "--all", "--quiet", service).split()
        status = ("docker", "inspect", "--format={{.State.ExitCode}}")
        return [int(run(*status, replica)) for replica in replicas]

    def command_in(self, service):
        """Return the start of a command line that runs a program in the first replica."""
        return [*self._compose, "exec", "-T", service]

    def logs(self):
        return run(*self._compose, "logs", "--tail=100")


class BuildahEngine:
    """Does what Compose and Docker would do with the keys that compose.yaml uses.

    It must run as root in network and mount namespaces of its own, which scripts/test-image makes.
    """

    gateway = "10.83.0.1"

    def __init__(self, folder, variables, *overrides):
        self._folder = folder
        self._model = compose.model(folder, variables, *overrides)
        self._cleanup = ExitStack()
        self._replicas = {}
        for name, service in self._model["services"].items():
            count = service.get("deploy", {}).get("replicas", 1)
            self._replicas[name] = [f"{name}-{number + 1}" for number in range(count)]
        names = [name for replicas in self._replicas.values() for name in replicas]
        first = ipaddress.ip_address(self.gateway) + 1
        self._addresses = {name: first + number for number, name in enumerate(names)}
        self._processes, self._exec, self._healthy = {}, {}, set()

    def up(self):
        run("ip", "link", "add", "containers", "type", "bridge")
        self._cleanup.callback(run, "ip", "link", "delete", "containers")
        run("ip", "address", "add", f"{self.gateway}/24", "dev", "containers")
        run("ip", "link", "set", "containers", "up")
        hosts = [f"{self._addresses[names[0]]} {name}\n" for name, names in self._replicas.items()]
        (self._folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *hosts]))
        services = self._model["services"]
        needs = {name: service.get("depends_on", {}) for name, service in services.items()}
        for name in TopologicalSorter(needs).static_order():
            for other, dependency in needs[name].items():
                self._wait_for(other, dependency["condition"])
            for replica in self._replicas[name]:
                self._start(replica, services[name])
        for name, service in services.items():
            if "healthcheck" in service:
                self._wait_for(name, "service_healthy")

    def down(self):
        self._cleanup.close()

    def stop(self, service):
        seconds = _seconds(self._model["services"][service].get("stop_grace_period", "10s"))
        for replica in self._replicas[service]:
            run(*_CRUN, "kill", replica, "TERM")
        return [self._processes[replica].wait(seconds) for replica in self._replicas[service]]

    def command_in(self, service):
        return self._exec[self._replicas[service][0]]

    def logs(self):
        return "\n".join(f"{log.stem}:\n{log.read_text()}" for log in self._folder.glob("*.log"))

    def _wait_for(self, service, condition):
        def is_healthy(replica):
            assert self._processes[replica].poll() is None, self.logs()
            return replica in self._healthy

        if condition == "service_healthy":
            until(lambda: all(map(is_healthy, self._replicas[service])), 180, self.logs)
        else:
            assert condition == "service_completed_successfully"
            assert self._processes[self._replicas[service][0]].wait() == 0, self.logs()

    def _start(self, name, service):
        bundle, tag = self._folder / name, images.tag_of(service)
        root = self._mount_root(bundle, tag)
        self._connect(name)
        binds = {"/etc/hosts": self._folder / "hosts"} | self._volumes(service, root)
        for config in service.get("configs", []):
            file = binds[config["target"]] = bundle / config["source"]
            file.write_text(self._model["configs"][config["source"]]["content"])
        config = runtime_config(name, service, images.configuration(tag), root, binds)
        (bundle / "config.json").write_text(json.dumps(config))
        # Docker runs `exec` and the health checks as the container's user. crun would use root.
        like_docker = ("--user={user[uid]}:{user[gid]}", "--cwd={cwd}")
        options = [option.format_map(config["process"]) for option in like_docker]
        self._exec[name] = [*_CRUN, "exec", *options, name]
        with (self._folder / f"{name}.log").open("ab") as log:
            command = [*_CRUN, "run", f"--bundle={bundle}", name]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._processes[name] = self._cleanup.enter_context(process)
        self._cleanup.callback(subprocess.run, [*_CRUN, "kill", name, "KILL"], capture_output=True)
        for port in service.get("ports", []):
            target = (self._addresses[name], port["target"])
            forwarder(self._cleanup, (port["host_ip"], port["published"]), target)
        if check := service.get("healthcheck"):
            ended = Event()
            thread = Thread(target=self._check_health, args=(name, check, ended))
            thread.start()
            self._cleanup.callback(thread.join)
            self._cleanup.callback(ended.set)

    def _mount_root(self, bundle, tag):
        """Give a container a writable layer above the image's files."""
        root, upper, work = folders = [bundle / name for name in ("root", "upper", "work")]
        for folder in folders:
            folder.mkdir(parents=True)
        # Without `volatile`, unmounting would wait until the whole disk has been flushed.
        layers = f"lowerdir={images.files(tag)},upperdir={upper},workdir={work},volatile"
        run("mount", "-t", "overlay", "-o", layers, "overlay", root)
        self._cleanup.callback(run, "umount", root)
        return root

    def _connect(self, name):
        run("ip", "netns", "add", name)
        self._cleanup.callback(run, "ip", "netns", "delete", name)
        run("ip", "link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", name)
        self._cleanup.callback(run, "ip", "link", "delete", name)
        run("ip", "link", "set", name, "master", "containers", "up")
        run("ip", "-n", name, "address", "add", f"{self._addresses[name]}/24", "dev", "eth0")
        for device in ("lo", "eth0"):
            run("ip", "-n", name, "link", "set", device, "up")

    def _volumes(self, service, root):
        """Return each volume's folder. A new volume starts as a copy of the image's folder."""
        folders = {}
        for volume in service.get("volumes", []):
            folder = Path(volume["source"])
            if volume["type"] == "volume":
                folder, in_image = self._folder / f"{folder}.volume", root / volume["target"][1:]
                if not folder.exists():
                    in_image.mkdir(parents=True, exist_ok=True)
                    run("cp", "-a", in_image, folder)
                    self._cleanup.callback(shutil.rmtree, folder)
            folders[volume["target"]] = folder
        return folders

    def _check_health(self, name, check, ended):
        kind, *command = check["test"]
        assert kind == "CMD"
        while not ended.wait(_seconds(check["interval"])):
            if subprocess.run([*self._exec[name], *command], capture_output=True).returncode:
                self._healthy.discard(name)
            else:
                self._healthy.add(name)


def _seconds(duration):
    return int(duration.removesuffix("s"))
