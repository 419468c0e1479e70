"""Has every Python process of the tests load a module of ours as it starts."""

import shlex
from pathlib import Path

_SITECUSTOMIZE = """\
import sys
if sys.version_info >= (3, 8):
    import {module}
    {module}.install(*{arguments!a})
# Load the module of the same name that this one hides, if there is one.
sys.path[:] = [entry for entry in sys.path if entry != {folder!a}]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
"""
"""Python imports this as it starts. It is valid in every version, including 2.7."""


def write_hook(folder: Path, module: str, source: Path, *arguments: object) -> None:
    """Copy `source` to the folder as `module`, whose `install` is to get the arguments."""
    (folder / f"{module}.py").write_bytes(source.read_bytes())
    text = _SITECUSTOMIZE.format(module=module, arguments=arguments, folder=str(folder))
    (folder / "sitecustomize.py").write_text(text)


def with_hook(folder: Path, command: str) -> str:
    """Return a shell command that runs `command` with the hook that is in the folder."""
    return f'export PYTHONPATH={shlex.quote(str(folder))}"${{PYTHONPATH:+:$PYTHONPATH}}"; {command}'
