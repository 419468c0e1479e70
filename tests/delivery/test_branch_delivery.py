"""Delivery on the target branch, in process."""

import errno

import pytest

from wakeful.domain.gate_results import Flag
from wakeful.git.mirror import Mirror
from wakeful_gates.delivery import worker

DELIVER = "branch"
TARGET = "wakeful/integration"


def test_each_task_lands_as_one_commit_and_base_stays(gates):
    base = gates.tip("main")
    for key in "abc":
        gates.passes(key)
    assert gates.deliver() == dict.fromkeys("abc", "done")
    assert gates.subjects(TARGET) == ["Do a", "Do b", "Do c"]
    assert (gates.task("c")["commit"], gates.tip("main")) == (gates.tip(TARGET), base)
    assert not gates.get()["busy"]


def test_a_task_that_conflicts_with_landed_work_is_sent_back(gates):
    gates.passes("a", {"same.txt": "a"})
    gates.passes("b", {"same.txt": "b"})
    assert gates.deliver() == {"a": "done", "b": "todo"}
    assert "same.txt" in gates.task("b")["feedback"]


def test_merge_union_on_base_holds_when_tasks_land_and_when_the_target_is_rebuilt(gates):
    gates.push("main", {".gitattributes": "NEWS merge=union\n", "NEWS": ""})
    for key in "ab":
        gates.passes(key, {"NEWS": f"{key}\n"})
    assert gates.deliver() == {"a": "done", "b": "done"}
    gates.push("main", {"NEWS": "mine\n"})
    assert gates.command("sync")["status"] == "done"
    assert gates.subjects(TARGET) == ["Do a", "Do b"]
    assert gates.git("show", f"origin/{TARGET}:NEWS").split() == ["mine", "a", "b"]


def test_only_the_task_that_breaks_a_batch_is_sent_back(gates):
    gates.scripts.write("tests", "[ -e a.txt ] && [ -e c.txt ] && exit 1")
    for key in "abcd":
        gates.passes(key)
    assert gates.deliver() == {"a": "done", "b": "done", "c": "todo", "d": "done"}
    assert gates.files(TARGET) == {"a.txt", "b.txt", "d.txt"}


def test_a_push_that_was_made_and_not_recorded_lands_once(gates, crash_after_push):
    gates.passes("a")
    with pytest.raises(crash_after_push):
        gates.deliver()
    assert (gates.task("a")["stage"], gates.get()["busy"]) == ("landing", True)
    gates.push(TARGET, {"mine.txt": "mine"})
    assert gates.deliver() == {"a": "done"}
    assert gates.subjects(TARGET) == ["Do a", "Edit by hand"]


@pytest.mark.parametrize(("failures", "status"), [(1, "done"), (2, "in_review")])
def test_a_landing_outlasts_a_disk_that_is_briefly_full(gates, monkeypatch, failures, status):
    """Seed 200 of the soak found that the first such error ended the run."""
    gates.passes("a")
    errors, fetch = [OSError(errno.ENOSPC, "No space left on device")] * failures, Mirror.fetch

    async def fetch_unless_full(*arguments, **options):
        if errors:
            raise errors.pop()
        return await fetch(*arguments, **options)

    monkeypatch.setattr(Mirror, "fetch", fetch_unless_full)
    monkeypatch.setattr(worker, "retry_delays", lambda _: (0,))
    assert gates.deliver() == {"a": status}
    reason = None if status == "done" else "[Errno 28] No space left on device"
    assert gates.get()["landing_waits"] == reason


def test_a_refused_push_waits_until_sync_abandons_it(gates, monkeypatch):
    monkeypatch.setattr(worker, "retry_delays", lambda _: ())
    hook = gates.origin / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho Not today.\nexit 1\n")
    hook.chmod(0o755)
    for key in "abc":
        gates.passes(key)
    gates.deliver()
    assert gates.deliver() == dict.fromkeys("abc", "in_review")
    assert "Not today." in gates.get()["landing_waits"]
    assert not gates.stack.wait_on(gates.keeps_run_going())
    for _ in "abc":
        (warning,) = gates.command("sync")["warnings"]
        assert warning.startswith("Blocked, because the remote refused the push")
        gates.deliver()
    assert gates.statuses() == dict.fromkeys("abc", "blocked")
    assert (gates.get()["landing_waits"], gates.events("project.paused")) == (None, [])


@pytest.mark.extended
def test_only_the_task_for_which_the_remote_refuses_a_batch_is_sent_back(gates, monkeypatch):
    monkeypatch.setattr(worker, "retry_delays", lambda _: (0,))
    gates.passes("first")
    for key in "abc":
        gates.passes(key)
    hook = gates.origin / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\nread old new ref\n! git ls-tree --name-only $new | grep -x b.txt\n")
    hook.chmod(0o755)
    assert gates.deliver() == {"first": "done", "a": "done", "b": "todo", "c": "done"}
    assert "refuses this commit" in gates.task("b")["feedback"]


def test_the_target_is_rebuilt_on_a_base_that_moved_without_what_base_has_taken(gates):
    gates.passes("a")
    gates.deliver()
    gates.squash(TARGET)
    gates.push("main", {"mine.txt": "mine"})
    gates.passes("b")
    assert gates.deliver() == {"a": "done", "b": "done"}
    assert gates.subjects(TARGET) == ["Do b"]
    assert gates.files(TARGET) == {"a.txt", "b.txt", "mine.txt"}


def test_a_task_is_reverted_when_a_person_deletes_the_target_unmerged(gates):
    gates.passes("a")
    gates.deliver()
    gates.git("push", "--quiet", "origin", f":{TARGET}")
    (warning,) = gates.command("sync")["warnings"]
    assert warning.startswith("a: ") and "deleted" in warning
    assert gates.statuses() == {"a": "reverted"}


def test_a_revert_drops_the_commit_and_renames_those_after_it(gates):
    gates.passes("a")
    gates.passes("b")
    gates.deliver()
    assert gates.command("tasks/a/revert")["commit"] == gates.tip(TARGET)
    assert gates.statuses() == {"a": "reverted", "b": "done"}
    assert (gates.subjects(TARGET), gates.task("b")["commit"]) == (["Do b"], gates.tip(TARGET))


def test_merge_opens_one_pull_request_for_the_target_and_then_updates_it(gates):
    for key in "ab":
        gates.passes(key)
        gates.deliver()
        answer = gates.command("merge")
    (pull,) = gates.forge.stored.values()
    assert (pull.url, pull.base, pull.title) == (answer["url"], "main", "Wakeful: 2 changes")
    assert gates.forge.statuses[gates.tip(TARGET)]["wakeful/qa"] == "success"


def test_flags_lead_the_pull_request_for_the_target(gates):
    gates.passes("a")
    gates.passes("b", warnings=(Flag("leftovers", "debug.log looks like a log."),))
    gates.deliver()
    gates.command("merge")
    (pull,) = gates.forge.stored.values()
    assert (
        pull.body.split("\n\n")[1] == "```text\nb\n    leftovers: debug.log looks like a log.\n```"
    )


def test_a_rebuild_keeps_message_author_and_date_and_signs_again(gates, ada):
    gates.passes("a", message="feat: add a\n\nChange-Id: I1\nWakeful-Task: a\n")
    gates.deliver()
    before = gates.log(TARGET, "%G? %an %ad%n%B")
    assert before[0].startswith("G Ada Byron")
    assert before[1:] == ["feat: add a", "", "Change-Id: I1", "Wakeful-Task: a"]
    gates.set(author="Night Bot <bot@example.com>")
    gates.push("main", {"mine.txt": "mine"})
    gates.command("sync")
    assert "mine.txt" in gates.files(TARGET)
    assert gates.log(TARGET, "%G? %an %ad%n%B") == before


def test_a_revert_is_the_users_signed_and_signed_off(gates, ada):
    gates.set(sign_off=True)
    gates.passes("a", message="feat: add a\n\nWakeful-Task: a\n")
    gates.deliver()
    gates.squash(TARGET)
    gates.command("tasks/a/revert")
    assert gates.log(TARGET, "%G? %an %s%n%(trailers)") == [
        "G Ada Byron Revert a",
        "Wakeful-Revert: a",
        "Signed-off-by: Ada Byron <ada@example.com>",
    ]


def test_with_a_locked_key_work_lands_unsigned_and_merge_signs_it(gates, ada):
    ada.lock_key()
    gates.passes("a")
    assert (gates.deliver(), gates.log(TARGET, "%G?")) == ({"a": "done"}, ["N"])
    assert "unsigned" in gates.get("report")["warnings"][0]
    assert "unsigned" in gates.command("merge")["warnings"][0]
    ada.unlock_key()
    assert gates.command("merge")["warnings"] == []
    assert (gates.log(TARGET, "%G?"), gates.task("a")["commit"]) == (["G"], gates.tip(TARGET))
    assert "unsigned" not in str(gates.get("report")["warnings"])
