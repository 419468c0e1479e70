"""Builds a version of Wakeful as a wheel, and installs it in a virtualenv."""

import subprocess
import sys
from pathlib import Path

from tests.release import ROOT

_UV = Path(sys.executable).with_name("uv")


def _run(*command, cwd=ROOT, input=None):
    done = subprocess.run(command, cwd=cwd, input=input, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def export_commit(commit, folder):
    """Write the files of a commit of this repository to the folder, and return that."""
    _run("tar", "-x", cwd=folder, input=_run("git", "archive", commit))
    return folder


class Version:
    """The wheel of the Wakeful in `source`, with the versions that its lock file names."""

    def __init__(self, source, folder):
        self.source = source
        _run(_UV, "build", "--out-dir", folder, cwd=source)
        (self._wheel,) = folder.glob("*.whl")
        self._locked = folder / "versions.txt"
        options = ("--frozen", "--no-dev", "--no-emit-project", "--no-hashes")
        self._locked.write_bytes(_run(_UV, "export", *options, cwd=source))
        self.python = self.install(folder / "environment")

    def install(self, environment):
        """Install it in this virtualenv, in place of any other version. Return its Python."""
        if not environment.exists():
            _run(_UV, "venv", "--python", sys.executable, environment)
        options = ("--reinstall-package=wakeful", "--constraints")
        _run(_UV, "pip", "install", "--python", environment, *options, self._locked, self._wheel)
        return environment / "bin/python"
