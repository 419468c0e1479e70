"""Filtered files are clear in checkouts and checks, and filtered in everything that is stored."""

import shutil
from unittest.mock import AsyncMock

import pytest

from tests.repositories.conftest import Host, shell
from wakeful.foundation import secrets
from wakeful.git import filter_programs
from wakeful.git.checkout_pool import keep_as_spare
from wakeful.sandbox import sandbox_problem
from wakeful_gates.checks.diff import list_regular_files, read_diff, read_files

LINES = "".join(f"line {number}\n" for number in range(9))
STRICT = """awk '!/^line/ { print "bad syntax" > "/dev/stderr"; exit 1 } 1'"""
"""A clean filter that parses its input, as nbstripout does."""
CLEAN_STATUS = "find . -name .git -prune -o -type f -exec touch {} +; git status --porcelain"


@pytest.fixture
def encrypted(user):
    if not shutil.which("git-crypt"):
        pytest.skip("git-crypt is not installed")
    shell(user.path, "git-crypt init")
    rules = "* text=auto\nprivate/** filter=git-crypt diff=git-crypt\n"
    user.commit({".gitattributes": rules, "private/a.txt": LINES, "private/ö [1].txt": "x\r\n"})


def use_filter(user, clean, smudge, files):
    user.git("config", "filter.own.clean", clean)
    user.git("config", "filter.own.smudge", smudge)
    user.commit({".gitattributes": "*.own filter=own\n", **files})


async def test_a_checkout_is_clear_and_clean_and_has_no_key(encrypted, user, host):
    user.git("tag", "v1")
    tree = await host.check_out()
    assert (tree / "private/a.txt").read_text() == LINES
    assert (tree / "private/ö [1].txt").read_bytes() == b"x\r\n"
    assert shell(tree, CLEAN_STATUS) == ""
    assert shell(tree, "git rev-parse HEAD; git describe --tags").split() == [
        user.tip("main"),
        "v1",
    ]
    assert "\n+more\n" in shell(tree, "echo more >> private/a.txt; git diff")
    assert "\n+more\n" in shell(tree, "git commit -qam Edit; git show")
    key = (user.path / ".git/git-crypt/keys/default").read_bytes()
    assert not [f for f in host.folder.rglob("*") if f.is_file() and key in f.read_bytes()]


async def test_work_is_stored_encrypted_and_checked_in_clear(encrypted, user, host, tmp_path):
    base = await host.base()
    commit = await host.work(r"printf 'hunter2\r\n' > private/b.txt; echo more >> private/a.txt")
    assert await host.changed(commit) == ["private/a.txt", "private/b.txt"]
    assert (await host.mirror.read(commit, "private/b.txt")).startswith(b"\0GITCRYPT")
    assert b"hunter2" not in await host.mirror.git("diff-tree", "-p", "--text", base, commit)
    diff = await read_diff(host.mirror, base, commit)
    assert [file.added for file in diff.files] == [[(10, "more")], [(1, "hunter2")]]
    blobs = await list_regular_files(host.mirror, commit, "private/b.txt")
    assert await read_files(host.mirror, blobs) == {"private/b.txt": "hunter2\r\n"}

    other = Host(tmp_path / "other", user.path)
    await other.base()
    await other.mirror.unbundle(await host.mirror.bundle(commit, base))
    assert b"hunter2" not in await other.mirror.git("cat-file", "--batch-all-objects", "--batch")
    await other.deliver(commit)
    assert (user.path / "private/b.txt").read_bytes() == b"hunter2\r\n"
    assert "hunter2" not in shell(user.path, "git cat-file --batch-all-objects --batch | strings")


async def test_encrypted_files_merge_by_their_content(encrypted, user, host):
    base = await host.base()
    edit = "sed 's/line {}/{}/' private/a.txt > new; mv new private/a.txt".format
    top, bottom, rival = [await host.work(edit(*e)) for e in ((0, "top"), (8, "end"), (0, "rival"))]

    conflict = await host.mirror.merge(since=base, change=rival, onto=top)
    assert conflict.conflicts == ["private/a.txt"]
    assert (await host.mirror.read(conflict.tree, "private/a.txt")).startswith(b"\0GITCRYPT")
    tree = await host.check_out(await host.mirror.commit(conflict.tree, top, "Conflict\n"))
    assert "top\n=======\nrival\n" in (tree / "private/a.txt").read_text()

    merge = await host.mirror.merge(since=base, change=bottom, onto=top)
    merged = await host.mirror.commit(merge.tree, top, "Both\n")
    assert await host.mirror.has_change(merged, since=base, change=bottom)
    await host.deliver(merged)
    both = LINES.replace("line 0", "top").replace("line 8", "end")
    assert (user.path / "private/a.txt").read_text() == both


async def test_an_old_version_that_git_restores_is_not_encrypted_twice(encrypted, user, host):
    user.commit({"private/a.txt": "second\n"})
    user.commit({"later.txt": "later\n"})
    commit = await host.work("git checkout -q HEAD~2 -- private/a.txt")
    assert "\n-second\n+line 0\n" in shell(await host.check_out(commit), "git show")
    await host.deliver(commit)
    assert (user.path / "private/a.txt").read_text() == LINES


async def test_encrypted_text_is_hidden_from_what_is_logged(encrypted, user, host):
    user.commit({"private/.env": "DB_PASSWORD=swordfish-77\n"})
    await host.work("echo '  the merger is in March' > private/plan.txt")
    said = secrets.redacted("Used swordfish-77, as the merger is in March.")
    assert said == "Used [secret DB_PASSWORD], as [secret private/plan.txt]."


async def test_ordinary_lines_and_names_of_encrypted_code_stay_readable(encrypted, user, host):
    shared, rule = "from decimal import Decimal", "-" * 20
    own = 'raise ZeroDivisionError("k3y9a7b2c4d6e8f0g1h3j5")'
    user.commit({"shop.py": f"{shared}\n", "private/fees.py": f"{shared}\n{rule}\n{own}\n"})
    await host.check_out()
    ordinary = f"{shared}\n{rule}\nE ZeroDivisionError"
    assert secrets.redacted(ordinary) == ordinary
    label = "[secret private/fees.py]"
    assert secrets.redacted(f"> {own}\nE k3y9a7b2c4d6e8...") == f"> {label}\nE {label}..."


async def test_a_rule_that_base_gains_applies_to_work_that_is_under_way(encrypted, user, host):
    old = await host.base()
    commit = await host.work("echo hunter2 > new.key")
    shell(user.path, "echo '*.key filter=git-crypt' >> .gitattributes; git commit -qam Rule")
    merge = await host.mirror.merge(since=old, change=commit, onto=await host.base())
    assert (await host.mirror.read(merge.tree, "new.key")).startswith(b"\0GITCRYPT")


@pytest.mark.parametrize(
    "script",
    [
        "rm .gitattributes",
        "echo '* -filter' > private/.gitattributes",
        "echo '*.md filter=git-crypt' >> .gitattributes",
        "echo '*.bin filter=lfs' >> .gitattributes",
        "cp private/a.txt public.txt",
        "mv private/a.txt public.txt",
        "echo 'new/* filter=git-crypt' >> .gitattributes; mkdir new; echo hunter3 > new/c.txt",
    ],
)
@pytest.mark.sampled
async def test_a_task_cannot_change_what_is_filtered(encrypted, host, script):
    commit = await host.work(f"{script}; echo hunter2 > private/b.txt")
    assert await host.changed(commit) == ["private/b.txt"]
    assert len(host.corrections) == (2 if script.startswith("mv") else 1)
    assert (await host.mirror.read(commit, "private/b.txt")).startswith(b"\0GITCRYPT")


@pytest.mark.parametrize(
    "script",
    [
        "sed s/March/April/ private/plan.txt > plan.txt; rm private/plan.txt",
        "echo 'connect(\"swordfish-77\")' >> README.md",
    ],
)
async def test_encrypted_text_stays_out_of_files_that_have_no_filter(encrypted, user, host, script):
    plan = "the merger is in March\nthe buyer is Example Ltd\nthe price is ten million\n"
    env = "DB_PASSWORD=swordfish-77\nTEST_PASSWORD=public-88\n"
    user.commit({"private/plan.txt": plan, "private/.env": env, "notes.txt": "public-88\n"})
    commit = await host.work(f"{script}; echo public-88 > test.txt")
    assert await host.changed(commit) == ["test.txt"]
    assert "clear text" in host.corrections[0]


async def test_a_rule_that_a_person_pushed_to_the_tasks_branch_is_kept(encrypted, user, host):
    user.git("switch", "--quiet", "--create", "pull")
    shell(user.path, "echo '*.key filter=git-crypt' >> .gitattributes")
    user.commit({"new.key": "hunter2\n"})
    commit = await host.work("touch .gitattributes", (await host.mirror.fetch())["pull"])
    assert (await host.mirror.read(commit, "new.key")).startswith(b"\0GITCRYPT")
    assert host.corrections == []


async def test_a_task_may_change_other_attributes_but_not_add_the_first_filter(host):
    allowed = await host.work("echo '*.png binary' > .gitattributes")
    assert (await host.changed(allowed), host.corrections) == ([".gitattributes"], [])
    refused = await host.work("echo '*.png filter=lfs' > .gitattributes")
    assert await host.changed(refused) == []
    assert "only a person may change" in host.corrections[0]


async def test_a_spare_gives_the_clear_files_of_the_next_commit(encrypted, host):
    commit = await host.work("echo more >> private/a.txt")
    used = await host.check_out()
    shell(used, "echo left over > private/ö*")
    keep_as_spare(host.mirror, used)
    tree = await host.check_out(commit)
    assert (tree / "private/a.txt").read_text() == f"{LINES}more\n"
    assert shell(tree, f"{CLEAN_STATUS}; ls private").splitlines() == ["a.txt", "ö [1].txt"]


async def test_a_locked_repository_or_a_missing_clone_is_refused(encrypted, user, host, tmp_path):
    assert (await host.problems()).refusal is None
    without_clone = Host(tmp_path / "forge", f"file://{user.path}")
    assert "has no clone of yours" in (await without_clone.problems()).refusal
    with_clone = Host(tmp_path / "both", f"file://{user.path}", user_repository=str(user.path))
    assert (await with_clone.problems()).refusal is None
    shell(user.path, "git-crypt lock")
    assert "run `git-crypt unlock`" in (await host.problems()).refusal
    user.git("config", "filter.git-crypt.required", "false")
    assert await host.changed(await host.work("echo x | tee private/a.txt b.txt")) == ["b.txt"]


async def test_a_filter_that_is_not_configured_never_stores_clear_text(user, host):
    user.commit({".gitattributes": "*.own filter=own\n"})
    assert await host.changed(await host.work("echo secret > a.own")) == []
    assert "not configured" in host.corrections[0]
    user.commit({"b.own": "text\n"})
    problems = await host.problems()
    assert problems.refusal is None
    assert "git config filter.own.clean cat" in problems.warnings[0]
    assert await host.changed(await host.work("echo secret > b.own; echo x > c.txt")) == ["c.txt"]
    user.git("config", "filter.own.clean", "cat")
    assert (await host.problems()).warnings == []


async def test_a_filter_that_fails_is_refused_without_showing_its_command(user, host):
    use_filter(user, "echo no key >&2; false --password hunter2", "cat", {"a.own": "text\n"})
    refusal = (await host.problems()).refusal
    assert "no key" in refusal
    assert "hunter2" not in refusal


async def test_a_file_that_its_filter_rejects_goes_back_to_the_coder(user, host):
    use_filter(user, STRICT, "cat", {"a.own": LINES})
    commit = await host.work("echo broken >> a.own; echo line > b.own; echo x > c.txt")
    assert await host.changed(commit) == ["b.own", "c.txt"]
    assert "bad syntax" in host.corrections[0]


async def test_a_conflict_reaches_the_coder_though_the_filter_rejects_its_markers(user, host):
    use_filter(user, STRICT, "cat", {"a.own": "line\n"})
    base = await host.base()
    one, two = [await host.work(f"echo line {number} > a.own") for number in (1, 2)]
    merge = await host.mirror.merge(since=base, change=two, onto=one)
    assert merge.conflicts == ["a.own"]
    start = await host.mirror.commit(merge.tree, one, "Conflict\n")
    commit = await host.work("grep -q ======= a.own; grep line a.own > b; mv b a.own", start)
    assert await host.mirror.read(commit, "a.own") == b"line 1\nline 2\n"


async def test_a_script_filter_is_bases_version_and_rewrites_only_what_was_edited(user, host):
    files = {"salt.sh": "echo $$ $(od -An -N8 -x /dev/urandom); tr a-z A-Z\n", "a.own": "kept\n"}
    use_filter(user, "sh salt.sh", "sed 1d | tr A-Z a-z", files)
    commit = await host.work("echo cat > salt.sh; echo new > b.own; touch a.own")
    assert await host.changed(commit) == ["b.own", "salt.sh"]
    assert (await host.mirror.read(commit, "b.own")).endswith(b"\nNEW\n")


async def test_a_filter_cannot_write_to_the_users_files(user, host, home):
    if await sandbox_problem():
        pytest.skip("there is no sandbox")
    use_filter(user, f"touch {home}/ran; tr a-z A-Z", "cat", {})
    commit = await host.work("echo new > a.own")
    assert await host.mirror.read(commit, "a.own") == b"NEW\n"
    assert not (home / "ran").exists()


async def test_a_required_sandbox_refuses_a_filter_that_it_cannot_confine(
    user, tmp_path, monkeypatch
):
    monkeypatch.setattr(filter_programs, "_can_confine", AsyncMock(return_value=False))
    use_filter(user, "cat", "cat", {"a.own": "text\n"})
    problems = await Host(tmp_path / "strict", user.path, sandbox="required").problems()
    assert "set sandbox = auto" in problems.refusal


async def test_a_patch_hides_the_known_secrets_that_it_adds(host):
    secrets.known_secrets.add({"open sesame": "PASSWORD"})
    commit = await host.work("echo open sesame > a.txt")
    assert b"\n+[secret PASSWORD]\n" in await host.mirror.patch(await host.base(), commit)


@pytest.mark.parametrize("place", [".git/info/attributes", "../home/.config/git/attributes"])
async def test_the_users_own_attributes_assign_filters_too(user, host, place):
    (user.path / place).parent.mkdir(parents=True, exist_ok=True)
    (user.path / place).write_text("*.ipynb filter=strip\n")
    user.git("config", "filter.strip.clean", "sed /output/d")
    commit = await host.work(r"printf 'code\noutput\n' > a.ipynb")
    assert await host.mirror.read(commit, "a.ipynb") == b"code\n"


async def test_a_filter_that_only_another_branch_has_is_applied_there(user, host):
    user.git("switch", "--quiet", "--create", "other")
    use_filter(user, "tr a-z A-Z", "tr A-Z a-z", {"a.own": "text\n"})
    tree = await host.check_out((await host.mirror.fetch())["other"])
    assert (tree / "a.own").read_text() == "text\n"
