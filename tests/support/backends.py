"""A pytest plugin with the fixture that runs a test on each of the sandbox's backends."""

import os
import shutil
import sys
from pathlib import Path

import pytest

_CACHE = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
_RUNTIME_PROGRAMS = Path(_CACHE, "wakeful-test-sandbox/bin")
_IS_LINUX = sys.platform == "linux"


@pytest.fixture(
    params=[
        pytest.param("bubblewrap", marks=pytest.mark.skipif(not _IS_LINUX, reason="needs Linux")),
        # It starts Node for each command.
        pytest.param("sandbox-runtime", marks=[pytest.mark.extended] if _IS_LINUX else []),
    ]
)
def backend(request, monkeypatch):
    use_backend(request.param, monkeypatch)
    return request.param


def use_backend(name, monkeypatch):
    monkeypatch.setenv("WAKEFUL_SANDBOX_BACKEND", name)
    if name == "sandbox-runtime":
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{_RUNTIME_PROGRAMS}")
        if not shutil.which("srt"):
            pytest.skip("Run scripts/install-test-sandbox.")
