"""What a coder is given for a revision, and what the gates make of its rounds."""

from tests.support.audit import audit

_FIRST = """
case $R in
1) printf 'one\\ntwo\\n' > first.txt ;;
3) printf 'ONE\\ntwo\\n' > first.txt; git commit -qam 'Address the review' ;;
4) result '{"commit_message": "Count in capitals"}' ;;
5) result '{"commit_message": "Count and add"}' ;;
6) printf 'ONE\\ntwo\\n' > first.txt; echo mine > second.txt; echo kept > more.txt ;;
esac"""


def test_a_task_is_revised_in_its_commit_until_later_work_is_in_the_way(project):
    git = project.repository.git
    story = project.post("stories", title="Count", ready=True)["key"]
    project.add("first", _FIRST, description="Count to two.", story=story)
    project.add("second", after=["first"], story=story)
    project.run()

    def revise(note):
        project.ask_gates("tasks/first/revise", note=note)
        assert set(project.settle().values()) == {"done"}
        return git("log", "--reverse", "--format=%s", "main..wakeful/integration").splitlines()

    # Round 2 changes nothing, and round 3 has a commit message that describes only the fix.
    assert revise("Use capitals.") == ["Do first", "Do second"]
    assert git("show", "wakeful/integration~:first.txt") == "ONE\ntwo"
    asked, rejected = (project.scripts.prompt("first", round) for round in (2, 3))
    assert all(text in asked for text in ("Count to two.", "Use capitals.", "+one\n+two"))
    assert "Do second" not in asked, "That task is not in the revision's checkout."
    assert "still as they read it" in rejected and "Use capitals." in rejected

    assert revise("Reword the commit.") == ["Count in capitals", "Do second"]
    assert "Use capitals." in project.scripts.prompt("first", 4)

    project.scripts.write("first-revision", "grep -q '<<<<' second.txt && echo both > second.txt")
    # Round 5 gives only another commit message, which is not what this note asks for.
    assert revise("Add two files with a message.")[2:] == ['Revise "Do first"']
    linked = project.scripts.prompt("first-revision", 1)
    assert all(text in linked for text in ("Count to two.", "Add two files", "+ONE"))
    changed = git("show", "--format=", "--name-only", "wakeful/integration")
    assert changed.split() == ["more.txt", "second.txt"]
    audit(project)


def test_a_merge_says_that_it_took_work_which_is_still_to_be_revised(cli, project):
    project.add("first")
    project.run(base="main")
    project.post("pause")
    project.ask_gates("tasks/first/revise", note="Use capitals.")
    assert "took the old work of first" in cli("merge")
