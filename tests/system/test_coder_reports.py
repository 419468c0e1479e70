"""What a coder says about its work, through the whole stack."""

import json
import shlex

from tests.support.audit import audit


def reporting(**fields):
    return f'echo {shlex.quote(json.dumps(fields))} > "$WAKEFUL_RESULT_FILE"'


def test_unfinished_work_is_sent_back_and_later_tasks_get_the_summary(project):
    unfinished = reporting(complete=False, summary="The answer is NOT written yet.")
    finished = reporting(summary="The answer is in one.txt.")
    project.add("one", f'work; if [ "$R" = 1 ]; then {unfinished}; else {finished}; fi')
    project.add("two", f"work; {unfinished}", after=["one"])

    assert project.run(max_gate_corrections=1) == {"one": "done", "two": "blocked"}

    assert "> The answer is NOT written yet." in project.scripts.prompt("one", 2)
    assert "Its coder said:\n  > The answer is in one.txt." in project.scripts.prompt("two", 1)
    assert (project.task("one")["rounds"], project.task("one")["corrections"]) == (2, 1)
    assert "NOT written yet" in project.task("two")["blocked"]["reason"]
    assert len(project.events("pr.opened")) == 1
    audit(project)
