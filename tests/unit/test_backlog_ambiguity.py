"""Ambiguous Markdown is either read as its author meant it, or gets a warning."""

import pytest

from tests.unit.test_backlog import BacklogFile


@pytest.fixture
def read(tmp_path):
    return lambda text: BacklogFile(tmp_path / "b.md", text)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("## Ideas\n- Dark mode\n- Export\n- Search\n## Release\n- [x] Bump version", "2, 3, 4"),
        ("- Add search\n- Fix login\n- [x] Bump version", "1, 2"),
        ("## Search\n- Add an index\n- Fix ranking\n## Release\n- [ ] Bump version", "2, 3"),
        ("## To do\n- Dark mode\n## Release\n- [ ] Bump version", "2"),
    ],
)
def test_plain_bullets_that_look_like_tasks_get_a_warning(read, text, lines):
    (warning,) = read(text).warnings
    assert warning.endswith(f"Lines: {lines}.")


@pytest.mark.parametrize(
    "text",
    [
        "## Notes\n- Add tests for everything\n## Search\n- [x] A",
        "## Stack\n- Postgres\n- Python\n## Search\n- [ ] A",
        "# Plan\n- Write tests first\n## Search\n- [ ] A",
        "## Search\n- Support old clients too\n\n- [ ] A",
        "## Done\n- Add search\n## Search\n- [ ] A",
    ],
)
def test_bullets_that_give_context_get_no_warning(read, text):
    assert read(text).warnings == []


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] New\n- [ ] ~~Use redis~~ not needed any more",
        "- [ ] New\n- [ ] ~~Use redis~~ -> use memcached",
        "- New\n- DONE button should close the dialog",
        "- New\n- Show a tick ✓",
        "- New\n- ✓ icon is missing",
    ],
)
def test_item_that_may_be_finished_is_left_out_with_a_warning(read, text):
    file = read(text)
    assert (file.keys, file.warned_lines) == (["new"], [2])


def test_done_mark_in_backticks_is_part_of_the_title_and_a_plain_one_gets_no_warning(read):
    file = read("- `DONE` button\n- Show a `✓`\n- ✅ Old\n- Older (done)\n- DONE: oldest")
    assert (file.keys, file.warnings) == (["done-button", "show-a"], [])


@pytest.mark.parametrize(
    "mark", ["(draft, needs review)", "(Draft v2)", "[early draft]", "- draft 2", "DRAFT"]
)
def test_heading_with_a_qualified_draft_mark_is_a_draft(read, mark):
    file = read(f"## Export {mark}\n- [ ] A")
    assert (list(file.stories), file.drafts, file.warned_lines) == (["export"], ["a"], [1])


@pytest.mark.parametrize(
    "fields",
    [
        "\n  module: search, after: parse",
        "\n  after: parse; Module: search",
        "\n  **module:** search | **depends on:** parse",
        "\n  priority: high module: search after: parse",
        "\n  check: true, after: parse, module: search",
        " (module: search, after: parse)",
    ],
)
def test_fields_may_share_a_line(read, fields):
    file = read(f"- [ ] Parse\n- [ ] B{fields}")
    assert (file.tasks["b"].module, file.after["b"], file.warnings) == ("search", ["parse"], [])


def test_name_of_a_field_inside_a_command_is_part_of_the_command(read):
    command = "grep 'a, id: 3' out | grep -v module:x"
    assert read(f"- [ ] A\n  check: {command}").tasks["a"].check == command


@pytest.mark.parametrize("line", ["owner: Ada, after: parse", "module: search, afer: parse"])
def test_field_beside_an_unknown_one_gets_a_warning(read, line):
    assert read(f"- [ ] Parse\n- [ ] B\n  {line}").warned_lines == [3]


@pytest.mark.parametrize("between", ["\nNext up:", "\nThese remain.", "\n#### Next up", "Next up:"])
def test_open_items_introduced_inside_a_done_section_get_a_warning(read, between):
    file = read(f"### Done\n- [x] Old\n{between}\n- [ ] A\n- [ ] B")
    assert (file.keys, file.warned_lines) == ([], [3 + between.count("\n")])


@pytest.mark.parametrize("title", ["Blog - draft posts", "Editor (autosave draft every minute)"])
def test_heading_about_drafts_is_not_a_draft(read, title):
    assert read(f"## {title}\n- [ ] A").drafts == []
