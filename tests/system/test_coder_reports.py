"""What a coder says about its work, through the whole stack."""

from tests.coders.harness import reporting
from tests.support.audit import audit


def test_unfinished_work_is_sent_back_and_later_tasks_get_the_summary(project, cli):
    unfinished = reporting(complete=False, summary="The answer is NOT written yet.")
    finished = reporting(summary=f"The answer is in one.txt. {'So it is. ' * 150}It is untried.")
    project.add("one", f'work; if [ "$R" = 1 ]; then {unfinished}; else {finished}; fi')
    project.add("two", f"work; {unfinished}", after=["one"])
    project.add("reset", "git reset --hard HEAD~1; work", after=["one"])

    assert project.run(max_gate_corrections=1) == {"one": "done", "two": "blocked", "reset": "done"}

    assert "> The answer is NOT written yet." in project.scripts.prompt("one", 2)
    assert "Its coder said:\n  > The answer is in one.txt." in project.scripts.prompt("two", 1)
    assert "It is untried." in project.scripts.prompt("two", 1)
    assert "It is untried." in cli("report")
    assert (project.task("one")["rounds"], project.task("one")["corrections"]) == (2, 1)
    assert "NOT written yet" in project.task("two")["blocked"]["reason"]
    assert len(project.events("pr.opened")) == 2
    assert project.repository.files() == {"one.txt", "reset.txt"}
    audit(project)
