"""Starts compose.yaml's stack with the engine that scripts/test-image names."""

import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.containers import images
from tests.containers.engines import BuildahEngine, DockerEngine, forwarder
from tests.forges.github_server import GitHubHosted
from tests.forges.loopback import FakeForgeServer
from tests.support.compose import SECRETS
from tests.support.user import User
from wakeful_cli.launcher.port import Port


class Deployment:
    """The running containers, a private repository on a forge, and a user who has a clone of it."""

    def __init__(self, engine_class, folder, overrides, cleanup):
        self.user = User(folder, folder / "unused home")
        self.scripts = self.user.scripts
        port = Port()
        cleanup.callback(lambda: port)
        files = [folder / f"override-{number}.yaml" for number in range(len(overrides) + 1)]
        for file, text in zip(files, [self._share_scripts(), *overrides], strict=True):
            file.write_text(text)
        variables = SECRETS | images.build_variables() | {"WAKEFUL_PORT": port.number}
        self.engine = engine_class(folder, variables, *files)
        cleanup.callback(self.engine.down)
        # pytest shows this only if the test fails.
        cleanup.callback(lambda: print(self.engine.logs()))
        self.engine.up()

        self.forge = FakeForgeServer(GitHubHosted)
        cleanup.callback(self.forge.stop)
        forge_port = self.forge.root.rpartition(":")[2]
        forwarder(cleanup, (self.engine.gateway, forge_port), ("127.0.0.1", forge_port))
        self.forge.root = f"http://{self.engine.gateway}:{forge_port}"
        self.hosted = self.forge.host(folder / "owner")
        self.hosted.tokens[SECRETS["WAKEFUL_FORGE_TOKEN"]] = self.hosted.tokens[self.hosted.token]
        self.user.variables |= {
            "WAKEFUL_API_URL": f"http://{port.address}",
            "WAKEFUL_TOKEN": SECRETS["WAKEFUL_TOKEN"],
            "WAKEFUL_FORGE_TOKEN": self.hosted.token,
        }
        cleanup.callback(self.user.clean_up)

    def start_run(self, backlog, **settings):
        """Commit these settings to the forge, and start `wakeful run` on the backlog."""
        forge = {"forge": "github", "forge_url": self.forge.root}
        settings = self.scripts.settings | {"mount": [str(self.scripts.folder)]} | forge | settings
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.items()]
        self.hosted.commit("main", {"wakeful.toml": "".join(lines)})
        self.user.write("TODO.md", backlog)
        options = [f"--repo={self.hosted.url}", "--forge=github", f"--forge-url={self.forge.root}"]
        return self.user.start("run", "TODO.md", "--json", *options)

    def _share_scripts(self):
        """Return an override that mounts the scripted coder and tests, at their path here."""
        folder = self.scripts.folder
        shutil.copy(Path(__file__).with_name("look_around.py"), folder)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o777)
        worker = {"volumes": [f"{folder}:{folder}"]}
        return json.dumps({"services": {"engine": worker, "gates": worker}})


@pytest.fixture
def deploy(tmp_path):
    """A function that starts the stack with these overrides of compose.yaml."""
    if not (name := os.environ.get("WAKEFUL_TEST_ENGINE")):
        pytest.skip("It needs the image, so run scripts/test-image.")
    engine_class = {"docker": DockerEngine, "buildah": BuildahEngine}[name]
    with ExitStack() as cleanup:
        yield lambda *overrides: Deployment(engine_class, tmp_path, overrides, cleanup)
