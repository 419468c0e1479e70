"""Which lines of a Markdown file are tasks, and what their fields say."""

import subprocess

import pytest

from tests.unit.test_backlog import SAMPLE, BacklogFile, refused


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: BacklogFile(tmp_path / "b.md", text, **options)


def test_heading_is_a_story_whose_text_is_context(read):
    file = read(SAMPLE)
    assert [(task.key, task.line, task.story) for task in file.backlog.tasks] == [
        ("parse", 6, "faster-search"),
        ("cache-the-parsed-query", 8, "faster-search"),
        ("choose-a-library", 14, "export-to-pdf"),
    ]
    assert file.stories["faster-search"].description == "The café's menu is the slow case."
    assert file.tasks["cache-the-parsed-query"].description == "Keep the last 1,000."
    assert file.drafts == ["choose-a-library"]
    assert file.backlog.ticked == ["measure-it"]
    assert file.warnings == []


def test_draft_heading_makes_its_subsections_drafts_too(read):
    assert read("# Plan [Draft]\n## One\n- [ ] A\n# Drafting tools\n- [ ] B").drafts == ["a"]


def test_outermost_checkboxes_are_tasks_and_nested_ones_are_steps(read):
    file = read("- Backend\n  - [ ] A\n    - [ ] one\n    - [x] two\n- [ ] B")
    assert file.keys == ["a", "b"]
    assert file.tasks["a"].description == "- [ ] one\n- [x] two\n\nListed under: Backend"


def test_heading_with_a_checkbox_is_one_task(read):
    file = read("## [ ] A\nText\nid: one\n### Steps\n- [ ] step\n## [x] Old\n## More\n- [ ] B")
    assert file.keys == ["one", "b"]
    assert file.tasks["one"].description == "Text\n### Steps\n- [ ] step"


def test_top_level_items_are_the_tasks_of_a_file_with_no_checkbox(read):
    file = read("1. A\n  - detail\n2) B\n\n* See [1]\n• C")
    assert file.titles == ["A", "B", "See [1]", "C"]
    assert file.tasks["a"].description == "- detail"


@pytest.mark.parametrize(
    "left_out",
    [
        "- [x] Old",
        "- [X] Old\n  - [x] step",
        "- [✓] Old",
        "- [ ] ~~Old~~",
        "- [ ] ~~Old~~ (not needed)",
        "- ~~[ ] Old~~",
        "## Done\n- [ ] Old\n### More\n- [ ] Older",
        "## ✅ Completed tasks\n- [ ] Old",
        "Done\n----\n- [ ] Old",
        "**Done**\n- [ ] Old",
        "<details>\n<summary>Done</summary>\n\n- [ ] Old\n</details>",
        "<!-- - [ ] Old -->",
        "<!--\n- [ ] Old\n\n- [ ] Older\n-->",
        "```\n- [ ] Old\n```",
        "~~~md\n- [ ] Old\n~~~",
        "---\ntags:\n- old\n---",
        "- [ ] = not started\n- [x] = done",
        "- [ ]",
    ],
)
def test_finished_and_hidden_items_are_left_out(read, left_out):
    file = read(f"{left_out}\n\n## Next\n- [ ] New")
    assert (file.keys, file.warnings) == (["new"], [])


@pytest.mark.parametrize(
    "heading",
    ["Not done", "To be done", "Almost done", "Complete checkout", "Complete 2FA", "Done button"],
)
def test_heading_that_only_mentions_done_keeps_its_tasks(read, heading):
    assert read(f"## {heading}\n- [ ] A").keys == ["a"]


def test_done_caption_ends_at_the_next_paragraph(read):
    assert read("Done:\n- Old\n\nThe rest is for next week.\n- New").keys == ["new"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("- [~] Old", 2),
        ("- [-] Old", 2),
        ("- [ ] Old ✅", 2),
        ("- [ ] Old\n  Status: done", 2),
        ("- [x] Old\n  - [ ] step", 2),
        ("\n- Forgot the box", 3),
        ("## Later\n- [WIP] Old", 3),
        ("\n> - [ ] Quoted", 3),
        ("## Phase 1 (complete)\n- [ ] Old", 2),
        ("## Later\n```\n- [ ] Never closed", 3),
    ],
)
def test_ambiguous_item_is_left_out_with_a_warning_that_names_the_line(read, text, line):
    file = read(f"- [ ] New\n{text}")
    assert (file.keys, file.warned_lines) == (["new"], [line])


def test_notes_and_finished_sections_of_a_plain_list_are_not_worked_on(read):
    file = read("## Conventions\n- Use tabs\n## Sprint 1 ✅\n- Old\n## Sprint 2\n- New")
    assert (file.keys, file.drafts) == (["use-tabs", "new"], ["use-tabs"])
    assert file.warned_lines == [1, 3]


def test_checkboxes_that_read_as_parts_of_a_task_get_one_warning(read):
    file = read("## Login\n**Acceptance criteria:**\n- [ ] It is fast\n- [ ] It is safe")
    assert file.warned_lines == [3]
    assert "before the title of their heading" in file.warnings[0]


def test_table_of_tasks_is_refused_rather_than_the_notes_beside_it_being_done(read):
    with refused("b.md:3: this is a table of tasks"):
        read("- Pick a ready row\n\n| ID | Title | Status |\n|-|-|-|\n| 1 | A | ready |")
    assert read("- A\n\n| Name | Status |\n|-|-|\n| /login | 200 |").keys == ["a"]


def test_warnings_of_one_kind_are_limited_to_ten(read):
    file = read("".join(f"- [~] Item {n}\n" for n in range(30)))
    assert len(file.warnings) == 10
    assert file.warnings[-1].endswith("There are 20 more like this.")


@pytest.mark.parametrize("text", ["", "# Plan\nSome prose.", "```markdown\n- [ ] A\n```"])
def test_file_with_no_items_is_an_error(read, text):
    with refused("there are no tasks in this file"):
        read(text)


def test_file_with_every_item_ticked_is_an_empty_backlog(read):
    file = read("- [x] A")
    assert (file.keys, file.backlog.ticked) == ([], ["a"])


@pytest.mark.parametrize(
    "form", ["  {}: {}", "  - {}: {}", "\t* **{}:** {}", "  - **{}**: `{}`", "{}:{}", "\n  {}: {}"]
)
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_fields_are_read_in_any_case_and_as_sub_bullets(read, form, case):
    fields = {"id": "b2", "depends on": "a", "module": "web", "priority": "High"}
    fields |= {"check": "make lint", "allow": "test-removal"}
    lines = [form.format(case(name), value) for name, value in fields.items()]
    task = read("\n".join(["- [ ] A", "- [ ] B", *lines])).tasks["b2"]
    assert (task.after, task.module, task.priority) == (["a"], "web", "high")
    assert (task.check, task.allow, task.description) == ("make lint", ["test-removal"], "")


def test_field_in_a_code_block_is_description(read):
    task = read("- [ ] A\n  ```yaml\n  id: 7\n  ```").tasks["a"]
    assert task.description == "```yaml\nid: 7\n```"


@pytest.mark.parametrize(
    "text", ["  afer: b", "  - [ ] step\n    after: b", "\nafter: b", "  Check: that it loads"]
)
def test_field_with_no_effect_gets_a_warning(read, text):
    file = read(f"- [ ] B\n- [ ] A\n{text}")
    assert (file.tasks["a"].after, file.tasks["a"].check) == ([], None)
    assert file.warned_lines == [3 + text.count("\n")]


def test_check_that_names_no_program_is_kept_with_a_warning(read):
    file = read("- [ ] A\n  check: Homepage loads quickly")
    assert (file.tasks["a"].check, file.warned_lines) == ("Homepage loads quickly", [2])


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("check: true # fine\n  check: true", 0),
        ("check: true # fine\n  check: false", 1),
        ("check:\n  - `false`\n  - `true`", 1),
        ("check:\n  ```sh\n  false\n  true\n  ```", 1),
        ("check:\n  ```sh\n  false\n  true\n  ```\n  check: true", 1),
    ],
)
def test_every_check_of_a_task_must_pass(read, text, status):
    check = read(f"- [ ] A\n  {text}").tasks["a"].check
    assert subprocess.run(["sh", "-c", check], check=False).returncode == status


@pytest.mark.parametrize(
    ("item", "key", "title"),
    [
        ("T014 Add login", "T014", "Add login"),
        ("**T014**: Add login", "T014", "Add login"),
        ("2.1 Add login", "2.1", "Add login"),
        ("Task 3: Add login", "3", "Add login"),
        ("[SHOP-12] Add login", "SHOP-12", "Add login"),
        ("Add login (id: auth)", "auth", "Add login"),
        ("2.5 GB uploads", "2.5", "2.5 GB uploads"),
        ("T5 model support", "T5", "T5 model support"),
        ("UTF-16 files", "utf-16-files", "UTF-16 files"),
        ("H264 decoding", "h264-decoding", "H264 decoding"),
        ("Pass **kwargs to `__init__`", "pass-kwargs-to-init", "Pass **kwargs to `__init__`"),
    ],
)
def test_key_is_the_id_or_a_label_or_comes_from_the_title(read, item, key, title):
    file = read(f"- [ ] {item}")
    assert (file.keys, file.titles) == ([key], [title])


def test_series_of_labels_goes_on_past_99(read):
    assert read("- [ ] U099 One\n- [ ] U100 Two").keys == ["U099", "U100"]


def test_one_title_under_two_headings_keeps_its_key_when_the_other_is_ticked(read):
    text = "## Web\n- [{}] Add tests\n## Api\n- [ ] Add tests"
    assert read(text.format(" ")).keys == ["add-tests-web", "add-tests-api"]
    assert read(text.format("x")).keys == ["add-tests-api"]


@pytest.mark.parametrize(
    ("written", "after"),
    [
        ("\n  after: T001, T003", ["T001", "T003"]),
        ("\n  after: T001 and `t002`.", ["T001", "T002"]),
        ("\n  after: T001-T003", ["T001", "T002", "T003"]),
        ('\n  after: "Read, then write", search and replace', ["T002", "T003"]),
        ("\n  after:\n  - T001\n  - T002", ["T001", "T002"]),
        ("\n  after: none", []),
        ("\n  Depends on Parse", ["T001"]),
        (" (depends on T002)", ["T002"]),
        (" (after: T002)", ["T002"]),
        (" `depends on Parse; depends on T003`", ["T001", "T003"]),
        (" depends on the locale", []),
    ],
)
def test_after_takes_keys_or_titles(read, written, after):
    earlier = "- [ ] T001 Parse\n- [ ] T002 Read, then write\n- [ ] T003 Search and replace"
    file = read(f"{earlier}\n- [ ] T004 Layout{written}")
    assert (file.after["T004"], file.warnings) == (after, [])


def test_ticked_task_satisfies_after(read):
    assert read("- [x] A\n  id: one\n- [ ] B\n  after: one").after == {"b": []}


def test_task_after_a_left_out_one_is_left_out_too(read):
    file = read("- [~] A\n- [ ] B\n  after: A\n- [ ] C\n  after: B\n- [ ] D")
    assert (file.keys, file.warned_lines) == (["d"], [1, 2, 4])


def test_dependencies_that_name_no_task_stay_in_the_description(read):
    file = read("- [ ] A\n  Requires: Redis 7")
    assert (file.tasks["a"].description, file.warned_lines) == ("Requires: Redis 7", [2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "- [ ] Parse\n- [ ] Cache\n  after: prase",
            'b.md:3: "cache" comes after "prase", which is not a task. Did you mean "parse"?',
        ),
        ("- [ ] Parse\n- [ ] Cache\n  depends on prase", 'b.md:3: "cache" comes after "prase"'),
        ("- [ ] A\n  after: b\n- [ ] B\n  after: a", 'b.md:1: a cycle: "a" comes after "b"'),
        ("- [ ] A\n  after: a", 'b.md:1: the task "a" comes after itself'),
        ("- [ ] A\n  id: k\n- [ ] B\n  id: k", 'b.md:3: the key "k" is already used on line 1'),
        ("- [x] T001 A\n- [ ] T001 B", 'b.md:2: the key "T001" is already used on line 1'),
        ("- [ ] A\n- [ ] a", 'b.md:2: "a" repeats the task on line 1'),
        ("# X\n- [ ] A\n# Y\n- [ ] A\n# Z\n- [ ] B\n  after: A", 'b.md:7: "A" names more than one'),
        ("- [ ] A\n  id: two words", 'b.md:2: "two words" cannot be an id'),
        ("- [ ] A\n  priority: hgih", 'b.md:2: "hgih" is not a priority'),
        ("- [ ] A\n  allow: anything", 'b.md:2: "anything" cannot be allowed'),
        ("- [ ] A\n<!--\n- [ ] B", "b.md:2: this comment is never closed"),
        ("- [ ] A\n<<<<<<< HEAD\n- [ ] B", "b.md:2: this is a merge conflict"),
    ],
)
def test_mistake_refuses_the_whole_file_and_names_the_line(read, text, message):
    with refused(message):
        read(text)


def test_in_order_puts_each_task_after_the_open_one_before_it(read):
    file = read("- [ ] A\n- [x] B\n## Next\n- [ ] C\n- [ ] D", in_order=True)
    assert file.after == {"a": [], "c": ["a"], "d": ["c"]}


def test_after_overrides_in_order_and_drafts_block_no_other_story(read):
    file = read("- [ ] A\n  after: B\n- [ ] B\n# X (draft)\n- [ ] C\n# Y\n- [ ] D", in_order=True)
    assert file.after == {"a": ["b"], "b": [], "c": ["a"], "d": ["a"]}


@pytest.mark.parametrize("nothing", ["none", "N/A", "-", "—", "`None`"])
def test_field_that_says_there_is_none_sets_nothing(read, nothing):
    file = read(f"- [ ] A\n  check: {nothing}\n  module: {nothing}\n  allow: {nothing}")
    assert (file.backlog, file.warnings) == (read("- [ ] A").backlog, [])
