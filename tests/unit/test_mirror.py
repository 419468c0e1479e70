"""The mirror pushes by compare-and-swap, and gives checkouts the remote's tags."""

import subprocess

import pytest

from tests.support.repository import Repository
from wakeful.git import transfer
from wakeful.git.checkout import check_out
from wakeful.git.command import GitError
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


async def test_a_push_between_the_listing_and_the_fetch_fails_nothing(tmp_path, monkeypatch):
    async def list_and_then_move(store):
        monkeypatch.setattr(transfer, "list_refs", list_refs)
        listing = await list_refs(store)
        remote.commit({"later.txt": "later\n"})
        return listing

    remote, list_refs = Repository(tmp_path / "repository"), transfer.list_refs
    mirror = Mirror(tmp_path / "mirror.git", str(remote.path))
    await mirror.fetch()
    # In this version of the protocol, a server gives out only its current tips.
    await mirror.git("config", "protocol.version", "0")
    remote.commit({"new.txt": "new\n"})
    monkeypatch.setattr(transfer, "list_refs", list_and_then_move)

    assert await mirror.fetch() == {"main": remote.tip("main")}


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
