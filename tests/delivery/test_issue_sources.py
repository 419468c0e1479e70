"""The delivery worker's polls of a tracker, in process."""

import pytest

from tests.sources.fixtures import jira, linear  # noqa: F401

DELIVER = "branch"


@pytest.fixture
def tracker(linear):  # noqa: F811
    return linear


def poll(gates):
    gates.stack.sql("UPDATE task_sources SET due = now() WHERE project = $1", gates.id)
    return gates.deliver()


def messages(gates, kind):
    return [event["data"]["message"] for event in gates.events(kind)]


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
