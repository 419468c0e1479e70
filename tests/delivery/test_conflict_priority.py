"""A task that is resolving a conflict lands before others that change its files."""

import pytest

DELIVER = "branch"


@pytest.mark.parametrize(
    ("deliver", "delivered", "branch"),
    [("branch", "done", "wakeful/integration"), ("pr", "approved", "wakeful/task/a")],
)
@pytest.mark.extended
def test_tasks_resolve_conflicts_in_one_file_in_turn(gates, deliver, delivered, branch):
    gates.set(deliver=deliver)
    for key in "abcd":
        gates.passes(key, {"NEWS": f"{key}\n"})
    gates.hold("b", "c", "d")
    gates.passes("other")
    waiting = {"a": delivered, "b": "in_progress", "c": "in_review", "d": "in_review"}
    assert gates.deliver() == waiting | {"other": delivered}

    gates.passes("new", {"NEWS": "a\nnew\n"}, on=branch, after=["a"])
    assert gates.deliver()["new"] == "in_review"
    gates.passes("b", {"NEWS": "a\nb\n"}, on=branch)
    statuses = gates.deliver()
    assert [statuses[key] for key in "bcd"] == [delivered, "in_progress", "in_review"]

    gates.post("tasks/c/cancel")
    assert gates.deliver()["d"] == "in_progress"
