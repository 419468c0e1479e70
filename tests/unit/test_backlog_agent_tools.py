"""The files of Backlog.md, Beads and Ralph, and the subtasks of Taskmaster."""

import json

import pytest

from tests.unit.test_backlog import BacklogFile, refused


def write_task(folder, number, title, fields="status: To Do", body=""):
    folder.mkdir(parents=True, exist_ok=True)
    text = f"---\nid: TASK-{number}\ntitle: {title}\n{fields}\n---\n\n{body}"
    (folder / f"task-{number} - x.md").write_text(text)


@pytest.mark.parametrize("named", ["backlog", "backlog/tasks"])
def test_backlog_md_keeps_order_dependencies_criteria_and_state(tmp_path, named):
    tasks = tmp_path / "backlog/tasks"
    body = "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 Is quick\n<!-- AC:END -->\n"
    write_task(tasks, 10, "Parse: once", "assignee: @ada\npriority: high\nmilestone: m-0", body)
    write_task(tasks, 2, "Cache", "dependencies:\n  - task-010\n  - 3\n  - TASK-4")
    write_task(tasks, 3, "Old", "status: Done")
    write_task(tasks, 11, "'It''s first'", "status: Ideas\nordinal: 500")
    write_task(tasks, 12, "Wait", "status: Blocked")
    write_task(tmp_path / "backlog/completed", 4, "Older")
    write_task(tmp_path / "backlog/archive/tasks", 5, "Dropped")
    (tmp_path / "backlog/config.yml").write_text('default_status: "Ideas"\n')
    (tmp_path / "backlog/milestones").mkdir()
    (tmp_path / "backlog/milestones/m-0.md").write_text("---\nid: m-0\ntitle: Beta\n---\n")
    file = BacklogFile(tmp_path / named)
    assert file.titles == ["It's first", "Cache", "Parse: once", "Wait"]
    assert (file.after["TASK-2"], file.drafts) == (["TASK-10"], ["TASK-12"])
    assert (file.backlog.ticked, file.backlog.source) == (["TASK-3", "TASK-4"], "tasks")
    task = file.tasks["TASK-10"]
    assert (task.priority, task.story) == ("high", "beta")
    assert task.description == "## Acceptance Criteria\n- [ ] #1 Is quick"


def test_backlog_md_parent_comes_after_its_subtasks_unless_they_need_it(tmp_path):
    write_task(tmp_path, 1, "Base")
    write_task(tmp_path, 2, "Parent", "dependencies: [TASK-1]", "Wire it up.")
    write_task(tmp_path, "2.1", "Part", "parent_task_id: TASK-2")
    write_task(tmp_path, "2.10", "Polish", "parent_task_id: TASK-2\ndependencies: [TASK-2]")
    write_task(tmp_path, 3, "Only a name", "dependencies: [2.10]", "## Description\n")
    write_task(tmp_path, "3.1", "Real work", "parent_task_id: TASK-3")
    (tmp_path / "stray.md").write_text("# Notes\n")
    file = BacklogFile(tmp_path)
    assert file.after == {
        "TASK-1": [],
        "TASK-2": ["TASK-1", "TASK-2.1"],
        "TASK-2.1": ["TASK-1"],
        "TASK-2.10": ["TASK-1", "TASK-2"],
        "TASK-3.1": ["TASK-2.10"],
    }
    assert file.stories[file.tasks["TASK-2.1"].story].description == "Wire it up."
    assert ['"stray.md"' in warning for warning in file.warnings] == [True]


def bead(name, links=(), **fields):
    dependencies = [{"issue_id": name, "depends_on_id": to, "type": kind} for kind, to in links]
    return json.dumps({"id": name, "title": name.upper(), "dependencies": dependencies, **fields})


def read_beads(tmp_path, *lines):
    BacklogFile(tmp_path / ".beads/issues.jsonl", "\n".join(lines))
    return BacklogFile(tmp_path / ".beads")


def test_beads_keeps_blockers_parents_criteria_and_state(tmp_path):
    file = read_beads(
        tmp_path,
        bead("last", [("blocks", "epic"), ("related", "base")], created_at="2026-01-03T00:00:00Z"),
        bead("base", priority=0, description="Text", acceptance_criteria="Is quick"),
        bead("epic", [("blocks", "base"), ("blocks", "a")], issue_type="epic", description="Why"),
        bead("a", [("parent-child", "epic"), ("blocks", "old")]),
        bead("b", [("parent-child", "epic"), ("blocks", "epic")]),
        bead("old", status="closed", updated_at="2026-01-02T00:00:00.123456789+01:00"),
        bead("old", status="open", updated_at="2026-01-01T00:00:00Z"),
        '{"_type": "memory", "key": "k", "value": "v"}',
    )
    assert file.keys == ["base", "a", "b", "last"]
    assert file.after == {"base": [], "a": ["base"], "b": ["base"], "last": ["a", "b", "base"]}
    base = file.tasks["base"]
    assert (base.priority, base.description) == (
        "critical",
        "Text\n\nAcceptance criteria:\nIs quick",
    )
    assert (file.stories["epic"].description, file.backlog.ticked) == ("Why", ["old"])
    assert file.warnings == []


def test_beads_that_are_not_ready_work_start_no_coder(tmp_path):
    file = read_beads(
        tmp_path,
        bead("later", defer_until="2999-01-01T00:00:00Z"),
        bead("shelved", status="deferred", issue_type="epic"),
        bead("child", [("parent-child", "shelved")]),
        bead("gate", issue_type="gate"),
        bead("gated", [("blocks", "gate")]),
        bead("deleted", status="tombstone"),
        bead("named", title="EPIC-01: Accounts", issue_type="feature"),
    )
    assert file.keys == file.drafts == ["later", "child"]


def test_beads_whose_parents_form_a_loop_are_still_read(tmp_path):
    pairs = (("a", "b"), ("b", "a"))
    file = read_beads(tmp_path, *(bead(x, [("parent-child", y)], notes="n") for x, y in pairs))
    assert sorted(map(len, file.after.values())) == [0, 1]


def test_broken_bead_is_refused_with_its_line(tmp_path):
    with refused("issues.jsonl:2: this is not an issue of Beads"):
        read_beads(tmp_path, bead("a"), '{"id": "b"')


@pytest.mark.parametrize("name", ["userStories", "tasks"])
def test_ralph_stories_run_one_at_a_time_by_priority(tmp_path, name):
    stories = [
        {"id": "US-1", "title": "Last", "priority": 10, "passes": False, "notes": ""},
        {"id": "US-2", "title": "Old", "priority": 1, "passes": True},
        {"id": "US-3", "title": "Next", "priority": 2, "passes": False, "dependsOn": ["US-4"]},
        {"id": "US-4", "title": "Base", "priority": 3, "passes": False, "description": "Why"},
    ]
    stories[3]["acceptanceCriteria"] = ["Is quick", "Has tests"]
    text = json.dumps({"project": "Shop", "description": "Sells", "branchName": "b", name: stories})
    file = BacklogFile(tmp_path / "prd.json", text)
    assert file.after == {"US-3": ["US-4"], "US-4": [], "US-1": ["US-3"]}
    assert file.tasks["US-4"].description == "Why\n\nAcceptance criteria:\n- Is quick\n- Has tests"
    assert (file.stories["shop"].description, file.backlog.ticked) == ("Sells", ["US-2"])


def taskmaster(tmp_path, *needs):
    tasks = [
        {"id": n, "title": f"T{n}", "subtasks": [{"id": 1, "title": "S", "dependencies": need}]}
        for n, need in enumerate(needs, 1)
    ]
    return BacklogFile(tmp_path / "tasks.json", json.dumps({"tasks": tasks}))


def test_taskmaster_task_waits_for_what_its_subtasks_need(tmp_path):
    file = taskmaster(tmp_path, ["2.1"], [1, "2.1"], [2.1])
    assert (file.after, file.warnings) == ({"1": ["2"], "2": [], "3": ["2"]}, [])


def test_taskmaster_id_with_a_point_is_still_found(tmp_path):
    tasks = [{"id": 1.0, "title": "A", "dependencies": [2]}, {"id": 2.0, "title": "B"}]
    file = BacklogFile(tmp_path / "tasks.json", json.dumps({"tasks": tasks}))
    assert file.after == {"1": ["2"], "2": []}


def test_taskmaster_subtasks_that_cross_are_a_warning_and_not_a_cycle(tmp_path):
    file = taskmaster(tmp_path, ["2.1"], ["1.1"])
    assert (sorted(map(len, file.after.values())), len(file.warnings)) == ([0, 1], 1)


@pytest.mark.parametrize("config", ["backlog/config.yml", "backlog.config.yml"])
@pytest.mark.parametrize(
    ("statuses", "ticked", "drafts"),
    [("Inbox, Doing, Live", ["TASK-2"], []), ("Inbox, Done, Live", [], ["TASK-2"])],
)
def test_backlog_md_board_may_name_its_own_statuses(tmp_path, config, statuses, ticked, drafts):
    write_task(tmp_path / "backlog/tasks", 1, "New", "status: inbox")
    write_task(tmp_path / "backlog/tasks", 2, "Old", "status: Live")
    (tmp_path / config).write_text(f"statuses: [{statuses}]\n")
    file = BacklogFile(tmp_path / "backlog")
    assert (file.keys[0], file.backlog.ticked, file.drafts) == ("TASK-1", ticked, drafts)


def test_ralph_file_may_use_statuses_and_its_other_lists_are_reported(tmp_path):
    stories = [{"id": "A", "title": "Old", "status": "done"}, {"id": "B", "title": "New"}]
    text = json.dumps({"stories": stories, "bugs": [{"title": "It leaks"}]})
    file = BacklogFile(tmp_path / "prd.json", text)
    assert (file.keys, file.backlog.ticked) == (["B"], ["A"])
    assert ['"bugs"' in warning for warning in file.warnings] == [True]


def test_bare_list_of_stories_is_read_and_a_missing_state_is_reported(tmp_path):
    stories = [{"description": "Old", "complete": True}, {"description": "New"}]
    file = BacklogFile(tmp_path / "prd.json", json.dumps(stories))
    assert (file.keys, file.backlog.ticked, file.warnings) == (["new"], ["old"], [])
    assert len(BacklogFile(tmp_path / "prd.json", json.dumps(stories[1:])).warnings) == 1
