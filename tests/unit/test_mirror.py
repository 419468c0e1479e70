"""A push is a compare-and-swap."""

import pytest

from tests.support.repository import Repository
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
