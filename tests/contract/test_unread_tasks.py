"""What the api allows a task that no person has read."""

import pytest

from tests.contract.test_importing import import_tasks


def unread(project):
    return {task["key"] for task in project.get("tasks") if task["unread"]}


@pytest.mark.parametrize(("field", "value"), [("allow", ["test-removal"]), ("coder", "claude")])
def test_unread_task_cannot_grant_itself_anything_by_any_route(project, field, value):
    task = {"key": "one", "title": "One", field: value}
    backlog = {"source": "PLAN.md", "tasks": [task], "unread": True}
    for route, body in (("tasks", task | {"unread": True}), ("import", {"backlog": backlog})):
        response = project.request("POST", route, json=body)
        assert response.status_code == 400
        assert f'cannot have "{field}", because no person has read it' in response.json()["detail"]
    assert project.statuses() == {}
    assert project.add("two", unread=True, check="true")["unread"]


def test_unread_plan_changes_no_task_that_a_person_wrote(project):
    import_tasks(project, {"title": "One", "description": "Mine", "check": "make"})
    result = import_tasks(project, {"title": "One", "check": "true"}, source="PLAN.md", unread=True)
    assert (result["added"], result["updated"], result["cancelled"]) == (["one-2"], [], [])
    assert (project.task("one")["check"], unread(project)) == ("make", {"one-2"})
    backlog = {"source": "TODO.md", "tasks": [], "unread": True}
    assert "A person has imported TODO.md" in project.refuses("import", backlog=backlog)


def test_plan_counts_as_read_once_a_person_imports_its_file(project):
    import_tasks(project, "One", "Two", "Three", source="PLAN.md", unread=True)
    import_tasks(project, "One", {"title": "Two", "allow": ["test-removal"]}, source="PLAN.md")
    assert unread(project) == {"three"}


def test_cancelled_proposal_does_not_swallow_a_task_that_a_person_writes(project):
    project.add("one", title="One", unread=True)
    project.post("tasks/one/cancel")
    import_tasks(project, "One")
    assert project.statuses() == {"one": "cancelled", "one-2": "todo"}
