"""A service that leaves root, and the git that it runs in its private group."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from tests.repositories.conftest import Host, home, shell  # noqa: F401
from tests.repositories.test_lfs import server  # noqa: F401
from tests.support.repository import Repository
from wakeful.foundation import service_user
from wakeful.foundation.errors import InvalidError
from wakeful.git.command import RemoteError
from wakeful.git.mirror import Mirror
from wakeful.settings.forge_address import ForgeAddress

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Containers run Linux.")

FORGE = ForgeAddress("https://forge.invalid", "owner/shop")
SERVICE = """
import grp, os, subprocess, types
from wakeful.foundation import service_user

grp.getgrnam = lambda name: types.SimpleNamespace(gr_gid=54321)
service_user.leave_root("nobody")
group = service_user.private_group()

def command(script):
    print(subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout.strip())

def holder(**options):
    process = subprocess.Popen(["cat"], env={"KEY": "kept"}, stdin=-1, stdout=-1, **options)
    process.stdin.write(b"started\\n"), process.stdin.flush(), process.stdout.readline()
    return process

ordinary, private = holder(), holder(preexec_fn=group.join)
command("id --user --name; id --groups | grep -cwE '0|54321'; echo ${WAKEFUL_TOKEN-unset}")
for pid in (os.getpid(), ordinary.pid, private.pid):
    command(f"grep -q kept /proc/{pid}/environ && echo open || echo closed")
with group.temporary_folder() as folder:
    command(f"ls {folder} && echo open || echo closed")
print(os.environ["WAKEFUL_TOKEN"])
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can change its user.")
def test_a_command_can_read_neither_the_service_nor_its_private_child():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)  # noqa: PTH101
        variables = {"PATH": os.defpath, "TMPDIR": folder, "WAKEFUL_TOKEN": "kept"}
        printed = subprocess.check_output([sys.executable, "-c", SERVICE], env=variables, cwd="/")
    assert printed.decode().split() == [
        *("nobody", "0", "unset"),
        *("closed", "open", "closed"),
        *("closed", "kept"),
    ]


def test_a_user_without_a_private_group_is_refused():
    with pytest.raises(InvalidError, match="a group nobody-private"):
        service_user.leave_root("nobody")


@pytest.fixture
def private_folder(tmp_path, monkeypatch):
    """Have git run as in a container, but with the test's own group as the private one."""
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path))
        group = service_user.PrivateGroup(os.getegid())
    monkeypatch.setattr(service_user, "_private_group", group)
    monkeypatch.setenv("WAKEFUL_FORGE_TOKEN", "forge0token")
    return next(tmp_path.glob("wakeful-private-*"))


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
async def test_private_git_clones_fetches_prunes_and_pushes(private_folder, tmp_path, hashes):
    remote = Repository(tmp_path / "remote")
    shutil.rmtree(remote.path / ".git")
    remote.git("init", "--initial-branch=main", f"--object-format={hashes}")
    remote.commit({})
    remote.git("branch", "gone")
    mirror = Mirror(tmp_path / "mirror.git", f"file://{remote.path}", FORGE)
    assert set(await mirror.fetch()) == {"main", "gone"}

    remote.git("branch", "--delete", "gone")
    tip = remote.commit({"new.txt": "new\n"})
    assert await mirror.fetch() == {"main": tip}

    commit = await mirror.commit(await mirror.tree(tip), tip, "Land")
    await mirror.push("wakeful/integration", commit, None)
    assert remote.tip() == commit
    assert not any(private_folder.iterdir())


@pytest.mark.extended
async def test_private_git_follows_a_shallow_remote_as_it_deepens(private_folder, tmp_path):
    origin = Repository(tmp_path / "origin")
    for name in "ab":
        origin.commit({name: name})
    remote = tmp_path / "remote"
    origin.git("clone", "--depth=1", f"file://{origin.path}", str(remote))
    mirror = Mirror(tmp_path / "mirror.git", f"file://{remote}", FORGE)
    await mirror.fetch()

    for option, commits in (("--deepen=1", 2), ("--unshallow", 3)):
        origin.git("-C", str(remote), "fetch", option)
        tip = (await mirror.fetch())["main"]
        assert int(await mirror.git("rev-list", "--count", tip)) == commits
    assert not (mirror.path / "shallow").exists()


@pytest.mark.parametrize(
    "file", ["mirror.git/config", "home/.gitconfig", "home/.config/git/config"]
)
async def test_private_git_reads_no_file_that_a_command_can_edit(
    private_folder, tmp_path, monkeypatch, file
):
    remote = Repository(tmp_path / "remote")
    mirror = Mirror(tmp_path / "mirror.git", f"file://{remote.path}", FORGE)
    other = Repository(tmp_path / "other")
    elsewhere = other.commit({"other.txt": "other\n"})
    await mirror.ensure()
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    remote.git("config", f"--file={tmp_path / file}", f"url.{other.path}.insteadOf", "file:///nil")
    mirror.store.remote = "file:///nil"

    with pytest.raises(RemoteError):
        await mirror.fetch()
    monkeypatch.setattr(service_user, "_private_group", None)
    assert await mirror.fetch() == {"main": elsewhere}


@pytest.mark.extended
@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
async def test_private_git_moves_lfs_content_without_the_users_settings(
    private_folder,
    tmp_path,
    server,  # noqa: F811
):
    user = Repository(tmp_path / "user")
    shell(user.path, "git lfs install --local; git lfs track '*.dat'")
    user.commit({"a.dat": "one\n", ".lfsconfig": f"[lfs]\nurl = {server.url}\n"})
    shell(user.path, "git init -q --bare -b main ../forge; git push -q ../forge main")
    # Wakeful would pass this setting on to git-lfs, which would then move nothing.
    shell(user.path, "git config --global lfs.standaloneTransferAgent missing")
    shell(user.path, "git config --global lfs.customTransfer.missing.path false")

    host = Host(tmp_path / "host", f"file://{tmp_path}/forge", forge=FORGE)
    await host.mirror.push("wakeful/integration", await host.work("echo two >> a.dat"), None)
    assert sorted(server.objects.values()) == [b"one\n", b"one\ntwo\n"]
