"""Revisions of tasks that are delivered as pull requests."""

import pytest

from tests.delivery.test_pull_request_delivery import A, merge
from tests.delivery.test_revising import revise

DELIVER = "pr"


def test_a_revision_updates_the_pull_request_in_one_commit(gates):
    gates.passes("a")
    gates.deliver()
    number = gates.forge.number_of(A)
    assert gates.post("tasks/a/accept")["accepted"]
    assert (revise(gates, "a", "Rename it."), gates.statuses()) == ("a", {"a": "todo"})
    gates.passes("a", {"renamed.txt": "a"})
    assert gates.deliver() == {"a": "approved"}
    assert (gates.subjects(A), gates.files(A)) == (["Do a"], {"renamed.txt"})
    assert list(gates.forge.stored) == [number] and "Rename it." in gates.forge.stored[number].body
    assert not gates.task("a")["accepted"]
    merge(gates, A)
    assert (gates.poll(), gates.task("a")["merged"]) == ({"a": "done"}, True)


@pytest.mark.parametrize("merged", ["before the request", "during the revision"])
def test_a_pull_request_that_is_merged_first_leaves_a_linked_task(gates, merged):
    gates.passes("a")
    gates.deliver()
    if merged == "before the request":
        merge(gates, A)
        assert revise(gates, "a") == "a-revision"
    else:
        revise(gates, "a")
        merge(gates, A)
    assert gates.poll() == {"a": "done", "a-revision": "todo"}
    linked = gates.task("a-revision")
    assert (linked["description"], linked["waiting_on"]) == ("Say more.", [])
