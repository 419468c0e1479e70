"""The delivery worker's polls of a forge's or a tracker's issues, in process."""

import pytest

from tests.sources.fixtures import jira, linear  # noqa: F401
from wakeful.forges import Issue

DELIVER = "branch"


@pytest.fixture
def tracker(linear):  # noqa: F811
    return linear


def poll(gates):
    gates.stack.sql("UPDATE task_sources SET due = now() WHERE project = $1", gates.id)
    return gates.deliver()


def messages(gates, kind):
    return [event["data"]["message"] for event in gates.events(kind)]


def label(gates, number, body=""):
    issue = Issue(number=number, title=f"Part {number}", body=body, author="owner", open=True)
    gates.forge.open_issues[number] = issue


def test_issues_that_are_read_once_stay_as_read_and_are_left_for_the_forge_to_close(gates):
    label(gates, 1, "As it was read.")
    gates.activate(issues="wakeful", follow_issues=False)
    assert gates.deliver() == {"issue-1": "todo"}

    label(gates, 1, "Edited in the night.")
    label(gates, 2)
    gates.set(agents=2)
    assert poll(gates) == {"issue-1": "todo"}
    assert gates.task("issue-1")["description"] == "As it was read."

    gates.passes("issue-1")
    gates.deliver()
    gates.squash("wakeful/integration")
    gates.command("sync")
    assert (gates.statuses(), list(gates.forge.open_issues)) == ({"issue-1": "done"}, [1, 2])


def test_neither_a_bot_nor_a_comment_on_a_closed_issue_answers_a_question(gates):
    for number in (1, 2, 3):
        label(gates, number)
    gates.activate(issues="wakeful", follow_issues=False)
    gates.deliver()
    gates.stack.sql(
        """UPDATE tasks SET status = 'blocked', block_origin = 'model', block_reason = 'Why?',
               question = true, changed_at = now() WHERE project = $1""",
        gates.id,
    )
    gates.deliver()
    gates.forge.replies = {
        1: [("owner", "Because.")],
        2: [("stale[bot]", "This is stale."), ("project_7_bot_4ffca233", "Add a milestone.")],
        3: [("owner", "We no longer want this.")],
    }
    del gates.forge.open_issues[3]
    assert poll(gates) == {"issue-1": "todo", "issue-2": "blocked", "issue-3": "blocked"}


def test_issues_come_and_go_and_are_done_only_once_base_has_their_work(gates, tracker):
    first, second = tracker.create("First"), tracker.create("Second", "priority: soonish")
    gates.activate(linear="wakeful")
    assert gates.deliver() == {first: "todo", second: "todo"}
    requests = len(tracker.server.requests)
    gates.deliver()
    assert len(tracker.server.requests) == requests

    third = tracker.create("Third")
    assert poll(gates)[third] == "todo"
    assert len(messages(gates, "source.warning")) == 1
    tracker.close(third)
    assert poll(gates)[third] == "cancelled"
    assert third in messages(gates, "source.imported")[-1]

    gates.passes(first)
    gates.deliver()
    assert (poll(gates)[first], tracker.issues[first].status) == ("done", "In Review")
    gates.squash("wakeful/integration")
    gates.command("sync")
    assert tracker.issues[first].history == ["In Progress", "In Review", "Done"]

    # The next run names no label, so it takes no new issue.
    gates.request("POST", "activate", params={"afresh": "true"}, json={})
    assert tracker.create("Fourth") not in poll(gates)


def test_a_tracker_that_fails_holds_up_no_work_and_catches_up_later(gates, tracker, monkeypatch):
    monkeypatch.setenv("WAKEFUL_FORGE_POLL_SECONDS", "300")
    key = tracker.create("One")
    gates.activate(linear="wakeful")
    gates.deliver()

    tracker.limit_rate(120)
    gates.passes(key)
    requests = len(tracker.server.requests)
    assert gates.deliver() == gates.deliver() == {key: "done"}
    assert len(tracker.server.requests) == requests + 1
    assert gates.stack.wait_on(gates.keeps_run_going())

    tracker.fault = None
    tracker.revoke()
    poll(gates), poll(gates)
    limited, refused = messages(gates, "source.warning")
    assert "rate limit" in limited and "WAKEFUL_LINEAR_TOKEN" in refused
    assert refused in gates.get("report")["warnings"]
    assert gates.get()["status"] == "active"
    assert not gates.stack.wait_on(gates.keeps_run_going())

    tracker.valid_token = tracker.token
    poll(gates)
    assert tracker.issues[key].status == "In Review"
    assert refused not in gates.get("report")["warnings"]
    assert len(gates.events("source.back")) == 1
