"""Support for the tests of sandboxes and toolchains."""

import asyncio
import itertools
import os
import subprocess
import sys
from pathlib import Path

import psutil

from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain

PYTHON = Path(sys.executable).resolve()
_GIT_OPTIONS = (
    *("-c", "user.name=A", "-c", "user.email=a@example.com"),
    *("-c", "maintenance.auto=false", "-c", "core.fsync=none"),
)


def write(path: Path, text: str | bytes = "decoy\n", *, executable: bool = False) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    path.chmod(0o755 if executable else 0o644)
    return path


def find_processes(marker: str) -> list[psutil.Process]:
    """Return the processes that have the marker as a word of their command line."""
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or [])]


async def wait_until(condition) -> None:
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


class FakeHost:
    """A made-up home folder, a user's repository and its mirror, all in a temporary folder."""

    def __init__(self, folder: Path, monkeypatch) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.repository = folder / "my shop"
        self.wakeful = folder / "wakeful"
        self.mirror = Mirror(self.wakeful / "workspace/1/mirror.git", str(self.repository))
        self.base = ""
        self._numbers = itertools.count()
        self._monkeypatch = monkeypatch
        self.home.mkdir()
        self.repository.mkdir()
        for name in [name for name in os.environ if name.startswith(("XDG_", "UV_", "PIP_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.setenv("WAKEFUL_HOME", str(self.wakeful))
        self.put_on_path(PYTHON.parent)
        self.git("init", "-q", "--template=", "-b", "main")
        self.git("init", "-q", "--template=", "--bare", str(self.mirror.path))

    def put_on_path(self, folder: Path) -> None:
        self._monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def git(self, *arguments: str) -> str:
        command = ["git", *_GIT_OPTIONS, *arguments]
        return subprocess.check_output(command, cwd=self.repository, text=True).strip()

    def commit(self, files: dict[str, str | bytes]) -> str:
        """Commit the files, and return the commit. The first one becomes `base`."""
        for name, text in files.items():
            write(self.repository / name, text, executable="bin/" in name)
        self.git("add", "--force", "--", *files)
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        # Copy the objects, since a fetch would cost more than most of these tests do.
        for file in self.repository.glob(".git/objects/??/*"):
            copy = self.mirror.path / "objects" / file.parent.name / file.name
            write(copy, file.read_bytes())
        commit = self.git("rev-parse", "HEAD")
        self.base = self.base or commit
        return commit

    async def sandbox(self, role="coder", commit=None, **settings) -> Sandbox:
        """Return a sandbox on a new checkout of the commit, or of `base`."""
        if not self.base:
            self.commit({"README": "shop\n"})
        folder = self.mirror.path.parent / "worktrees" / str(next(self._numbers))
        await check_out(self.mirror, commit or self.base, folder / "tree")
        return Sandbox(
            settings=Settings(**{"sandbox": "required", **settings}),
            role=role,
            mirror=self.mirror,
            tree=folder / "tree",
            scratch=folder / "scratch",
        )

    async def toolchain(self, files: dict[str, str | bytes], **settings):
        """Commit the files, and return the toolchain that is detected from them."""
        return await find_toolchain(self.mirror, self.commit(files), Settings(**settings))


async def output(sandbox: Sandbox, command: str, **options) -> str:
    """Run a command that must succeed, and return what it printed."""
    result = await sandbox.run(command, timeout=60, **options)
    assert result.status == 0, result.output
    return result.output.strip()


async def fails(sandbox: Sandbox, command: str, **options) -> bool:
    return (await sandbox.run(command, timeout=60, **options)).status != 0
