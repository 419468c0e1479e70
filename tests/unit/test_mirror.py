"""The mirror pushes by compare-and-swap, and gives checkouts the remote's tags."""

import subprocess

import pytest

from tests.support.repository import Repository
from wakeful.git import transfer
from wakeful.git.checkout import check_out
from wakeful.git.command import GitError, RemoteError
from wakeful.git.mirror import Mirror

TARGET = "wakeful/integration"


@pytest.mark.parametrize(
    ("expected", "actual"),
    [("old", "new"), ("new", "old"), (None, "old"), ("old", None)],
    ids=["moved on", "moved back", "made", "deleted"],
)
async def test_a_push_moves_a_branch_only_from_where_it_was_expected(tmp_path, expected, actual):
    remote = Repository(tmp_path / "repository")
    old, new = remote.tip("main"), remote.commit({"new.txt": "new\n"})
    commits = {None: None, "old": old, "new": new}
    if actual:
        remote.git("branch", TARGET, commits[actual])
    mirror = Mirror(tmp_path / "mirror.git", str(remote.path))
    await mirror.fetch()
    ours = await mirror.commit(await mirror.tree(new), new, "Ours\n")

    with pytest.raises(GitError):
        await mirror.push(TARGET, ours, commits[expected])
    assert remote.tip() == commits[actual]
    await mirror.push(TARGET, ours, commits[actual])
    assert remote.tip() == ours


async def test_a_checkout_has_the_tags_that_the_remote_has_now(tmp_path):
    async def describe(name):
        folder = tmp_path / name / "tree"
        await check_out(mirror, (await mirror.fetch())["main"], folder)
        command = "git describe --tags --always; git tag"
        seen = subprocess.check_output(command, shell=True, cwd=folder, text=True).split()
        assert seen == [remote.git("describe", "--tags", "--always"), *remote.git("tag").split()]
        return seen[0]

    remote = Repository(tmp_path / "repository")
    mirror = Mirror(tmp_path / "mirror.git", str(remote.path))
    remote.git("tag", "--annotate", "--message", "A release", "v2.3.0")
    remote.git("tag", "main", "HEAD^{tree}")
    remote.commit({"new.txt": "new\n"})
    assert (await describe("first")).startswith("v2.3.0-1-g")

    # No branch moves from here on, so only the tags show that a fetch is needed.
    remote.git("tag", "--force", "v2.3.0")
    assert await describe("moved") == "v2.3.0"
    remote.git("tag", "--delete", "v2.3.0")
    remote.git("tag", "v2.3.0/größer")
    assert await describe("replaced") == "v2.3.0/größer"


async def test_a_mirror_of_an_earlier_release_works_offline_and_then_catches_up(tmp_path):
    remote = Repository(tmp_path / "repository")
    mirror, old = Mirror(tmp_path / "mirror.git", str(remote.path)), remote.tip("main")
    remote.git("clone", "--quiet", "--bare", ".", str(mirror.path))
    (mirror.path / "info/attributes").touch()
    new = remote.commit({"new.txt": "new\n"})
    remote.git("tag", "v1")
    remote.path.rename(tmp_path / "away")
    assert await mirror.latest_heads() == {"main": old}

    (tmp_path / "away").rename(remote.path)
    assert await mirror.latest_heads() == {"main": new}
    assert mirror.packed_tags().endswith(b" refs/tags/v1\n")


def commit_on_branch(remote, name):
    remote.git("switch", "--quiet", "--force-create", name, "main")
    commit = remote.commit({"branch.txt": f"{name} {remote.tip('main')}\n"})
    remote.git("switch", "--quiet", "main")
    return commit


async def test_another_branch_is_fetched_only_to_see_whether_it_holds_a_commit(tmp_path):
    remote = Repository(tmp_path / "repository")
    ours, other = commit_on_branch(remote, TARGET), commit_on_branch(remote, "other")
    mirror = Mirror(tmp_path / "mirror.git", str(remote.path))

    assert await mirror.fetch() == {"main": remote.tip("main"), TARGET: ours, "other": other}
    assert await mirror.is_on_a_branch(ours)
    assert not await mirror.has_commit(other)
    assert not await mirror.is_on_a_branch(ours, ours_count=False)

    remote.git("switch", "--quiet", "other")
    remote.git("merge", "--quiet", "--strategy=ours", "--no-edit", TARGET)
    await mirror.fetch()
    assert await mirror.is_on_a_branch(ours, ours_count=False)


async def test_jobs_on_different_bases_each_have_their_own(tmp_path):
    remote = Repository(tmp_path / "repository")
    commit_on_branch(remote, "trial")
    path = tmp_path / "mirror.git"
    night, trial = (Mirror(path, str(remote.path), base=base) for base in ("main", "trial"))
    await night.fetch()
    assert await trial.has_commit((await trial.latest_heads())["trial"])

    moved = remote.commit({"new.txt": "new\n"})
    await trial.fetch()
    assert await night.has_commit(moved)


async def mirror_of_old_server(tmp_path, remote):
    """Return a mirror whose server gives out only its current tips, as many do over SSH."""
    mirror = Mirror(tmp_path / "mirror.git", str(remote.path))
    await mirror.fetch()
    await mirror.git("config", "protocol.version", "0")
    return mirror


async def test_a_push_between_the_listing_and_the_fetch_fails_nothing(tmp_path, monkeypatch):
    async def list_and_then_move(store):
        monkeypatch.setattr(transfer, "list_refs", list_refs)
        listing = await list_refs(store)
        remote.commit({"later.txt": "later\n"})
        return listing

    remote, list_refs = Repository(tmp_path / "repository"), transfer.list_refs
    mirror = await mirror_of_old_server(tmp_path, remote)
    remote.commit({"new.txt": "new\n"})
    monkeypatch.setattr(transfer, "list_refs", list_and_then_move)

    assert await mirror.fetch() == {"main": remote.tip("main")}


async def test_a_commit_below_the_tip_of_another_branch_can_be_fetched(tmp_path):
    remote = Repository(tmp_path / "repository")
    wanted = commit_on_branch(remote, "release")
    remote.git("switch", "--quiet", "release")
    remote.commit({"later.txt": "later\n"})
    remote.git("switch", "--quiet", "main")
    mirror = await mirror_of_old_server(tmp_path, remote)

    await mirror.fetch_commit(wanted)

    assert await mirror.has_commit(wanted)
    with pytest.raises(RemoteError):
        await mirror.fetch_commit("1" * 40)


async def test_a_branch_that_has_moved_since_the_fetch_is_still_searched(tmp_path):
    remote = Repository(tmp_path / "repository")
    ours = commit_on_branch(remote, TARGET)
    remote.git("switch", "--quiet", "--create", "other", TARGET)
    remote.commit({"other.txt": "other\n"})
    remote.git("switch", "--quiet", "main")
    mirror = await mirror_of_old_server(tmp_path, remote)
    remote.git("switch", "--quiet", "other")
    remote.commit({"later.txt": "later\n"})

    assert await mirror.is_on_a_branch(ours, ours_count=False)


async def test_a_fetch_that_keeps_failing_gives_up_even_if_the_remote_is_busy(
    tmp_path, monkeypatch
):
    async def fail_while_someone_pushes(*_):
        tries.append(remote.git("branch", f"busy-{len(tries)}"))
        assert len(tries) < 10
        raise RemoteError("git fetch: fatal: write error: No space left on device")

    remote, tries = Repository(tmp_path / "repository"), []
    monkeypatch.setattr(transfer, "fetch_branches", fail_while_someone_pushes)

    with pytest.raises(RemoteError, match="No space"):
        await Mirror(tmp_path / "mirror.git", str(remote.path)).fetch()


async def test_a_broken_tag_stops_neither_the_clone_nor_a_fetch(tmp_path):
    remote = Repository(tmp_path / "repository")
    (remote.path / ".git/refs/tags/broken").write_text(f"{'1' * 40}\n")
    mirror = Mirror(tmp_path / "mirror.git", str(remote.path))
    await mirror.fetch()
    commit = remote.commit({"new.txt": "new\n"})
    assert await mirror.fetch() == {"main": commit}


async def test_a_shallow_clone_that_is_deepened_gives_its_history_to_checkouts(tmp_path):
    full, clone = Repository(tmp_path / "full"), tmp_path / "clone"
    full.git("tag", "v2")
    full.commit({"new.txt": "new\n"})
    full.git("clone", "--quiet", "--depth=1", f"file://{full.path}", str(clone))
    mirror = Mirror(tmp_path / "mirror.git", str(clone))
    await mirror.fetch()
    full.git("-C", str(clone), "fetch", "--quiet", "--unshallow", "--tags")
    await check_out(mirror, (await mirror.fetch())["main"], tmp_path / "task/tree")
    assert full.git("-C", str(tmp_path / "task/tree"), "describe", "--tags").startswith("v2-1-g")


async def test_deepening_a_partial_clone_leaves_no_gap_in_the_mirrors_history(tmp_path):
    full, clone = Repository(tmp_path / "full"), tmp_path / "clone"
    full.git("config", "uploadpack.allowFilter", "true")
    commit_on_branch(full, "other")
    full.commit({"a.txt": "a\n"})
    tip = full.commit({"b.txt": "b\n"})
    options = ("--quiet", "--depth=1", "--no-single-branch", "--filter=blob:none")
    full.git("clone", *options, f"file://{full.path}", str(clone))
    full.git("-C", str(clone), "branch", "other", "origin/other")
    mirror = Mirror(tmp_path / "mirror.git", str(clone))
    await mirror.fetch()
    full.git("-C", str(clone), "fetch", "--quiet", "--unshallow")
    full.path.rename(tmp_path / "away")

    # This copies only the other branch, but base's history is no longer cut off afterwards.
    assert not await mirror.is_on_a_branch(await mirror.commit(await mirror.tree(tip), tip, "Ours"))

    assert int(await mirror.git("rev-list", "--count", tip)) == 3


async def test_only_bases_attributes_make_a_merge_keep_both_sides(tmp_path):
    def files(text):
        return dict.fromkeys(("docs/a [1].md", "docs/binary.md", "docs/gone.md", "code.py"), text)

    remote = Repository(tmp_path / "repository")
    base = remote.commit(files("old\n") | {"docs/.gitattributes": "*.md merge=union\n"})
    remote.git("switch", "--quiet", "--create", "left")
    greedy = {".gitattributes": "* merge=union\n", "docs/binary.md": "\0"}
    left = remote.commit(files("old\nleft\n") | greedy | {"docs/gone.md": None})
    remote.git("switch", "--quiet", "--create", "right", base)
    right = remote.commit(files("old\nright\n") | {".gitattributes": "* merge=union\n"})
    remote.git("branch", TARGET, left)
    mirror = Mirror(tmp_path / "mirror.git", str(remote.path))
    await mirror.fetch()

    merge = await mirror.merge(since=base, change=right, onto=left)

    assert merge.conflicts == ["code.py", "docs/binary.md", "docs/gone.md"]
    assert await mirror.read(merge.tree, "docs/a [1].md") == b"old\nleft\nright\n"
    assert b"<<<<<<<" in await mirror.read(merge.tree, "code.py")
