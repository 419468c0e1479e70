"""Where a revision of a landed task ends up: in the task's commit, or in a linked task."""

import pytest

from tests.delivery.test_following import TARGET, land, show
from wakeful.db.leased import LeasedDatabase
from wakeful.domain.gate_results import Finding

DELIVER = "branch"


def revise(gates, key, note="Say more.", **body):
    answer = gates.command(f"tasks/{key}/revise", note=note, **body)
    assert answer["status"] == "done", answer
    return answer["task"]


def allowed_to_remove(gates):
    query = "SELECT key FROM tasks WHERE project = $1 AND removal_allowed IS NOT NULL"
    return [key for (key,) in gates.stack.sql(query, gates.id)]


def test_a_revision_is_folded_into_its_commit_and_must_be_accepted_anew(gates):
    land(gates, "a", "b")
    read = gates.post("tasks/a/accept")["saved_commit"]
    gates.post("tasks/b/accept")
    assert [revise(gates, "a"), revise(gates, "a", " And\r\nmore.\0")] == ["a", "a"]
    task = gates.task("a")
    assert (task["status"], task["revision_notes"]) == ("todo", ["Say more.", "And\nmore."])
    assert (show(gates, "a.txt"), task["size"]) == ("a", {"files": 1, "added": 1, "removed": 0})

    gates.passes("a", {"a.txt": "more"})
    gates.push("main", {"news": "x"})
    assert gates.deliver() == {"a": "done", "b": "done"}
    assert (gates.subjects(TARGET), show(gates, "a.txt")) == (["Do a", "Do b"], "more")
    assert [(t["accepted"], t["merged"], t["revision_notes"]) for t in gates.get("tasks")] == [
        (False, False, []),
        (True, False, []),
    ]
    assert "has changed since you read it" in gates.refuses("tasks/a/accept", commit=read)
    assert not gates.post("tasks/b/accept", accepted=False)["accepted"]


@pytest.mark.extended
def test_only_the_revision_that_later_work_fails_on_becomes_a_linked_task(gates):
    gates.scripts.write("tests", "[ -e c.txt ] && grep -q renamed a.txt && exit 1")
    land(gates, "a", "b", "c")
    old = gates.task("a")["commit"]
    for key in "ab":
        revise(gates, key, f"Rename {key}.")
    gates.passes("a", {"a.txt": "renamed"})
    gates.passes("b", {"b.txt": "renamed"})
    assert gates.deliver() == {"a": "done", "a-revision": "todo", "b": "done", "c": "done"}
    assert [show(gates, "a.txt"), show(gates, "b.txt")] == ["a", "renamed"]
    assert (gates.task("a")["commit"], gates.get()["cannot_follow"]) == (old, None)
    linked = gates.task("a-revision")
    assert (linked["revises"], linked["after"], linked["description"]) == ("a", ["a"], "Rename a.")
    assert linked["saved_commit"] and "fails its tests" in linked["feedback"]


@pytest.mark.parametrize("has_result", [False, True])
def test_a_merge_during_a_revision_moves_it_to_a_linked_task(gates, has_result):
    land(gates, "a")
    revise(gates, "a")
    if has_result:
        gates.passes("a", {"a.txt": "more"})
    gates.squash(TARGET)
    if not has_result:
        gates.command("sync")
    assert gates.deliver() == {"a": "done", "a-revision": "todo"}
    assert (gates.task("a")["merged"], gates.task("a")["revision_notes"]) == (True, [])
    assert bool(gates.task("a-revision")["saved_commit"]) == has_result


def test_a_merged_task_gets_one_linked_task_for_each_request_despite_a_crash(gates, monkeypatch):
    class Crash(BaseException): ...

    async def write_and_die(database, action, **options):
        result = await write(database, action, **options)
        if options.get("failpoint") == "answer":
            await write(database, action, **options)  # As after a lost connection.
            raise Crash
        return result

    write = LeasedDatabase.write
    land(gates, "a")
    gates.squash(TARGET)
    id = gates.post("tasks/a/revise", note="Say more.", allow=["test-removal"])["id"]
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(LeasedDatabase, "write", write_and_die)
        gates.deliver()
    assert gates.deliver() == {"a": "done", "a-revision": "todo"}
    assert gates.get(f"requests/{id}")["task"] == "a-revision"
    assert revise(gates, "a") == "a-revision-2"
    assert allowed_to_remove(gates) == ["a-revision"]


def test_a_cancelled_revision_leaves_the_task_as_it_was(gates):
    land(gates, "a")
    before = gates.post("tasks/a/accept")
    revise(gates, "a", allow=["test-removal"])
    gates.passes("a", {"a.txt": "more"}, holds=(Finding("A test is lost."),))
    after = gates.post("tasks/a/cancel")
    for later in ("verdicts", "rounds"):
        del before[later], after[later]
    assert (after, allowed_to_remove(gates)) == (before, [])


def test_a_linked_task_gains_nothing_from_a_note_that_no_person_has_read(gates):
    gates.passes("a", coder="claude", check="true")
    gates.deliver()
    gates.stack.sql("UPDATE tasks SET removal_allowed = 'task' WHERE project = $1", gates.id)
    gates.squash(TARGET)
    body = {"note": "Say more.", "unread": True, "allow": ["test-removal"]}
    assert gates.request("POST", "tasks/a/revise", json=body).status_code == 400
    linked = [gates.task(revise(gates, "a", unread=unread)) for unread in (True, False)]
    assert [(task["unread"], task["coder"]) for task in linked] == [(True, None), (False, "claude")]
    assert allowed_to_remove(gates) == ["a"]


def test_reverting_a_merged_task_undoes_what_landed_and_not_its_revision(gates):
    gates.passes("a", {"a.txt": "a", "extra.txt": "x"})
    gates.deliver()
    revise(gates, "a")
    gates.passes("a", {"a.txt": "a"}, holds=(Finding("A test is lost."),))
    gates.squash(TARGET)
    assert gates.command("tasks/a/revert")["status"] == "done"
    assert not {"a.txt", "extra.txt"} & set(gates.files(TARGET))


def test_revising_a_held_commit_withdraws_its_approval(gates):
    gates.passes("a", holds=(Finding("A test is lost."),))
    assert "waiting for approval" in gates.refuses("tasks/a/accept")
    assert revise(gates, "a") == "a"
    assert [approval["status"] for approval in gates.get("approvals")] == ["withdrawn"]
    gates.passes("a", {"a.txt": "more"})
    assert (gates.deliver(), gates.task("a")["revision_notes"]) == ({"a": "done"}, [])


def test_a_blank_note_and_a_task_without_finished_work_are_refused(gates):
    gates.add("a")
    assert "Only work that has passed" in gates.refuses("tasks/a/revise", note="Say more.")
    land(gates, "a")
    for note in (" \n\0", "x" * 70_000):
        assert gates.request("POST", "tasks/a/revise", json={"note": note}).status_code == 400
    assert gates.deliver() == {"a": "done"}
