"""The fixture with which a test runs on each of the sandbox's backends."""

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
    monkeypatch.setenv("WAKEFUL_SANDBOX_BACKEND", request.param)
    if request.param == "sandbox-runtime":
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{_RUNTIME_PROGRAMS}")
        if not shutil.which("srt"):
            pytest.skip("Run scripts/install-test-sandbox.")
    return request.param
