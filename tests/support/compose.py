"""Reads compose.yaml with the real Compose, which needs no container engine for that."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
COMPOSE = shutil.which("docker-compose", path=f"{CACHE}/wakeful-test-compose/bin") or shutil.which(
    "docker-compose"
)
SECRETS = {
    "WAKEFUL_POSTGRES_PASSWORD": "postgres0password",
    "WAKEFUL_NATS_PASSWORD": "nats0password",
    "WAKEFUL_TOKEN": "api0token",
    "WAKEFUL_FORGE_TOKEN": "forge0token",
    "WAKEFUL_LINEAR_TOKEN": "linear0token",
    "WAKEFUL_JIRA_TOKEN": "jira0token",
    "ANTHROPIC_API_KEY": "model0key",
}


def options(folder, variables, *overrides):
    """Write .env in the folder, and return the options with which Compose reads every file."""
    (folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))
    files = [f"--file={file}" for file in (ROOT / "compose.yaml", *overrides)]
    return [f"--env-file={folder / '.env'}", *files]


def config(folder, variables, *overrides):
    return subprocess.run(
        [COMPOSE, *options(folder, variables, *overrides), "config", "--format=json"],
        env={"PATH": os.defpath, "HOME": str(folder)},
        capture_output=True,
        text=True,
    )


def model(folder, variables, *overrides):
    done = config(folder, variables, *overrides)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return json.loads(done.stdout)


def overrides_in_the_guide():
    guide = (ROOT / "docs/deployment.md").read_text()
    return re.findall(r"```yaml\n(services:.*?)```", guide, re.DOTALL)
