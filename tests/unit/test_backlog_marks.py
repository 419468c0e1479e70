"""The ways in which people number tasks and mark finished work in Markdown."""

import pytest

from tests.unit.test_backlog import BacklogFile


@pytest.fixture
def read(tmp_path):
    return lambda text: BacklogFile(tmp_path / "TODO.md", text)


@pytest.mark.parametrize(
    "finished",
    [
        "Already implemented:",
        "**Features implemented so far**",
        "Here is what has already been done in this project:",
        "## What already works",
        "## Erledigt",
    ],
)
def test_list_that_is_introduced_as_finished_is_left_out(read, finished):
    rest = "## Still to do" if finished[0] == "#" else "Still to do:"
    file = read(f"{finished}\n- Log in\n- Log out\n\n{rest}\n- Export\n")
    assert (file.keys, file.backlog.ticked) == (["export"], ["log-in", "log-out"])
    assert file.warned_lines == [1]


@pytest.mark.parametrize("words", ["Not yet implemented:", "To be done:", "Partially implemented:"])
def test_denied_finish_leaves_a_list_to_do(read, words):
    assert read(f"{words}\n- Export\n").keys == ["export"]


def test_unticked_checkbox_outweighs_its_introduction(read):
    file = read("Already implemented:\n- [ ] Log in\n")
    assert (file.keys, file.warned_lines) == (["log-in"], [1])


def test_bullet_can_introduce_finished_work(read):
    assert read("- Already implemented:\n  - Log in\n- Export\n").keys == ["export"]
    assert read("- Already implemented\n  - Log in\n- Still to do\n  - Export\n").keys == ["export"]


def test_tick_may_end_an_item(read):
    assert read("- Log in [x]\n- Read rows[x]\n").keys == ["read-rows-x"]


@pytest.mark.parametrize("bullet", ["- ", ""])
def test_pictures_are_checkboxes(read, bullet):
    lines = ["⬜ Not started", "✅ Done", "⬜ Add the keyboard", "✅ Add the mouse", "🔲 Add a pen"]
    file = read("- [ ] Ship\n" + "".join(f"{bullet}{line}\n" for line in lines))
    assert file.keys == ["ship", "add-the-keyboard", "add-a-pen"]
    assert (file.backlog.ticked, file.warnings) == (["add-the-mouse"], [])


def test_finished_bullet_in_a_checklist_gets_no_warning(read):
    assert read("- [ ] Ship\n- ✅ Add the mouse\n").warnings == []


def test_pictures_leave_the_keys_of_a_plain_list_as_they_were(read):
    assert read("- ⬜ 1.2 Add a pen\n- Ship\n- Rest\n").keys == ["1-2-add-a-pen", "ship", "rest"]


def test_openspec_steps_run_in_order(read):
    text = "## 1. Data\n- [x] 1.1 A\n- [ ] 1.2 B\n- [ ] 1.3 C\n## 2. Pages\n- [ ] 2.1 D\n"
    assert read(text).after == {"1.2": [], "1.3": ["1.2"], "2.1": ["1.3"]}
    assert read("- [ ] 3.12 support\n- [ ] Ship\n").after["ship"] == []


@pytest.mark.parametrize("number", ["{}.) ", "{}. ) ", "({}) ", "{}、", "{}.- "])
def test_other_numbering_makes_a_list(read, number):
    file = read(f"{number.format(1)}Parse\n{number.format(2)}Cache\n")
    assert file.titles == ["Parse", "Cache"]


@pytest.mark.parametrize("start", ["## {}.", "### Task {}:", "- {}.", "## **{}.**"])
def test_checkbox_may_follow_a_number(read, start):
    file = read(f"{start.format(2)} [x] Parse\n{start.format(3)} [ ] Cache the rows\n  - Keep 10\n")
    assert (file.keys, file.titles, file.backlog.ticked) == (["3"], ["Cache the rows"], ["2"])
    assert file.tasks["3"].description == "- Keep 10"


def test_numbered_heading_over_checkboxes_stays_a_story(read):
    assert read("## 3. [ ] Cache\n- [ ] Rows\n- [ ] Pages\n").keys == ["rows", "pages"]


def test_postponed_section_is_a_draft(read):
    file = read("## Polish (deferred)\n- [ ] Shine\n## Deferred loading\n- [ ] Load\n")
    assert (file.drafts, file.warned_lines) == (["shine"], [1])


def test_plain_list_that_may_be_details_of_prose_is_reported(read):
    sentence = "Change the port from 8000 to 8005 in each of these places:"
    assert read(f"## Port\n{sentence}\n- main.py\n- config.yml\n").warned_lines == [2]
    assert read("Goal: a page.\n\n" * 21 + "- Is quick\n").warned_lines == [43]
    assert read("These are the tasks that I would like to have by Monday:\n- Ship\n").warnings == []


@pytest.mark.parametrize(
    "text",
    [
        "# Already implemented\n- Log in\n\n# Still to do\n- Export\n",
        "Already implemented\n- Log in\n\nStill to do\n- Export\n",
        "- Export\nHere is what has already been done in this project:\n- Log in\n",
        "## Already implemented\n- Log in\n### Missing\n- Export\n",
        "What we have so far:\n- Log in\n\nWhat is left:\n- Export\n",
        "Ya implementado:\n- Log in\n\nPendiente:\n- Export\n",
        "## Resolved issues\n- Log in\n## Wishes\n- Export\n",
        "## Accounts\n**Status:** Done\n- Log in\n## Files\n**Status:** To do\n- Export\n",
    ],
)
def test_finished_work_in_a_plain_list_is_left_out_however_it_is_introduced(read, text):
    file = read(text)
    assert (file.keys, file.backlog.ticked, len(file.warnings)) == (["export"], ["log-in"], 1)


def test_title_of_a_file_never_finishes_its_list(read):
    assert read("# Getting things done\n- Export\n").keys == ["export"]


def test_sentence_over_indented_items_continues_its_task(read):
    text = "1) Export\nThe export could be made in either of these two ways:\n    1. A\n    2. B\n"
    assert read(text).keys == ["export"]


def test_short_sentence_that_ends_a_paragraph_may_introduce_details(read):
    assert read("We chose REST.\n\nThis has allowed us to:\n1) Test it\n").warned_lines == [3]
    assert read("A small shop.\n\nFeatures:\n- Export\n").warnings == []


def test_task_that_starts_with_the_word_for_a_status_is_no_legend(read):
    text = "⬜ Open, ✅ done\n\n- ⬜ Open/close the drawer\n- ⬜ Duplicate (copy)\n"
    assert read(text).titles == ["Open/close the drawer", "Duplicate (copy)"]


def test_pictures_in_headings_make_their_bullets_details(read):
    file = read("### ⬜ Keyboard\n- Keys\n### ✅ Mouse\n- Buttons\n- Wheel\n")
    assert (file.keys, file.tasks["keyboard"].description) == (["keyboard"], "- Keys")


def test_checkbox_may_end_a_heading(read):
    file = read("## Parse [x]\n- Once\n## Cache [ ]\n- Rows\n## 3. [~] Sort\n")
    assert (file.keys, file.backlog.ticked, file.warned_lines) == (["cache"], ["parse"], [5])


def test_item_that_is_marked_as_postponed_is_a_draft(read):
    titles = ["Map (deferred to May)", "Types (blocked: no key)", "Load (deferred loading)"]
    file = read("".join(f"- [ ] {title}\n" for title in titles))
    assert [file.tasks[key].title for key in file.drafts] == titles[:2]


def test_table_of_tasks_beside_a_checklist_is_reported(read):
    file = read("| ID | Título | Estado |\n|-|-|-|\n| 1 | Exportar | Pendiente |\n\n- [ ] Check\n")
    assert (file.keys, file.warned_lines) == (["check"], [1])


def test_heading_inside_an_item_is_its_title(read):
    assert read("- ### Test it\n- # of rows\n").titles == ["Test it", "# of rows"]


def test_legend_of_spec_kit_gets_no_warning(read):
    file = read("# Tasks: Shop\n- [ ] T001 Ship\n## Notes\n- [Story] label names the story\n")
    assert (file.keys, file.warnings) == (["T001"], [])
