"""Branches, tags and renames survive a file system that ignores letter case, as a Mac's does."""

import os
import shutil
import subprocess

import pytest

from tests.support.repository import Repository
from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror
from wakeful.git.snapshot import snapshot


@pytest.fixture
def folder(tmp_path):
    """A folder that ignores case and preserves it. On Linux, it is a mounted exFAT image."""
    folder, image = tmp_path / "caseless", tmp_path / "image"
    folder.mkdir()
    if (tmp_path / "CASELESS").exists():
        yield folder
        return
    if os.geteuid() or not all(map(shutil.which, ("mkfs.exfat", "mount.exfat-fuse"))):
        pytest.skip("This needs macOS, or root with the packages exfat-fuse and exfatprogs.")
    with image.open("wb") as file:
        file.truncate(64 * 2**20)
    subprocess.run(["mkfs.exfat", image], check=True, capture_output=True)
    mount = ["mount", "-t", "exfat-fuse", "-o", "loop", image, folder]
    if (mounted := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"An exFAT image cannot be mounted here: {mounted.stderr}")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def remote(tmp_path):
    return Repository(tmp_path / "remote")


def set_refs(remote, refs):
    """Replace the remote's refs. They are packed, so the remote's own disk may ignore case."""
    shutil.rmtree(remote.path / ".git/refs")
    (remote.path / ".git/refs").mkdir()
    lines = (f"{tip} refs/{name}\n" for name, tip in refs.items())
    (remote.path / ".git/packed-refs").write_text("".join(lines))


async def test_refs_that_differ_only_in_case_are_made_moved_and_deleted(folder, remote):
    commits = [remote.commit({"a.txt": f"{number}\n"}) for number in range(8)]
    branches = ["Main", "fix", "Fix/typo", "wakeful/a", "wakeful/A"]
    mirror = Mirror(folder / "mirror.git", str(remote.path), base="main")
    await mirror.fetch()

    for tips in (commits, commits[::-1], commits[:1]):
        heads = dict(zip(["main", *branches], tips, strict=False))
        tags = dict(zip(["tags/V1", "tags/v1"], tips[6:], strict=False))
        set_refs(remote, {f"heads/{name}": tip for name, tip in heads.items()} | tags)

        assert await mirror.fetch() == heads
        assert mirror.packed_tags().decode() == "".join(f"{tags[t]} refs/{t}\n" for t in tags)


async def take_snapshot(folder, remote, files, script):
    """Run the script in a checkout of the files, and return each file of its snapshot."""
    mirror = Mirror(folder / "project/mirror.git", str(remote.path))
    remote.git("read-tree", "--empty")
    for path, text in files.items():
        (remote.path / "content").write_text(text)
        blob = remote.git("hash-object", "-w", "content")
        remote.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
    remote.git("commit", "--message", "Add the files")
    start = (await mirror.fetch())["main"]
    await check_out(mirror, start, folder / "task/tree")
    subprocess.run(script, shell=True, cwd=folder / "task/tree", check=True)
    tree = await snapshot(mirror, start, folder / "task/tree", {})
    return {path: (await mirror.read(tree, path)).decode() for path in await mirror.files(tree)}


async def test_a_rename_that_changes_only_case_is_saved(folder, remote):
    files = {"readme.md": "1", "app.js": "2", "ui/forms/a.js": "3", "café.txt": "4"}
    script = "git mv readme.md README.md; mv app.js x; mv x App.js; printf 5 >App.js"
    script += "; mv ui x; mv x UI; mv café.txt x; mv x CAFÉ.txt"

    saved = await take_snapshot(folder, remote, files, script)

    assert saved == {"README.md": "1", "App.js": "5", "UI/forms/a.js": "3", "CAFÉ.txt": "4"}


async def test_paths_that_the_disk_cannot_tell_apart_stay_as_committed(folder, remote):
    files = {"A.txt": "upper", "a.txt": "lower", "Docs/one": "1", "docs/two": "2"}

    saved = await take_snapshot(folder, remote, files, "printf 3 >docs/two")

    assert saved == files | {"docs/two": "3"}


async def test_ignore_rules_ignore_case_as_they_do_for_the_user(folder, remote):
    files = {".gitignore": "*.pem\n"}

    assert await take_snapshot(folder, remote, files, "touch KEY.PEM") == files
