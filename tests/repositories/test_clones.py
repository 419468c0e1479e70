"""Partial and sparse clones, the user's ignore rules, and what a plain repository costs."""

import asyncio
import codecs

import pytest

from tests.repositories.conftest import Host, shell
from wakeful.git.command import GitError, RemoteError
from wakeful.git.mirror import Mirror
from wakeful_engine.rounds.earlier_work import describe_undone_work
from wakeful_gates.checks.diff import read_diff


@pytest.fixture
def started(monkeypatch):
    """The arguments of each process that Wakeful starts, without git's settings."""
    commands, start = [], asyncio.create_subprocess_exec

    def record(*arguments, **options):
        commands.append([word for word in arguments[1:] if word != "-c" and "=" not in word])
        return start(*arguments, **options)

    monkeypatch.setattr(asyncio, "create_subprocess_exec", record)
    return commands


def partial_clone(origin, folder, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.commit({"src/a.txt": "old\n", "docs/b.txt": "old\n"})
    origin.git("tag", "--annotate", "--message=Release", "v1")
    origin.commit({"src/a.txt": "new\n", "docs/b.txt": "new\n"})
    origin.git("clone", "--quiet", *options, f"file://{origin.path}", str(folder))
    return folder


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
async def test_a_partial_clone_works_offline(user, tmp_path, kind):
    clone = partial_clone(user, tmp_path / "clone", f"--filter={kind}")
    user.path.rename(tmp_path / "offline")
    host = Host(tmp_path / "host", clone)
    base = await host.base()
    commit = await host.work(
        "git describe | grep v1-1; git status -s; echo more | tee -a src/* docs/*"
    )
    assert await describe_undone_work(host.mirror, base, commit, "") is None
    shell(clone, "echo own > own.txt; git add .; git commit -qm Own")
    moved, other = await host.base(), Host(tmp_path / "other", clone)
    await other.base()
    assert not await other.mirror.has_commit(commit)
    await other.mirror.unbundle(await host.mirror.bundle(commit, base))
    assert await other.mirror.has_commit(commit)
    merge = await other.mirror.merge(since=base, change=commit, onto=moved)
    await other.deliver(await other.mirror.commit(merge.tree, moved, "Work\n"))
    assert (clone / "src/a.txt").read_text() == "new\nmore\n"
    assert await other.base() == shell(clone, "git rev-parse main").strip()


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
async def test_what_a_sparse_clone_lacks_is_downloaded_but_not_into_it(user, tmp_path, kind):
    clone = partial_clone(user, tmp_path / "clone", f"--filter={kind}", "--sparse")
    before = {path: path.stat().st_size for path in clone.rglob("*")}
    host = Host(tmp_path / "host", clone)
    user.path.rename(tmp_path / "offline")
    with pytest.raises(GitError, match="is a partial clone that lacks files"):
        await host.base()
    (tmp_path / "offline").rename(user.path)
    commit = await host.work("echo more >> docs/b.txt")
    assert await host.mirror.read(commit, "docs/b.txt") == b"new\nmore\n"
    assert await host.mirror.read(user.git("rev-parse", "v1"), "src/a.txt") == b"old\n"
    assert await Mirror(tmp_path / "tip.git", str(clone)).clone_tip("main") == user.tip("main")
    assert {path: path.stat().st_size for path in clone.rglob("*")} == before
    await host.deliver(commit)
    assert not (clone / "docs").exists()


async def test_a_shallow_partial_clone_can_be_deepened(user, tmp_path):
    clone = partial_clone(user, tmp_path / "clone", "--filter=blob:none", "--depth=1")
    host = Host(tmp_path / "host", clone)
    assert shell(await host.check_out(), "git rev-list --count HEAD") == "1\n"
    shell(clone, "git fetch -q --unshallow --tags")
    assert shell(await host.check_out(), "git describe").startswith("v1-1-")


async def test_files_that_the_user_ignores_are_not_committed(user, host, home):
    user.commit({".gitignore": "!wanted.log\n"})
    (home / "ignored").write_bytes(codecs.BOM_UTF8 + b".idea/\r\n*.log\r\n*.tmp")
    shell(home, "git config --global core.excludesFile '~/ignored'")
    (user.path / ".git/info/exclude").write_text("/notes.txt\n!kept.tmp\n")
    files = ".idea/a a.log wanted.log a.tmp kept.tmp notes.txt"
    commit = await host.work(f"mkdir .idea; touch {files}; test $(git status -s | wc -l) = 2")
    assert await host.changed(commit) == ["kept.tmp", "wanted.log"]


async def test_only_the_users_ignore_rules_count_and_not_the_checkouts(host, home):
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.swp\n")
    commit = await host.work("touch a.swp a.txt; echo a.txt >> .git/info/exclude")
    assert await host.changed(commit) == ["a.txt"]


async def test_a_worktree_inside_the_checkout_is_not_committed(host):
    add = "git worktree add -q .claude/worktrees"
    script = f"{add}/sub; {add}/stale; rm -r .git/worktrees/stale; touch .claude/settings.json"
    commit = await host.work(f"{script}; git init -q made; touch made/a.txt")
    assert await host.changed(commit) == [".claude/settings.json", "made/a.txt"]


async def test_line_endings_are_stored_as_the_users_autocrlf_says(user, host):
    user.git("config", "core.autocrlf", "input")
    assert await host.mirror.read(await host.work(r"printf 'a\r\n' > a.txt"), "a.txt") == b"a\n"


async def test_a_plain_repository_starts_no_process_for_these_features(user, host, started):
    user.commit({".gitattributes": "* text=auto\n"})
    base, first = await host.base(), await host.work("touch a.txt")
    started.clear()
    commit = await host.work("touch b.txt")
    await read_diff(host.mirror, base, commit)
    await host.mirror.merge(since=base, change=commit, onto=first)
    await host.mirror.bundle(commit, base)
    await host.mirror.push("wakeful/integration", commit, None)
    extra = {"config", "rev-parse", "grep", "check-attr", "rev-list", "hash-object", "lfs"}
    assert started
    assert not extra & {command[0] for command in started}


async def test_a_broken_tag_keeps_no_other_tag_out(user, host):
    user.git("tag", "gone")
    await host.base()
    user.git("tag", "--delete", "gone")
    (user.path / ".git/refs/tags/broken").write_text(f"{'1' * 40}\n")
    for name in ("a", "v1", "v2"):
        user.git("tag", name)
    assert shell(await host.check_out(), "git tag").split() == ["a", "v1", "v2"]


async def test_an_outage_is_tried_once(user, host, tmp_path, started):
    for kind in ("clone", "ls-remote"):
        user.path.rename(tmp_path / "away")
        started.clear()
        with pytest.raises(RemoteError):
            await host.base()
        tried = [command[0] for command in started]
        assert (tried.count(kind), tried.count("fetch")) == (1, 0)
        (tmp_path / "away").rename(user.path)
        await host.base()
