"""Submodules are checked out, and an edit inside one goes back to the coder."""

import shutil

import pytest

from tests.repositories.conftest import Host, shell
from tests.support.repository import Repository
from wakeful.git.checkout_pool import keep_as_spare
from wakeful.git.snapshot import list_untracked, snapshot, undo_edits
from wakeful.git.submodules import resolve_url

ALLOW = ("-c", "protocol.file.allow=always")


@pytest.fixture
def nested(user, tmp_path):
    """Give the user vendor/lib, which has the submodule `inner`. Both URLs are relative."""
    Repository(tmp_path / "inner").commit({"deep.txt": "deep\n"})
    library = Repository(tmp_path / "library")
    library.git(*ALLOW, "submodule", "add", "../inner")
    library.commit({"code.txt": "code\n"})
    user.git(*ALLOW, "submodule", "add", "../library", "vendor/lib")
    user.git(*ALLOW, "submodule", "update", "--init", "--recursive")
    user.commit({})


async def test_submodules_come_from_the_users_copy(nested, user, host, tmp_path):
    shutil.rmtree(tmp_path / "inner")
    shell(user.path / "vendor/lib", "git switch -qd; echo own >> code.txt; git commit -qam Own")
    user.commit({})
    keep_as_spare(host.mirror, await host.check_out())
    tree = await host.check_out()
    assert shell(tree, "cat vendor/lib/code.txt vendor/lib/inner/deep.txt") == "code\nown\ndeep\n"
    assert shell(tree, "git status -s; git submodule update --init --recursive") == ""
    assert len(host.mirror.object_folders()) == 3
    assert await host.changed(await host.work("echo new > vendor/new.txt")) == ["vendor/new.txt"]
    assert host.corrections == []


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("cd vendor/lib; echo x >> code.txt; git commit -qam x", "vendor/lib/code.txt"),
        ("echo x > vendor/lib/inner/new.txt", "vendor/lib/inner/new.txt"),
        ("rm -rf vendor; ln -s .. vendor", "vendor/lib"),
        ("git rm -qf vendor/lib; rm .gitmodules", ".gitmodules"),
    ],
)
@pytest.mark.sampled
async def test_a_change_to_a_submodule_goes_back_to_the_coder(nested, host, script, named):
    assert await host.changed(await host.work(f"echo new > new.txt; {script}")) == ["new.txt"]
    assert named in " ".join(host.corrections)


async def test_what_setup_does_in_a_submodule_is_not_the_coders(nested, host):
    base, tree = await host.base(), await host.check_out()
    shell(tree / "vendor/lib", "echo x >> code.txt; echo x > inner/made.txt")
    await undo_edits(host.mirror, base, tree)
    leave_out = await list_untracked(host.mirror, base, tree)
    saved = await snapshot(host.mirror, base, tree, leave_out, correct=pytest.fail)
    assert saved == await host.mirror.tree(base)


async def test_an_uninitialised_submodule_is_fetched_or_else_left_empty(nested, user, tmp_path):
    user.git("clone", "--quiet", str(user.path), "../clone")
    host = Host(tmp_path / "host", tmp_path / "clone")
    problems = await host.problems()
    assert problems.refusal is None
    assert "vendor/lib could not be fetched" in problems.warnings[0]
    await host.work("echo x > vendor/lib/new.txt")
    assert "vendor/lib/new.txt" in host.corrections[0]
    without_clone = Host(tmp_path / "forge", f"file://{user.path}")
    assert "vendor/lib could not be fetched" in (await without_clone.problems()).refusal
    shell(tmp_path, (await without_clone.problems()).refusal.split("`")[1])
    assert (await without_clone.problems()).refusal is None
    shell(tmp_path, "git config --global --remove-section submodule.vendor/lib")

    shell(tmp_path, "git config --global protocol.file.allow always")
    assert (await host.problems()).warnings == []
    assert (await host.check_out() / "vendor/lib/inner/deep.txt").exists()


@pytest.mark.parametrize(
    ("url", "parent", "expected"),
    [
        ("../b.git", "https://forge.test/me/a.git", "https://forge.test/me/b.git"),
        ("../../you/b", "git@forge.test:me/a.git", "git@forge.test:you/b"),
        ("./b", "/home/me/a/", "/home/me/a/b"),
        ("https://other.test/b", "/home/me/a", "https://other.test/b"),
    ],
)
def test_a_relative_url_starts_from_that_of_the_parent(url, parent, expected):
    assert resolve_url(url, parent) == expected


async def test_setup_may_fill_a_submodule_that_was_left_empty(nested, user, tmp_path):
    user.git("clone", "--quiet", str(user.path), "../clone")
    host = Host(tmp_path / "host", tmp_path / "clone")
    base, tree = await host.base(), await host.check_out()
    shell(tree, f"git clone -q {tmp_path}/library vendor/lib")
    leave_out = await list_untracked(host.mirror, base, tree)
    await snapshot(host.mirror, base, tree, leave_out, correct=host.corrections.append)
    assert host.corrections == []
    shell(tree, "echo x >> vendor/lib/code.txt")
    await snapshot(host.mirror, base, tree, leave_out, correct=host.corrections.append)
    assert "not saved: vendor/lib/code.txt." in host.corrections[0]


@pytest.mark.parametrize("script", ["git rm -q .gitmodules", "echo '[broken' > .gitmodules"])
async def test_a_submodule_that_gitmodules_does_not_name_is_guarded_too(nested, user, host, script):
    shell(user.path, f"{script}; git update-index --remove .gitmodules")
    shell(user.path, "git update-ref HEAD $(git commit-tree -p HEAD -m Drop $(git write-tree))")
    assert (await host.problems()).refusal is None
    assert await host.changed(await host.work("echo x | tee a.txt vendor/lib/b.txt")) == ["a.txt"]
    assert "not saved: vendor/lib/b.txt." in host.corrections[0]
