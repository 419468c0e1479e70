"""A user's repository with its mirror, and the steps that a task takes through them."""

import os
import subprocess

import pytest

from tests.support.repository import Repository
from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror
from wakeful.git.repository_problems import find_repository_problems
from wakeful.git.snapshot import snapshot


def shell(folder, script):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Host:
    """One machine's mirror of a repository."""

    def __init__(self, folder, remote, **options):
        self.folder = folder
        self.mirror = Mirror(folder / "mirror.git", str(remote), **options)
        self.corrections = []
        self._count = 0

    async def base(self):
        return (await self.mirror.fetch())["main"]

    async def check_out(self, commit=None):
        self._count += 1
        tree = self.folder / f"task{self._count}/tree"
        await check_out(self.mirror, commit or await self.base(), tree)
        return tree

    async def work(self, script, start=None):
        """Run a script in a checkout of base or of work on it, and return the saved commit."""
        base = await self.base()
        folder = await self.check_out(start := start or base)
        shell(folder, script)
        correct = self.corrections.append
        tree = await snapshot(self.mirror, start, folder, {}, base=base, correct=correct)
        return await self.mirror.commit(tree, base, "Work\n")

    async def changed(self, commit):
        listing = await self.mirror.git("diff-tree", "-r", "--name-only", f"{commit}^", commit)
        return listing.decode().splitlines()

    async def deliver(self, commit):
        """Push the commit, merge it in the user's clone, and check that this leaves it clean."""
        await self.mirror.push("wakeful/integration", commit, None)
        merge = "git merge -q --ff-only wakeful/integration; git branch -qd wakeful/integration"
        # Without an index, git has to run every file through its filter again.
        status = 'rm "$(git rev-parse --git-path index)"; git reset -q; git status --porcelain'
        assert shell(self.mirror.remote, f"{merge}; {status}") == ""

    async def problems(self):
        return await find_repository_problems(self.mirror, await self.base(), self.folder)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Give the user an account whose git configuration has only their name."""
    (home := tmp_path / "home").mkdir()
    (home / ".gitconfig").write_text("[user]\nname = A User\nemail = user@example.com\n")
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_CONFIG"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest.fixture
def user(tmp_path):
    return Repository(tmp_path / "the user's clone")


@pytest.fixture
def host(tmp_path, user):
    return Host(tmp_path / "host", user.path)
