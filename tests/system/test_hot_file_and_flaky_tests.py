"""A file that every task changes, or a test command that fails by chance, costs few rounds."""

import pytest

from tests.support.audit import audit

TARGET = "wakeful/integration"


@pytest.mark.extended
def test_twenty_tasks_that_append_to_one_file_land_in_at_most_forty_rounds(project):
    append = '{ grep -v "^[<=>]" README.md; grep -qx $K README.md || echo $K; } > t; mv t README.md'
    project.scripts.write("default", f"work; {append}")
    keys = project.add_many(20)

    project.activate(agents=4, test="none")
    for key in keys:
        project.until(key, "done")
    project.settle()

    assert 20 < len(project.scripts.rounds()) <= 40
    lines = project.repository.git("show", f"{TARGET}:README.md").splitlines()
    assert sorted(lines[1:]) == sorted(keys)
    audit(project)


@pytest.mark.extended
def test_a_command_that_fails_once_on_each_tree_costs_no_start_no_round_and_no_rebuild(project):
    project.scripts.write("tests", 'mkdir "$C/failed-$(ls | cksum)" 2> /dev/null && exit 1')
    assert project.ask_gates("check")["status"] == "done"
    project.add("one")
    assert (project.run(), project.task("one")["rounds"]) == ({"one": "done"}, 1)

    base = project.repository.commit({"news": ""})
    project.run()

    assert project.events("target.behind") == []
    assert project.repository.git("rev-parse", f"{TARGET}~") == base
    assert len(list(project.scripts.folder.glob("failed-*"))) == 4
