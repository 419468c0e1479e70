"""The task files of Spec Kit, Kiro and Taskmaster."""

import json

import pytest

from tests.unit.test_backlog import BacklogFile, refused

SPEC_KIT = """\
# Tasks: Lending library

- **[P]**: safe to do at the same time
- **[Story]**: the story that it serves

## Phase 1: Groundwork
- [X] T001 Lay out the package
- [ ] T002 Add the database
- [ ] T003 [P] Add the linter
- [ ] T004 [P] Add the formatter

## Phase 2: Borrow a book
**Goal**: a member takes a book home.

- [ ] T005 [P] [US1] Model a book
- [ ] T006 [P] [US1] Model a loan
- [ ] T007 [P] [US1] Model a member
- [ ] T008 [US1] Lend a book (depends on T002)

## Dependencies
- T005 blocks T006

## Review
- [ ] Every task names a file
"""

KIRO = """\
# Implementation Plan

- [x] 1. Lay out the package

- [ ] 2. Model the library
  - Keep it free of I/O
{indent}- [-] 2.1 Model a book
{indent}  - _Requirements: 1.1_
{indent}- [ ]* 2.2 Write tests for books
{indent}- [~] 2.3 Model a loan

- [ ] 3. Checkpoint - all is green

- [ ] 4. Lend a book



  - Refuse a book that is out
"""


def test_spec_kit_tasks_run_in_order_and_parallel_ones_side_by_side(tmp_path):
    file = BacklogFile(tmp_path / "tasks.md", SPEC_KIT)
    assert file.after == {
        "T002": [],
        "T003": ["T002"],
        "T004": ["T002"],
        "T005": ["T003", "T004"],
        "T006": ["T003", "T004", "T005"],
        "T007": ["T003", "T004"],
        "T008": ["T002", "T005", "T006", "T007"],
    }
    assert file.tasks["T005"].title == "Model a book"
    assert "takes a book home" in file.stories[file.tasks["T005"].story].description


def test_spec_kit_review_checklist_is_left_out_with_the_only_warning(tmp_path):
    assert BacklogFile(tmp_path / "tasks.md", SPEC_KIT).warned_lines == [24]


def test_in_order_overrules_parallel_marks(tmp_path):
    assert BacklogFile(tmp_path / "tasks.md", SPEC_KIT, in_order=True).after["T004"] == ["T003"]


@pytest.mark.parametrize(
    "form",
    [
        "### {label}: {title}{tick}\n- Touch one file\n",
        "{label}. {title}{tick}\n- Touch one file\n",
        "- {label} {title}{tick}\n  - Touch one file",
        "1. **{label}{tick}** – {title}\n   - Touch one file",
    ],
)
def test_spec_kit_tasks_with_no_checkbox_are_found_by_their_labels(tmp_path, form):
    tasks = [("T001", "Start", " [X]"), ("T002", "Go on", ""), ("T003", "Finish", "")]
    lines = [form.format(label=label, title=title, tick=tick) for label, title, tick in tasks]
    notes = ["## Notes", "- Commit often", "- T002 is the hard one", "- [P] T003 can wait"]
    file = BacklogFile(
        tmp_path / "specs/001-library/tasks.md", "\n".join(["# Plan", *lines, *notes])
    )
    assert (file.after, file.titles) == ({"T002": [], "T003": ["T002"]}, ["Go on", "Finish"])
    assert file.tasks["T003"].description == "- Touch one file"
    assert (file.backlog.ticked, file.warnings) == (["T001"], [])


def test_spec_kit_tasks_that_ask_for_failing_tests_get_a_warning(tmp_path):
    file = BacklogFile(
        tmp_path / "tasks.md", "## Phase 1: Tests, which must fail\n- [ ] T001 Test loans"
    )
    assert "the gates reject a failing test" in file.warnings[0]


def test_labels_alone_put_tasks_in_no_order(tmp_path):
    file = BacklogFile(tmp_path / "tasks.md", "- [ ] T001 A\n- [ ] T002 B")
    assert file.after == {"T001": [], "T002": []}


@pytest.mark.parametrize("indent", ["", "  "])
def test_kiro_subtasks_are_the_work_and_run_in_order(tmp_path, indent):
    file = BacklogFile(tmp_path / "tasks.md", KIRO.format(indent=indent))
    assert file.after == {"2.1": [], "2.2": ["2.1"], "2.3": ["2.1"], "4": ["2.3"]}
    assert file.drafts == ["2.2"]
    story = file.stories[file.tasks["2.1"].story]
    assert (story.title, story.description) == ("Model the library", "- Keep it free of I/O")
    assert file.tasks["4"].description == "- Refuse a book that is out"
    assert file.warned_lines == [7, 9, 10, 12]


def test_kiro_parent_with_only_tests_below_it_is_work_itself(tmp_path):
    text = "- [ ] 1. Model a book\n  - Title and author\n  - [ ] 1.1 Write tests for it"
    assert BacklogFile(tmp_path / ".kiro/specs/books/tasks.md", text).after == {
        "1": [],
        "1.1": ["1"],
    }


def test_kiro_ticked_parent_leaves_its_subtasks_out(tmp_path):
    text = "# Implementation Plan\n- [x] 1. A\n- [ ] 1.1 B\n- [ ]* 1.2 C\n- [ ] 2. D"
    file = BacklogFile(tmp_path / "tasks.md", text)
    assert (file.keys, file.warned_lines) == (["2"], [3])


def item(number, status="pending", **fields):
    return {"id": number, "title": f"Item {number}", "status": status, **fields}


@pytest.fixture
def taskmaster(tmp_path):
    path = tmp_path / ".taskmaster/tasks/tasks.json"
    return lambda content: BacklogFile(path, json.dumps(content, indent=2))


@pytest.mark.parametrize("tagged", [False, True])
def test_taskmaster_subtasks_are_steps_of_their_task(taskmaster, tagged):
    steps = [item(1, "done"), item(2, details="By ISBN"), item(3, "cancelled")]
    second = item(2, dependencies=["1"], priority="high", subtasks=steps)
    second |= {"description": "What", "details": "How", "testStrategy": "Try it"}
    content = {"tasks": [item(1), second], "metadata": {}}
    file = taskmaster({"master": content} if tagged else content)
    assert (file.after, file.tasks["2"].priority) == ({"1": [], "2": ["1"]}, "high")
    assert file.tasks["2"].description.split("\n\n") == [
        "What",
        "How",
        "Test strategy: Try it",
        "- [x] Item 1",
        "- [ ] Item 2\n  By ISBN",
        "- Not part of this task (cancelled): Item 3",
    ]


def test_taskmaster_status_decides_what_is_worked_on(taskmaster):
    statuses = ["pending", "in-progress", "done", "cancelled", "deferred", "review", "blocked"]
    tasks = [item(status, status) for status in statuses]
    tasks += [item("freed", dependencies=["done"]), item("stuck", dependencies=["cancelled"])]
    file = taskmaster({"tasks": [*tasks, item("steps-done", subtasks=[item(1, "done")])]})
    assert file.keys == ["pending", "in-progress", "deferred", "review", "blocked", "freed"]
    assert file.drafts == ["deferred", "review", "blocked"]
    assert file.backlog.ticked == ["done", "steps-done"]


def test_taskmaster_dependency_on_a_subtask_waits_for_its_task_unless_done(taskmaster):
    first = item(1, subtasks=[item(1, "done"), item(2)])
    file = taskmaster(
        {"tasks": [first, item(2, dependencies=[1.1]), item(3, dependencies=["1.2"])]}
    )
    assert file.after == {"1": [], "2": [], "3": ["1"]}


def test_taskmaster_reads_only_the_current_tag(taskmaster, tmp_path):
    tags = {
        "master": {"tasks": [item(1)]},
        "loans": {"tasks": [item(1), item(2, dependencies=[1])]},
    }
    assert taskmaster(tags).keys == ["1"]
    (tmp_path / ".taskmaster/state.json").write_text('{"currentTag": "loans"}')
    file = taskmaster(tags)
    assert file.after == {"loans-1": [], "loans-2": ["loans-1"]}
    assert file.warnings == ['only the current tag, "loans", is read, and not master.']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"tasks": [,]}', "tasks.json:2: this is not valid JSON"),
        ("[1]", "this is not a Taskmaster tasks.json"),
        ('{"tasks": [{"id": 1}]}', "missing required field `title`"),
        ('{"name": "a package"}', "there are no tasks in this file"),
        (json.dumps({"tasks": [item(1, dependencies=[9])]}), '"1" comes after "9"'),
        (json.dumps({"tasks": [item(1), item(1)]}), 'the key "1" is already used'),
    ],
)
def test_broken_taskmaster_file_is_refused_with_the_cause(tmp_path, text, message):
    with refused(message):
        BacklogFile(tmp_path / "tasks.json", text)


def test_taskmaster_text_loses_the_control_characters_that_json_escapes(tmp_path):
    task = {"id": 1, "title": "\x1b[32mLend\x1b[0m", "details": "One\r\nTwo\x00"}
    (read,) = BacklogFile(tmp_path / "tasks.json", json.dumps({"tasks": [task]})).backlog.tasks
    assert (read.title, read.description) == ("Lend", "One\nTwo")
