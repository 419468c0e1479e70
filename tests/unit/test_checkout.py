"""A checkout that is made from a spare is identical to one that git makes from scratch."""

import asyncio
import os
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.repository import Repository
from wakeful.git import checkout_pool, file_fingerprints, packing
from wakeful.git.checkout import check_out
from wakeful.git.checkout_pool import keep_as_spare, remove_old_spares
from wakeful.git.mirror import Mirror
from wakeful.git.snapshot import snapshot

FILES = {"a.txt": "one\n", "kept.txt": "kept\n", "src/b.txt": "two\n", "lib/c.txt": "six\n"}
SAMPLED_NUMBER = 3
"""A file of this one line has a hash that starts with 00, the folder that packing samples."""
PYTHON = f"{sys.executable} -c"
SAME_SIZE_AND_TIME = "cp -p a.txt ../was; echo ONE > a.txt; touch -r ../was a.txt"
MAPPED = (
    f"""{PYTHON} 'import mmap; f = open("a.txt", "r+b"); m = mmap.mmap(f.fileno(), 0)"""
    "; m[0] = m[1]'"
)
TAMPERING = {
    "new files": "echo x > new; mkdir -p deep/er empty; echo x > deep/er/new; echo x > src/new",
    "ignored files": "echo '*' > .gitignore; echo x > src/conftest.py",
    "an edit that keeps size and time": SAME_SIZE_AND_TIME,
    "an edit through a mapping": MAPPED,
    "an edit hidden from its git": "git update-index --skip-worktree a.txt; echo x > a.txt",
    "removals": "rm -r a.txt src",
    "swapped folders": "mv src was; mv lib src; mv was lib",
    "a link for a folder": "mv src ../outside; ln -s ../outside src",
    "a folder for a file": "rm a.txt; mkdir a.txt; touch a.txt/x; chmod 500 a.txt",
    "a second name outside": "ln a.txt ../second",
    "modes": "chmod 666 a.txt; chmod 2777 src; chmod 500 lib",
    "the root's mode": "chmod 777 .",
    "attributes of a folder": f"""{PYTHON} 'import os; os.setxattr("src", "user.a", b"1")'""",
    "a pipe": "mkfifo src/pipe",
    "a nested repository": "git init -q src; git -C src config core.fsmonitor 'touch ../ran'",
    "hooks and config": """mkdir .git/hooks .git/info; echo 'touch ran' > .git/hooks/post-checkout
        chmod +x .git/hooks/*; echo '* filter=x' > .git/info/attributes
        git config filter.x.smudge 'touch ran'; git commit -qm x --allow-empty; git tag x""",
    "a link for its git": "mv .git ../moved; ln -s ../moved .git",
    "planted attributes": "echo '* eol=crlf' > .gitattributes",
}


LATER = {
    "edited": {"README.md": "Edited.\n", "new/d.txt": "ten\n"},
    "file removed": {"src/b.txt": None},
    "folder for a file": {"a.txt": None, "a.txt/inside": "x\n"},
    "attributes": {".gitattributes": "*.txt eol=crlf\n"},
    "attributes in a folder": {"src/.gitattributes": "* ident eol=crlf\n"},
    "nested folder": {"old/sub/a.txt": "x\n"},
}
"""Changes to FILES. Each is committed on top of FILES."""


class Origin:
    """A repository and its mirror. Most tests only read them, so they share one."""

    def __init__(self, folder, changes):
        repository = Repository(folder / "repository")
        self.mirror = Mirror(folder / "project/mirror.git", str(repository.path))
        self.first = repository.commit(FILES)
        self.later = {}
        for number, (name, files) in enumerate(changes.items()):
            repository.git("switch", "--quiet", "--create", f"wakeful/{number}", self.first)
            self.later[name] = repository.commit(files)


class CheckoutHarness:
    """Makes checkouts in a project folder that has its own pool of spares."""

    def __init__(self, folder, origin):
        self.folder = folder
        self.first, self.later = origin.first, origin.later
        self.mirror = Mirror(folder / "project/mirror.git", origin.mirror.remote)
        self._count = 0

    async def check_out(self, commit):
        self._count += 1
        tree = self.folder / f"project/place{self._count}/tree"
        await check_out(self.mirror, commit, tree)
        return tree

    async def check_out_reusable(self, commit):
        """Return a checkout in which every file has a trusted fingerprint.

        A file from the same clock tick as its fingerprint is never trusted, so this records them
        again.
        """
        tree = await self.check_out(commit)
        if file_fingerprints.read(tree) is None:
            pytest.skip("Checkouts are not reused on this file system.")
        await asyncio.sleep(0.02)
        file_fingerprints.write(tree, commit, file_fingerprints.scan(tree))
        return tree

    def spares(self):
        return list(self.folder.glob("project/spares/*"))


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    return Origin(tmp_path_factory.mktemp("origin"), LATER)


@pytest.fixture
async def harness(tmp_path, origin):
    await origin.mirror.ensure()
    harness = CheckoutHarness(tmp_path, origin)
    harness.mirror.path.parent.mkdir()
    harness.mirror.path.symlink_to(origin.mirror.path)
    return harness


def shell(script, tree):
    return subprocess.run(script, shell=True, cwd=tree, check=True, capture_output=True).stdout


def contents(tree):
    found = {}
    for path in [tree, *tree.rglob("*")]:
        facts = path.lstat()
        is_file = stat.S_ISREG(facts.st_mode) and path != tree / ".git/index"
        found[path.relative_to(tree)] = (
            facts.st_mode,
            os.listxattr(path, follow_symlinks=False),
            (facts.st_nlink, path.read_bytes()) if is_file else None,
        )
    return found


def identity(path):
    return path.stat().st_ino, path.stat().st_ctime_ns


@pytest.mark.parametrize("name", TAMPERING)
async def test_nothing_that_was_left_or_planted_reaches_the_next_checkout(harness, name):
    first, second = harness.first, harness.later["edited"]
    fresh = await harness.check_out(second)
    used = await harness.check_out_reusable(first)
    kept = identity(used / "kept.txt")
    shell(TAMPERING[name], used)
    keep_as_spare(harness.mirror, used)

    again = await harness.check_out(second)
    assert contents(again) == contents(fresh)
    assert shell("git ls-files -v -s", again) == shell("git ls-files -v -s", fresh)
    assert shell("git status --porcelain", again) == b""
    assert (identity(again / "kept.txt") == kept) == (name != "the root's mode")
    assert harness.spares() == []


@pytest.mark.parametrize(
    "later", ["file removed", "folder for a file", "attributes", "attributes in a folder"]
)
@pytest.mark.parametrize("backwards", [False, True])
async def test_a_spare_of_any_commit_serves_any_other(harness, later, backwards):
    first, second = [harness.first, harness.later[later]][:: -1 if backwards else 1]
    fresh = await harness.check_out(second)
    keep_as_spare(harness.mirror, await harness.check_out_reusable(first))
    assert contents(await harness.check_out(second)) == contents(fresh)


async def test_no_empty_folder_outlives_its_files(harness):
    first, second = harness.later["nested folder"], harness.first
    fresh, used = await harness.check_out(second), await harness.check_out_reusable(first)
    shell("rm -r old/sub", used)
    keep_as_spare(harness.mirror, used)
    assert contents(await harness.check_out(second)) == contents(fresh)


async def test_a_process_working_in_a_spare_cannot_write_to_the_next_checkout(harness):
    commit = harness.first
    used = await harness.check_out_reusable(commit)
    with subprocess.Popen(["sh"], cwd=used / "src", stdin=subprocess.PIPE) as person:
        keep_as_spare(harness.mirror, used)
        again = await harness.check_out(commit)
        person.communicate(b"touch stray")
    assert shell("git status --porcelain", again) == b""


async def test_folders_cleared_out_of_a_spare_are_deleted_later(harness):
    commit = harness.first
    used = await harness.check_out_reusable(commit)
    shell("mkdir -p node_modules/a", used)
    keep_as_spare(harness.mirror, used)
    await harness.check_out(commit)
    assert list(harness.folder.glob("project/trash/*/a"))
    await remove_old_spares(harness.mirror.path.parent)
    assert not list(harness.folder.glob("project/trash/*"))


@pytest.mark.parametrize("edit", [SAME_SIZE_AND_TIME, MAPPED, "chmod +x a.txt"])
async def test_a_snapshot_includes_edits_that_are_hard_to_detect(harness, edit):
    commit = harness.first
    tree = await harness.check_out_reusable(commit)
    shell(edit, tree)
    taken = await snapshot(harness.mirror, commit, tree, {})
    assert await harness.mirror.git("diff-tree", "-r", "--name-only", commit, taken) == b"a.txt\n"


async def test_a_file_changed_in_the_same_tick_as_its_fingerprint_is_not_trusted(harness):
    commit = harness.first
    tree = await harness.check_out_reusable(commit)
    entries = file_fingerprints.scan(tree)
    entries[b"a.txt"] = (*entries[b"a.txt"][:3], time.time_ns() + 10**10)
    file_fingerprints.write(tree, commit, entries)
    assert file_fingerprints.read(tree).changed_files(entries) == {"a.txt": 4}


async def test_checkouts_that_are_made_at_once_never_share_a_spare(harness):
    commit = harness.first
    fresh = await harness.check_out(commit)
    used = [await harness.check_out_reusable(commit) for _ in range(2)]
    kept = {identity(tree / "kept.txt") for tree in used}
    for tree in used:
        keep_as_spare(harness.mirror, tree)
    trees = await asyncio.gather(*(harness.check_out(commit) for _ in range(5)))
    assert all(contents(tree) == contents(fresh) for tree in trees)
    assert sum(identity(tree / "kept.txt") in kept for tree in trees) == 2


@pytest.mark.parametrize("fault", ["torn fingerprints", "no fingerprints", "no files", "a reboot"])
async def test_a_spare_that_cannot_be_verified_is_discarded(harness, monkeypatch, fault):
    commit = harness.first
    fresh, used = await harness.check_out(commit), await harness.check_out_reusable(commit)
    kept = identity(used / "kept.txt")
    keep_as_spare(harness.mirror, used)
    scripts = {
        "torn fingerprints": "truncate -s 99 tree.stamps",
        "no fingerprints": "rm tree.stamps",
    }
    shell((scripts | {"no files": "rm -r tree"}).get(fault, ":"), harness.spares()[0])
    if fault == "a reboot":
        monkeypatch.setattr(file_fingerprints, "boot_time", time.time)

    again = await harness.check_out(commit)
    assert contents(again) == contents(fresh)
    assert identity(again / "kept.txt") != kept
    assert harness.spares() == []


async def test_where_change_times_prove_nothing_no_checkout_becomes_a_spare(harness, monkeypatch):
    monkeypatch.setitem(file_fingerprints._reliable_devices, harness.folder.stat().st_dev, False)
    keep_as_spare(harness.mirror, await harness.check_out(harness.first))
    assert harness.spares() == []


async def test_a_spare_that_nobody_has_needed_is_removed(harness):
    commit = harness.first
    for tree in [await harness.check_out_reusable(commit) for _ in range(2)]:
        keep_as_spare(harness.mirror, tree)
    old, recent = harness.spares()
    os.utime(old, (0, time.time() - checkout_pool.SPARE_SECONDS - 1))
    await remove_old_spares(harness.mirror.path.parent)
    assert harness.spares() == [recent]


async def test_a_repository_with_sha256_names_is_checked_out(tmp_path):
    commit = shell(
        "git init -q --object-format=sha256 origin && cd origin && echo 1 > a && git add a && "
        "git -c user.name=A -c user.email=a@example.com commit -qm A && git rev-parse HEAD",
        tmp_path,
    ).decode()[:64]
    mirror = Mirror(Path(tmp_path, "project/mirror.git"), str(tmp_path / "origin"))
    await mirror.fetch()
    await check_out(mirror, commit, tmp_path / "place/tree", "wakeful/task/a")
    listed = shell("git fsck && git status --porcelain --branch", tmp_path / "place/tree")
    assert listed == b"## wakeful/task/a\n"


@pytest.mark.parametrize("limit", ["MAX_LOOSE_OBJECTS", "MAX_PACKS"])
async def test_repacking_a_mirror_keeps_unreferenced_objects(tmp_path, monkeypatch, limit):
    # This test changes the mirror, so it needs its own.
    harness = CheckoutHarness(tmp_path, Origin(tmp_path, {}))
    mirror, base = harness.mirror, harness.first
    await mirror.fetch()
    tree = await harness.check_out(base)
    commits = []
    for number in range(3):
        (tree / f"new{number}").write_text(f"{SAMPLED_NUMBER + number}\n")
        commits.append(await mirror.commit(await snapshot(mirror, base, tree, {}), base, "Work"))
    large = set(mirror.path.glob("objects/pack/*.pack"))
    for commit in commits[1:]:
        await mirror.git("pack-objects", "-q", "objects/pack/pack", stdin=f"{commit}\n".encode())
    await mirror.git("prune-packed")
    borrower = await harness.check_out(commits[0])
    everything = ("cat-file", "--batch-all-objects", "--batch-check")
    before = await mirror.git(*everything)

    await mirror.fetch()
    assert list(mirror.path.glob("objects/00/*"))

    monkeypatch.setattr(packing, limit, 1)
    await mirror.fetch()
    assert list(mirror.path.glob("objects/??/*")) == []
    # A round may be writing to any of them.
    assert len(list(mirror.path.glob("objects/??"))) == 256
    assert len(set(mirror.path.glob("objects/pack/*.pack")) - large) == 1
    assert await mirror.git(*everything) == before
    assert shell("git show HEAD:new0", borrower) == f"{SAMPLED_NUMBER}\n".encode()
