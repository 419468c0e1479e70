"""What a round comes to, given what its coder did with git and said about its work."""

import shlex
from uuid import uuid4

import pytest
from msgspec.structs import replace

from tests.coders.harness import reporting
from tests.support.repository import Repository
from wakeful.coders import choose_coder, new_job
from wakeful.domain.model import CoderReport, Task, TaskSpec
from wakeful.domain.round_results import Asked, Finished, GaveUp, SentBack
from wakeful.domain.transitions.agents import NOT_SUBMITTED
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings
from wakeful_engine.rounds.conclusion import conclude_round
from wakeful_engine.rounds.worktree import Worktree, WorktreeState

OLD = "top\n\n\n\n\nmiddle\n\n\n\n\n"
LIST = f"{OLD}apples\n"
COMMIT = "git add -A; git commit -q --allow-empty -m"


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A repository with a tag, a commit by the user and then one by a task, and its tip."""
    repository = Repository(tmp_path_factory.mktemp("rounds") / "origin")
    repository.commit({"list.txt": OLD, "a.txt": "1\n", "b.txt": "1\n"})
    repository.git("tag", "--annotate", "--message=One", "v1")
    repository.commit({"a.txt": "2\n", "b.txt": "2\n"}, "Count on")
    files = {"list.txt": LIST, "one.txt": "one\n"}
    return repository, repository.commit(files, "Add apples\n\nWakeful-Task: one")


class Rounds:
    """Runs one task's rounds, and reuses the checkout between them as the engine does."""

    def __init__(self, mirror, base, folder):
        self.mirror, self.base = mirror, base
        self.worktree = Worktree(mirror, folder / "task/tree")
        self.task = Task(id=1, key="two", module="main")

    async def run(self, script, title="Add pears", feedback=None, fresh=False, sandbox="off"):
        worktree, previous = self.worktree, self.worktree.read_state()
        if previous and previous.is_reusable and not fresh:
            state = replace(previous, start=self.task.work.commit)
        else:
            start, self.conflicts = await worktree.check_out("two", self.base, self.task.work)
            state = WorktreeState(uuid4(), self.base, start, {})
        worktree.write_state(state)
        settings = Settings(coder_command=f"set -e; {script}", sandbox=sandbox)
        folders = {"tree": worktree.tree, "scratch": worktree.scratch}
        job = new_job(
            TaskSpec(key="two", title=title),
            "",
            Sandbox(settings=settings, role="coder", mirror=self.mirror, **folders),
            variables={},
            settings=settings,
            budget_micros=None,
            log=lambda text: None,
            spent=lambda micros: None,
        )
        task = replace(self.task, feedback=feedback)
        result = await choose_coder(settings).run(job)
        result, saved, self.report = await conclude_round(task, job, worktree, state, result)
        self.task = replace(task, work=saved.snapshot, report=self.report)
        return result

    async def changed(self):
        assert self.task.work.base == self.base
        names = ("diff-tree", "-r", "--name-only", self.base, self.task.work.commit)
        return set((await self.mirror.git(*names)).decode().split())


@pytest.fixture
async def rounds(origin, tmp_path):
    mirror = Mirror(tmp_path / "mirror.git", str(origin[0].path))
    await mirror.fetch()
    return Rounds(mirror, origin[1], tmp_path)


@pytest.mark.parametrize(
    "script",
    [
        "git reset --hard HEAD~1; echo two > two.txt",
        f"git reset --hard HEAD~2; echo two > two.txt; {COMMIT} Two",
        f"git checkout v1; echo two > two.txt; {COMMIT} Two; git tag v2",
        f"git reset --soft HEAD~1; echo two > two.txt; {COMMIT} Two",
        f"echo no > no.txt; {COMMIT} No; git reset --hard HEAD~1; echo two > two.txt",
    ],
)
async def test_moving_head_keeps_earlier_work(rounds, script):
    assert await rounds.run(script) == Finished()
    assert await rounds.changed() == {"two.txt"}

    assert await rounds.run("echo three > three.txt", feedback="Red.") == Finished()
    assert await rounds.changed() == {"two.txt", "three.txt"}


async def test_after_a_soft_reset_the_coder_can_edit_the_last_commits_lines(rounds):
    assert await rounds.run("git reset --soft HEAD~1; echo pears >> list.txt") == Finished()

    assert (
        await rounds.mirror.read(rounds.task.work.commit, "list.txt") == f"{LIST}pears\n".encode()
    )


async def test_work_on_an_old_commit_that_conflicts_is_sent_back_to_be_merged(rounds):
    result = await rounds.run("git reset --hard HEAD~1; echo pears >> list.txt")
    assert "That conflicts in: list.txt" in result.reason

    await rounds.run("test -e one.txt; sed -i '/^[<=>]/d' list.txt")

    assert rounds.conflicts == ["list.txt"]
    assert (
        await rounds.mirror.read(rounds.task.work.commit, "list.txt") == f"{LIST}pears\n".encode()
    )


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("echo two > two.txt; echo 3 > a.txt; git stash -u", "git stash pop 'stash@{0}'"),
        ("echo two > two.txt; echo 3 > a.txt; git stash", "git stash pop 'stash@{0}'"),
        (
            f"git switch -c 'my;work'; echo two > two.txt; echo 3 > a.txt; {COMMIT} Two; "
            "git switch -",
            "git merge 'my;work'",
        ),
    ],
)
async def test_a_coder_is_told_where_it_left_its_work(rounds, script, command):
    reason = (await rounds.run(script, sandbox="auto")).reason
    assert "changes a.txt" in reason and f"`{command}`" in reason

    assert await rounds.run(command) == Finished()
    assert await rounds.changed() == {"a.txt", "two.txt"}


@pytest.mark.parametrize(
    "script",
    [
        "git branch spare",
        "echo 3 > a.txt; git stash; git stash apply",
        f"git switch -c try; touch no.txt; {COMMIT} No; git switch -; touch two.txt",
    ],
)
async def test_a_stash_or_a_branch_that_holds_no_lost_work_is_not_mentioned(rounds, script):
    assert await rounds.run(script) == Finished()


async def test_a_coder_can_reset_its_own_earlier_round(rounds):
    await rounds.run("echo no > no.txt")

    assert await rounds.run("git reset --hard HEAD~1; touch two.txt", fresh=True) == Finished()
    assert await rounds.changed() == {"two.txt"}


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("git checkout HEAD~1 -- .", '("Add apples") in: list.txt.'),
        ("git restore --source=HEAD~1 .", "one.txt"),
        ("git show HEAD~1:list.txt > list.txt; echo pears >> list.txt", "list.txt"),
        ("git checkout v1 -- a.txt b.txt", '("Count on")'),
    ],
)
async def test_restoring_old_files_is_sent_back(rounds, script, named):
    result = await rounds.run(f"{script}; echo two > two.txt")

    assert isinstance(result, SentBack)
    assert named in result.reason


@pytest.mark.parametrize(
    ("script", "title"),
    [
        ("sed -i /apples/d list.txt; rm one.txt", "Drop the apple"),
        ("git revert --no-commit HEAD", "Revert the apples"),
        ("rm one.txt", "Delete one.txt"),
        ("mv one.txt uno.txt; sed -i s/apples/Apples/ list.txt", "Tidy"),
        ("sed -i /apples/d list.txt; printf 'Fruit\\napples\\n' > fruit.txt", "Split the list"),
        ("echo 1 > a.txt; touch test_a.txt", "Fix the count"),
    ],
)
async def test_deliberate_changes_to_earlier_work_are_submitted(rounds, script, title):
    assert await rounds.run(script, title) == Finished()
    assert await rounds.changed()
    assert rounds.report.undone_work is None


@pytest.mark.parametrize("title", ["Replace the plums with pears", "Add undo", "Remove a.txt"])
async def test_a_task_that_removes_something_else_cannot_restore_old_files(rounds, title):
    result = await rounds.run("git checkout HEAD~1 -- .; echo two > two.txt", title)

    assert '("Add apples") in: list.txt.' in result.reason


async def test_a_revert_that_the_task_does_not_ask_for_is_reported(rounds):
    assert await rounds.run("git revert --no-edit HEAD") == Finished()
    assert "list.txt, one.txt" in rounds.report.undone_work

    assert await rounds.run("git revert --no-edit HEAD; touch two.txt") == Finished()
    assert rounds.report.undone_work is None


async def test_a_coder_that_is_asked_can_say_that_it_means_to_revert(rounds):
    script = "rm -f one.txt; " + reporting(summary="I revert one.txt, since nothing reads it.")
    first = await rounds.run(script)

    assert await rounds.run(script, feedback=f"{NOT_SUBMITTED} {first.reason}") == Finished()
    for _ in range(2):
        assert await rounds.run("true", feedback="Red.") == Finished()
        assert "one.txt" in rounds.report.undone_work


@pytest.mark.parametrize(
    ("script", "feedback", "fresh", "message"),
    [
        (f"{COMMIT} 'Fix lint'", "Lint fails.", False, "Add pears\n\nTest pears"),
        (f"{COMMIT} 'Fix lint'", "Lint fails.", True, "Add pears\n\nTest pears"),
        ("true", "The commit-msg hook refuses it.", False, "Add pears\n\nTest pears"),
        (f"{COMMIT} 'feat: pears'", "The commit-msg hook refuses it.", False, "feat: pears"),
        (f"{COMMIT} 'feat: pears'", "The commit-msg hook refuses it.", True, "feat: pears"),
        (f"git reset --soft HEAD~2; {COMMIT} 'Grow pears'", "Red.", False, "Grow pears"),
        (reporting(commit_message="Grow pears"), "Red.", False, "Grow pears"),
    ],
)
@pytest.mark.sampled
async def test_only_a_deliberate_new_message_replaces_the_first(
    rounds, script, feedback, fresh, message
):
    await rounds.run(f"touch two.txt; {COMMIT} 'Add pears'; {COMMIT} 'Test pears'")

    await rounds.run(script, feedback=feedback, fresh=fresh)

    assert rounds.report.commit_message == message


async def test_a_corrections_commit_does_not_name_a_task_that_had_no_message(rounds):
    await rounds.run("touch two.txt")
    await rounds.run(f"{COMMIT} 'Fix lint'", feedback="Lint fails.")

    assert rounds.report.commit_message is None


@pytest.mark.parametrize("sandbox", ["off", "auto"])
async def test_reading_the_message_runs_nothing_that_the_checkout_configures(rounds, sandbox):
    settings = ("core.fsmonitor", "core.pager", "gpg.program", "core.alternateRefsCommand")
    configure = "; ".join(f"git config {name} 'touch ran; :'" for name in settings)

    await rounds.run(f"{COMMIT} 'Add päars'; {configure}", sandbox=sandbox)

    assert rounds.report.commit_message == "Add päars"
    assert not (rounds.worktree.tree / "ran").exists()


async def test_a_damaged_git_directory_loses_no_files(rounds):
    assert await rounds.run(f"touch two.txt; {COMMIT} Two; echo no > .git/HEAD") == Finished()
    assert await rounds.changed() == {"two.txt"}


async def test_a_summary_is_kept_only_for_the_work_that_it_describes(rounds):
    said = reporting(summary="Half done.", question="Which?")
    assert await rounds.run(said) == Asked("Which?")
    await rounds.run("exit 75")
    assert rounds.report.summary == "Half done."
    await rounds.run("touch two.txt; exit 75")
    assert rounds.report.summary is None

    assert isinstance(await rounds.run(reporting(summary="Stuck.") + "; exit 1"), GaveUp)
    assert rounds.report.summary == "Stuck."
    assert await rounds.run("true") == Finished()
    assert rounds.report == CoderReport()


@pytest.mark.parametrize(
    ("written", "kind", "error"),
    [
        (r'\357\273\277{"complete": "false"}\r\n', SentBack, None),
        ('{"complete": null, "summary": 3, "other": 1}', Finished, None),
        ('{"complete": "partly"}', Finished, '`complete` is "partly"'),
        ('{"question": ["Which?"]}', Finished, "Which?"),
        ('{"question": "Which?"', Finished, "truncated"),
    ],
)
async def test_a_result_file_that_may_hide_an_objection_is_an_error(rounds, written, kind, error):
    result = await rounds.run(f'printf {shlex.quote(written)} > "$WAKEFUL_RESULT_FILE"')

    assert isinstance(result, kind)
    assert error in rounds.report.result_file_error if error else rounds.report == CoderReport()


async def test_a_long_summary_keeps_its_start_and_its_end(rounds):
    await rounds.run(reporting(summary=f"\x1b[31mDone: {'x' * 9000} but not the tests."))

    summary = rounds.report.summary
    assert (summary[:5], summary[-10:], len(summary) <= 4000) == ("Done:", "the tests.", True)
