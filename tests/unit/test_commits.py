"""The message, the identity and the signature of a commit that reaches the user."""

import asyncio

import pytest

from tests.delivery.signing_keys import USER, GitUser
from tests.support.repository import Repository
from wakeful.domain.model import TaskSpec
from wakeful.git import committer as committer_module
from wakeful.git import history
from wakeful.git.committer import CommitConfig, Committer
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings
from wakeful_cli.client.signing import sign_target
from wakeful_gates.checks.commit_message import add_trailers, clean, described_message

BOT = "Night Bot <bot@example.com>"


@pytest.mark.parametrize(
    ("given", "cleaned"),
    [
        ("\ufeffAdd a\r\nBecause.\r\n\r\n\r\nMore. \x1b[31m", "Add a\n\nBecause.\n\nMore."),
        ("Add a\n\nWakeful-Task: t2\n * wakeful-revert: t3", "Add a"),
        ("Add a\n\nCo-Authored-By: Claude <c@example.com>\nSigned-off-by: Linus", "Add a"),
        ("Add a\n\n🤖 Generated with [Tool](https://example.com)\nCc: B <b@example.com>", "Add a"),
        ("Add a\n\nChange-Id: I123\nskip-checks: true\n---", "Add a"),
        ("[skip ci] Add a [CI SKIP]\n\n[no ci]\n[skip actions]\n***NO_CI***", "Add a"),
        ("Explain what [ci-skip] does", 'Explain what "ci-skip" does'),
        ("Add a [skip [skip ci]ci]", 'Add a [skip "skip ci"ci]'),
        ("Add a\n\n[skip ci]Wakeful-Task: t2", "Add a"),
        (
            "Add a\n\nFixes #12\nCloses: o/r#3\nResolves SHOP-4",
            "Add a\n\nRefs #12\nRefs: o/r#3\nRefs SHOP-4",
        ),
        ("Fix #12, which closes GH-3", "Address #12, which addresses GH-3"),
        ("Add a\n\nThis change\nfixes #12 too.", "Add a\n\nThis change\naddresses #12 too."),
        ("fix: #12 crash", "fix: address #12 crash"),
        (
            "Add a\n\nIt fixed\nhttps://x.example/o/r/-/issues/4",
            "Add a\n\nIt addressed\nhttps://x.example/o/r/-/issues/4",
        ),
        ("Add a, implementing issue #4", "Add a, addressing issue #4"),
        ("Signed-off-by: A <a@example.com>", ""),
    ],
)
def test_a_message_speaks_for_nobody_and_gives_a_forge_no_order(given, cleaned):
    assert clean(given) == cleaned


@pytest.mark.parametrize(
    "message",
    [
        "Fix UTF-8 in the prefix #2 (#12)",
        "group-by: accept <a@example.com>",
        "feat!: add a\n\n# Why\n\n    code\n\nBREAKING CHANGE: b is gone\nRefs: #4",
    ],
)
def test_an_ordinary_message_is_left_alone(message):
    assert clean(message) == message


def test_a_title_and_description_are_cleaned_too():
    spec = TaskSpec(key="t1", title="Add a [skip ci]", description="Closes #4")
    assert described_message(spec) == "Add a\n\nRefs #4"
    assert described_message(TaskSpec(key="t1", title="Wakeful-Task: t2")) == "Do task t1"


def test_trailers_join_the_last_paragraph_only_if_it_has_trailers():
    assert add_trailers("fix: a", "K: 1") == "fix: a\n\nK: 1\n"
    assert add_trailers("a\n\nNote: b\nand c", "K: 1") == "a\n\nNote: b\nand c\n\nK: 1\n"
    assert add_trailers("a\n\nRefs: #4\nK: 1\n", "K: 1", "L: 2") == "a\n\nRefs: #4\nK: 1\nL: 2\n"


@pytest.fixture
def ada(tmp_path, monkeypatch):
    return GitUser(tmp_path, monkeypatch)


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "work/shop")


@pytest.fixture
def commit(ada, repository, tmp_path):
    """Commit with these settings. Return the author, committer, signature and any problem."""
    mirror = Mirror(tmp_path / "mirror.git", str(repository.path))

    async def make(settings):
        base = (await mirror.fetch())["main"]
        committer = Committer(mirror, await CommitConfig.read(mirror.user_repository, settings))
        made = await committer.commit(await mirror.tree(base), base, "Add a\n")
        return *ada.log(mirror.path, "%an <%ae>%n%cn <%ce>%n%G?", "-1", made), committer.problem

    return lambda **settings: asyncio.run(make(Settings(**settings)))


def test_the_identity_is_the_one_that_git_has_in_the_users_repository(ada, commit, tmp_path):
    assert commit() == (USER, USER, "N", None)
    (ada.folder / "work").write_text("[user]\nemail = ada@work.example\n")
    ada.configure(f'[includeIf "gitdir:{tmp_path}/work/"]\npath = work')
    assert commit()[0] == "Ada Byron <ada@work.example>"
    assert commit(author=BOT)[:2] == (BOT, BOT)
    (ada.folder / "config").write_text("")
    assert commit()[0] == "Wakeful <wakeful@localhost>"


def test_commits_are_signed_as_git_or_the_setting_says(ada, commit, repository):
    ada.sign_with_ssh()
    assert commit() == (USER, USER, "G", None)
    assert commit(author=BOT) == (BOT, USER, "G", None)
    assert commit(sign=False)[2] == "N"
    repository.git("config", "commit.gpgsign", "off")
    assert (commit()[2], commit(sign=True)[2]) == ("N", "G")


def test_a_locked_gpg_key_asks_nothing_and_signs_once_its_agent_has_it(ada, commit):
    with ada.gpg_key() as asked:
        *_, signature, problem = commit()
        assert (signature, asked.exists()) == ("N", False)
        assert "gpg failed to sign" in problem
        ada.gpg("--armor", "--sign")
        assert commit()[2:] == ("G", None)


def test_a_locked_ssh_key_asks_nothing(ada, commit):
    ada.sign_with_ssh()
    ada.lock_key()
    asked = ada.types_the_passphrase()
    *_, signature, problem = commit()
    assert (signature, asked.exists()) == ("N", False)
    assert "passphrase" in problem


def test_a_signing_program_that_hangs_is_given_up_and_not_started_again(ada, commit, monkeypatch):
    program = ada.folder / "signer"
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)
    ada.configure(f"[gpg]\nprogram = {program}")
    monkeypatch.setattr(committer_module, "SIGNING_SECONDS", 0.1)
    assert "did not answer" in commit(sign=True)[3]
    monkeypatch.setattr(committer_module, "SIGNING_SECONDS", 60)
    program.write_text("#!/bin/sh\nexit 1\n")
    assert "did not answer" in commit(sign=True)[3]


def test_late_signing_keeps_content_authors_dates_and_merges(ada, repository):
    git, target = repository.git, "wakeful/integration"
    git("switch", "--quiet", "--create", target)
    mine = repository.commit({"mine": "1"})
    repository.commit({"a": "1"}, "Add ä\n\nWakeful-Task: a")
    git("switch", "--quiet", "main")
    repository.commit({"b": "1"})
    git("switch", "--quiet", target)
    git("merge", "--quiet", "--no-edit", "main")
    git("switch", "--quiet", "main")
    facts = ("%T %an %ad %B", "--first-parent", f"main..{target}")
    before = ada.log(repository.path, *facts)

    ada.sign_with_ssh()
    ada.lock_key()
    ada.types_the_passphrase()
    assert sign_target(repository.path, Settings(), "main", repository.tip())
    assert ada.log(repository.path, *facts) == before
    assert ada.log(repository.path, "%G?", *facts[1:]) == ["N", "G", "G"]
    assert git("rev-parse", f"{target}~2", f"{target}^2").split() == [mine, repository.tip("main")]
    assert not sign_target(repository.path, Settings(), "main", repository.tip())


def test_recent_subjects_are_those_that_people_wrote(repository, tmp_path):
    repository.commit({"a": "1"}, "feat: add a")
    tip = repository.commit({"b": "1"}, "Do b\n\nWakeful-Task: b")
    mirror = Mirror(tmp_path / "mirror.git", str(repository.path))
    asyncio.run(mirror.ensure())
    assert asyncio.run(history.recent_subjects(mirror, tip)) == ["feat: add a", "Begin"]
