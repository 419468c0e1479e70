"""Finds the real coders from scripts/install-test-coders, and builds offline environments."""

import os
import shutil
from pathlib import Path

import pytest

_CACHE = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
FOLDER = Path(os.environ.get("WAKEFUL_TEST_CODERS") or Path(_CACHE, "wakeful-test-coders"))
KEY = "a-made-up-key"

_TOOLS = "bwrap cat cp env git head ln mkdir mkfifo mv printf seq sh sleep touch"
_SYSTEM = [Path(found).parent for name in ("git", "node", "bwrap") if (found := shutil.which(name))]


def require(name):
    if not (FOLDER / name / "installed").exists():
        pytest.skip(f"Run scripts/install-test-coders {name}.")


def blank_variables(home):
    """Return an environment with basic shell tools, but no login and no coder on PATH."""
    tools = home / "tools"
    if not tools.exists():
        tools.mkdir(parents=True)
        for folder in dict.fromkeys([*_SYSTEM, Path("/usr/bin"), Path("/bin")]):
            for name in _TOOLS.split():
                if (folder / name).exists() and not (tools / name).exists():
                    (tools / name).symlink_to(folder / name)
    return {"HOME": str(home), "PATH": str(tools), "LANG": "C.UTF-8"}


def offline_variables(home, dead_end):
    """Return an environment with the real coders and made-up keys.

    All traffic except loopback goes to the proxy `dead_end`, which refuses it.
    """
    (home / ".codex").mkdir(parents=True, exist_ok=True)
    (home / ".codex/config.toml").write_text("[analytics]\nenabled = false\n")
    (home / ".gemini").mkdir(exist_ok=True)
    (home / ".gemini/settings.json").write_text('{"privacy": {"usageStatisticsEnabled": false}}')
    folders = [*FOLDER.glob("*/bin"), *_SYSTEM, "/usr/bin", "/bin"]
    proxies = {"HTTP_PROXY": dead_end, "HTTPS_PROXY": dead_end, "NO_PROXY": "127.0.0.1,localhost"}
    return {
        **blank_variables(home),
        "PATH": os.pathsep.join(map(str, folders)),
        **{f"{name}_API_KEY": KEY for name in ("ANTHROPIC", "OPENAI", "GEMINI")},
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_PURE": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


def use_only(monkeypatch, variables):
    """Replace the whole environment with these variables."""
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def start_engine(stack, variables):
    """Start the stack, with an engine that has only these variables. One that has them is kept."""
    stack.set_fsync(False)
    if stack.engine.extra != variables or not stack.engine.running:
        stack.start(["api", "drain", "gates"])
        with pytest.MonkeyPatch.context() as patch:
            use_only(patch, {})
            stack.engine.start(**variables)
