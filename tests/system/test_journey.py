"""A user's evening runs and morning reviews, through the `wakeful` command alone.

Nothing runs between two commands, unless a test uses the `bus` fixture.
"""

import json
import os
import re
import shlex
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.delivery.signing_keys import GitUser
from tests.support.fsync import set_synchronous_commit
from tests.support.user import User, statuses
from tests.support.waiting import until

TARGET = "wakeful/integration"

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def journey_home(tmp_path_factory):
    return tmp_path_factory.mktemp("journey") / "home"


@pytest.fixture
def user(tmp_path, journey_home, request):
    set_synchronous_commit(journey_home, request.node.get_closest_marker("crash") is not None)
    user = User(tmp_path, journey_home)
    yield user
    user.clean_up()
    until(lambda: not user.processes(), explain=lambda: str(user.processes()))


@pytest.fixture
def bus(user):
    with user.keep_bus_running():
        yield


def coded_tasks(user):
    return [key for key, *_ in user.scripts.rounds()]


@pytest.mark.extended
def test_the_demo_shows_a_flag_a_rejection_a_block_and_a_revision(user):
    output = user.run("demo", cwd=user.folder)

    assert "scripted" in output
    assert "run TODO.md" in output
    assert not user.processes()
    assert re.findall(r"  (warned|flagged|rejected|blocked|revise) +(\w+): \w", output) == [
        ("warned", "discount"),
        ("flagged", "discount"),
        ("rejected", "receipt"),
        ("blocked", "tax"),
        ("revise", "receipt"),
    ]
    report = user.run_json("status", "--project", "demo")
    tasks = {task["key"]: task for task in report["tasks"]}
    assert [flag["kind"] for flag in tasks["discount"]["flags"]] == ["untested-lines"]
    assert (tasks["tax"]["status"], tasks["tax-line"]["waiting_on"]) == ("blocked", ["tax"])
    user.repository.path = Path(report["overview"]["repo"])
    assert user.repository.landed() == ["discount", "receipt"]
    assert "To pay" in user.repository.git("show", f"{TARGET}:shop/receipt.py")


@pytest.mark.extended
def test_what_a_locked_key_left_unsigned_is_signed_by_the_merge(user, tmp_path, monkeypatch):
    ada = GitUser(tmp_path, monkeypatch)
    ada.sign_with_ssh()
    ada.lock_key()
    asked = ada.types_the_passphrase()
    user.variables = os.environ | {"WAKEFUL_HOME": str(user.home)}
    user.write("TODO.md", "- [ ] Parse\n")
    user.scripts.write("parse", 'work; git add -A; git commit -m "feat: parse [skip ci]"')

    with user.keep_bus_running():
        assert "Some commits are unsigned" in user.run("run", "TODO.md")
        assert not asked.exists()
        user.run("merge")
        report = user.run_json("report")

    path, tip = user.repository.path, user.repository.tip("main")
    assert ada.log(path, "%G? %an %s", "-1", "main") == ["G Ada Byron feat: parse"]
    (task,) = report["tasks"]
    assert (task["status"], task["commit"], user.repository.tip()) == ("done", tip, tip)
    assert "Some commits are unsigned" not in str(report["warnings"])


def test_a_night_leaves_the_checkout_alone_and_the_morning_merges_it(user):
    repository = user.repository
    user.write("TODO.md", "- [ ] Parse\n- [ ] Cache\n  after: parse\n")
    user.write("README.md", "Half a thought.\n")
    before = (repository.tip("main"), repository.git("status", "--porcelain", "--branch"))

    assert user.run_backlog("TODO.md") == {"parse": "done", "cache": "done"}

    assert not user.processes()
    assert (repository.tip("main"), repository.git("status", "--porcelain", "--branch")) == before
    assert repository.landed() == ["parse", "cache"]
    assert "uncommitted changes" in user.run("merge", status=1)
    repository.commit({}, "Finish the thought")
    assert "Merged 2 commits into main" in user.run("merge")
    assert (repository.path / "cache.txt").exists()
    assert (repository.path / "README.md").read_text() == "Half a thought.\n"
    assert user.run_backlog("TODO.md") == {"parse": "done", "cache": "done"}
    assert coded_tasks(user) == ["parse", "cache"]


@pytest.mark.extended
def test_ticking_rewording_reordering_and_deleting_give_what_was_meant(user, bus):
    user.scripts.write("add-the-tax", "echo No idea; exit 1")
    waiting = "".join(
        f"- [ ] {title}\n  after: Add the tax\n"
        for title in ("Print a recipt", "Mail it", "Fax it", "Archive it")
    )
    user.write("TODO.md", f"- [ ] Sum the basket\n- [ ] Add the tax\n{waiting}")
    first = user.run_backlog("TODO.md", status=1)
    assert list(first.values()) == ["done", "blocked", "todo", "todo", "todo", "todo"]

    user.write(
        "TODO.md",
        "- [ ] Archive it\n  Keep ten years.\n- [x] Add the tax\n- [ ] Sum the basket.\n"
        "- [ ] Print a receipt\n  after: Add the tax\n- [x] Mail it\n- [ ] Thank the buyer\n",
    )
    output = user.run("run", "TODO.md")

    assert output.count("No reviewer is set") == 1
    assert coded_tasks(user)[2:] == ["archive-it", "print-a-receipt", "thank-the-buyer"]
    assert "Keep ten years." in user.scripts.prompt("archive-it", 1)
    (cancelled,) = re.findall(r"Cancelled, because .*: (.*)", output)
    assert sorted(cancelled.split(", ")) == ["add-the-tax", "fax-it", "mail-it", "print-a-recipt"]


@pytest.mark.extended
def test_a_question_is_answered_with_the_reports_command_and_the_saved_work_goes_on(user, bus):
    user.scripts.write(
        "paint",
        """if [ "$R" = 1 ]; then echo primed > wall; result '{"question": "Which colour?"}'
           else grep -o Teal "$WAKEFUL_PROMPT_FILE" >> wall; fi""",
    )
    user.write("TODO.md", "- [ ] Paint\n")
    output = user.run("run", "TODO.md", status=1)
    assert "Which colour?" in output
    (advice,) = re.findall(r"(task unblock paint .*)", output)

    assert advice in user.run("task", "unblock", "paint", status=2)
    user.run(*shlex.split(advice)[:-1], "Teal")

    assert coded_tasks(user) == ["paint"]
    assert user.run_backlog() == {"paint": "done"}
    assert user.repository.git("show", f"{TARGET}:wall") == "primed\nTeal"


@pytest.mark.extended
def test_retry_blocked_unblocks_and_rearms_and_a_plain_run_does_neither(user, bus):
    user.scripts.write("default", "exit 1")
    user.write("TODO.md", "- [ ] One\n- [ ] Two\n")
    report = user.run_json("run", "TODO.md", "--max-consecutive-blocked", "1", status=1)
    assert [agent["state"] for agent in report["agents"]] == ["idle_tripped"]
    (step,) = user.run("report").partition("\nNext\n")[2].splitlines()
    assert step.endswith("run --retry-blocked")
    user.scripts.write("default", "work")

    assert user.run_backlog("TODO.md", status=1) == {"one": "blocked", "two": "todo"}
    assert user.run_backlog("--retry-blocked") == {"one": "done", "two": "done"}


def test_ctrl_c_saves_the_round_and_the_next_run_goes_on_from_it(user):
    user.scripts.write("slow", 'echo "$R" >> rounds.txt; pass slow')
    user.scripts.hold("slow")
    user.write("TODO.md", "- [ ] Slow\n")
    run = user.start("run", "TODO.md", "--json")
    user.until_reached("slow")

    os.killpg(run.pid, signal.SIGINT)

    assert statuses(json.loads(user.finish(run, 130)[0])) == {"slow": "todo"}
    assert not user.processes()
    user.scripts.release()
    assert user.run_backlog() == {"slow": "done"}
    assert user.repository.git("show", f"{TARGET}:rounds.txt") == "1\n2"


@pytest.mark.crash
def test_a_killed_run_leaves_no_process_and_after_a_reboot_the_next_offers_to_continue(user):
    user.variables["WAKEFUL_LEASE_SECONDS"] = "5"
    user.scripts.write("slow", 'echo "$R" >> rounds.txt; pass slow')
    user.scripts.hold("slow")
    user.write("TODO.md", "- [ ] Slow\n")
    run = user.start("run", "TODO.md")
    user.until_reached("slow")

    os.killpg(run.pid, signal.SIGKILL)

    user.finish(run, -signal.SIGKILL)
    until(lambda: not user.processes(), explain=lambda: str(user.processes()))

    # The services outlived that run long enough to save its round. In a reboot they do not.
    user.scripts.hold("slow")
    run = user.start("run")
    user.until_reached("slow")
    for send in (psutil.Process.suspend, psutil.Process.kill):
        for process in user.processes():
            with suppress(psutil.NoSuchProcess):
                send(process)
    user.finish(run, -signal.SIGKILL)
    until(lambda: not user.processes(), explain=lambda: str(user.processes()))
    user.scripts.release()
    question, report = user.answer_in_terminal("y", "run", "--json")
    assert "interrupted 1 task: slow" in question
    assert statuses(json.loads(report)) == {"slow": "done"}
    assert user.repository.git("show", f"{TARGET}:rounds.txt") == "1\n2\n3"


@pytest.mark.extended
def test_a_detached_run_outlives_its_terminal_follows_a_move_and_can_be_stopped(user):
    user.scripts.write("default", 'work; pass "$K"')
    user.scripts.write("stuck", "exit 1")
    user.scripts.hold("one")
    user.scripts.hold("two")
    user.write("TODO.md", "- [ ] One\n- [ ] Two\n- [ ] Stuck\n")
    terminal = user.start("run", "TODO.md", "--detach")
    user.finish(terminal)
    with pytest.raises(ProcessLookupError):
        os.killpg(terminal.pid, signal.SIGHUP)
    user.until_reached("one")

    user.repository.path = user.repository.path.rename(user.folder / "renamed")
    user.scripts.release("one")
    user.until_reached("two")

    assert "has a detached run already" in user.run("run", "--detach", status=2)
    assert statuses(user.run_json("stop")) == {"one": "done", "two": "todo", "stuck": "todo"}
    assert not user.processes()
    user.run("run", "--detach")
    attached = user.start("attach")
    user.scripts.release()
    for shown in (user.finish(attached, 1)[0], user.run("attach", status=1)):
        assert re.search(r"done +two: .*blocked +stuck: .*The run ended at", shown, re.DOTALL)
    assert user.repository.landed() == ["one", "two"]


@pytest.mark.extended
def test_two_runs_at_once_do_each_task_once_and_leave_other_projects_alone(user, tmp_path):
    other = User(tmp_path / "other", user.home)
    other.scripts.write("default", "result '{\"retry_after_seconds\": 1}'; pass first; exit 75")
    other.scripts.hold("first")
    other.write("TODO.md", "- [ ] Elsewhere\n")
    left = other.start("run", "TODO.md")
    other.until_reached("first")
    left.terminate()
    other.finish(left, 143)
    keys = [f"task-{number}" for number in range(6)]
    user.write("TODO.md", "".join(f"- [ ] {key}\n" for key in keys))

    runs = [user.start("run", "TODO.md", "--agents", "2", "--json") for _ in range(2)]

    for run in runs:
        assert statuses(json.loads(user.finish(run)[0])) == dict.fromkeys(keys, "done")
    assert sorted(coded_tasks(user)) == sorted(user.repository.landed()) == keys
    assert coded_tasks(other) == ["elsewhere"]


@pytest.mark.extended
def test_an_approval_given_while_the_stack_is_down_lands(user):
    user.write("TODO.md", "- [ ] One\n- [ ] Two\n")
    assert user.run_backlog("TODO.md", "--autonomy", "manual") == {
        "one": "approved",
        "two": "approved",
    }
    assert user.repository.landed() == []
    one, _ = user.run_json("approval", "list")

    user.run("approval", "approve", str(one["id"]))

    assert user.repository.files() == {"one.txt"}
    assert user.run_backlog() == {"one": "done", "two": "approved"}


@pytest.mark.extended
def test_a_review_left_over_waits_for_the_next_run_and_its_settings(user, bus):
    user.scripts.write("one", "work; touch $C/held/review")
    user.scripts.write("tests", "[ -e one.txt ] && pass review")
    user.write("TODO.md", "- [ ] One\n")
    run = user.start("run", "TODO.md")
    user.until_reached("review")
    run.terminate()
    user.finish(run, 143)
    user.scripts.release()
    (user.scripts.folder / "reached" / "review").unlink()

    user.run("run", "--test", "sleep 1; false", status=2)
    assert "under way" in user.run("run", "--coder", "noop", status=2)
    user.run("sync")

    assert not user.scripts.reached("review")
    assert user.run_backlog("--autonomy", "manual") == {"one": "approved"}
