"""Installs the hook that makes unittest, and so Django, report each test. See recorder.py."""

import shlex
from importlib import resources
from pathlib import Path

_STARTUP = """\
import sys
if sys.version_info >= (3, 8):
    import _wakeful_unittest
    _wakeful_unittest.install()
# Load the module of the same name that this one hides, if there is one.
sys.path[:] = [entry for entry in sys.path if entry != {folder!a}]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
"""


def install(folder: Path, command: str) -> str:
    """Put the hook in a folder, and return a shell command that runs `command` with it."""
    recorder = resources.files(__name__).joinpath("recorder.py").read_bytes()
    (folder / "_wakeful_unittest.py").write_bytes(recorder)
    (folder / "sitecustomize.py").write_text(_STARTUP.format(folder=str(folder)))
    return f'export PYTHONPATH={shlex.quote(str(folder))}"${{PYTHONPATH:+:$PYTHONPATH}}"; {command}'
