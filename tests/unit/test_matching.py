"""The rules by which the importer decides which stored task each task of a file is."""

from itertools import count

import pytest

from wakeful.db.importing import StoredTask
from wakeful.foundation.keys import title_key
from wakeful.importer import matching
from wakeful.schemas.backlog import Backlog, BacklogTask, Namesake

FILE = "TODO.md"
TRACKER = "issues:ready"
_ids = count(1)


def item(title, key=None, **fields):
    """Build a task as it stands in the file."""
    return BacklogTask(key=key or title_key(title), title=title, **fields)


def stored(title, key=None, *, status="done", source=FILE, **fields):
    """Build a stored task. It is finished by default, and is newer than all those built before."""
    key = key or title_key(title)
    defaults = {
        "file_key": key if source else None,
        "left_file": False,
        "digest": None,
        "position": 0,
        "place": "",
        "description": "",
    }
    return StoredTask(
        id=next(_ids), key=key, source=source, title=title, status=status, **(defaults | fields)
    )


def match(items, tasks, source=FILE, **backlog):
    return matching.match_tasks(Backlog(source=source, tasks=items, **backlog), tasks)


def partner(new, *tasks, **backlog):
    """Return the stored task that the file's only item is paired with, or None if it is new."""
    return match([new], tasks, **backlog).matched.get(new.key)


# Within one file


def test_an_unchanged_file_matches_every_task_and_reports_nothing():
    parse, cache = stored("Parse"), stored("Cache", status="todo")
    result = match([item("Parse"), item("Cache")], [parse, cache])
    assert result == matching.MatchResult({"parse": parse, "cache": cache}, set(), [], [], [])


def test_unchanged_tasks_that_differ_only_in_their_keys_keep_them():
    first, second = stored("Test", "test"), stored("Test", "test-2")
    result = match([item("Test", "test"), item("Test", "test-2")], [first, second])
    assert result.matched == {"test": first, "test-2": second}


def test_a_task_is_known_by_its_key_in_the_file_and_not_by_its_stored_key():
    old = stored("Parse", "T1-2", file_key="T1")
    assert partner(item("Read the input", "T1"), old) == old


def test_a_title_matches_whatever_its_case_and_punctuation():
    old = stored("Parse the input", "T1")
    assert partner(item("parse the INPUT!", "T2"), old) == old


def test_the_title_outranks_the_key_when_tasks_are_renumbered():
    old = stored("Parse", "1")
    assert match([item("Design", "1"), item("Parse", "2")], [old]).matched == {"2": old}


def test_a_label_keeps_a_task_whose_title_is_rewritten():
    old = stored("Parse", "T1")
    assert partner(item("Read the input", "T1"), old) == old


def test_a_rewritten_title_with_no_label_is_a_new_task():
    assert partner(item("Read the input"), stored("Parse")) is None


def test_tasks_that_left_the_file_are_removed_oldest_first_and_other_files_lose_none():
    first, second = stored("One"), stored("Two")
    others = [stored("Three", source="OTHER.md"), stored("Four", source=None)]
    assert match([], [second, first, *others]).removed == [first, second]


# Several tasks with one title. In each test the wrong task is the newer, which would win a tie.


def choose(right, wrong, **new):
    """Return whether an item with the fields `new` is paired with `right` rather than `wrong`."""
    old = [stored("Test", **{"key": "test-1", "status": "todo"} | right)]
    old.append(stored("Test", **{"key": "test-2", "status": "todo"} | wrong))
    return partner(item("Test", **new), *old) == old[0]


def test_the_same_place_and_description_outrank_the_same_description():
    same = {"place": "/a", "description": "x"}
    assert choose(same, {"place": "/b", "description": "x"}, **same)


def test_the_same_description_outranks_the_same_label():
    assert choose({"description": "x"}, {"key": "T1"}, key="T1", description="x", place="/a")


def test_the_same_label_outranks_the_same_place():
    assert choose({"key": "T1"}, {"place": "/a"}, key="T1", place="/a", description="x")


def test_the_same_place_outranks_the_same_heading():
    assert choose({"place": "a/h"}, {"place": "b/h"}, place="a/h", description="x")


def test_the_same_heading_outranks_the_title_alone():
    assert choose({"place": "a/h"}, {"place": "a/other"}, place="b/h")


def test_two_empty_descriptions_are_no_evidence():
    assert choose({"place": "/a", "description": "x"}, {"place": "/b"}, place="/a")


def test_with_no_other_evidence_the_latest_stored_task_wins():
    older, newer = (stored("Test", f"test-{n}", status="todo", place=f"/{n}") for n in (1, 2))
    assert partner(item("Test", place="/c"), older, newer) == newer


def test_of_two_equal_rivals_the_first_in_the_file_wins_with_a_warning():
    old = stored("Test", "test-9")
    result = match([item("Test", "test"), item("Test", "test-2")], [old])
    assert result.matched == {"test": old}
    assert "is taken as the finished task test-9" in result.warnings[0]


# Different work under a known title or label


@pytest.mark.parametrize(("place", "description"), [("/b", "for search"), ("/a", "for export")])
def test_a_finished_task_survives_a_new_heading_or_a_new_description(place, description):
    old = stored("Test", place="/a", description="for search")
    assert partner(item("Test", place=place, description=description), old) == old


def test_a_new_heading_together_with_an_unrelated_description_is_new_work():
    old = stored("Test", place="/a", description="for search")
    assert partner(item("Test", place="/b", description="for export"), old) is None


@pytest.mark.parametrize(
    ("key", "status"), [("T1", "done"), ("test", "todo")], ids=["labelled", "not started"]
)
def test_a_labelled_or_unstarted_task_survives_both_changes(key, status):
    old = stored("Test", key, status=status, place="/a", description="for search")
    assert partner(item("Test", key, place="/b", description="for export"), old) == old


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Write a file", "Write a CSV file"),
        ("Write a CSV file", "Write a file"),
        ("Write a file", "Writes a file"),
        ("[x] read, write", "[ ] read, write, close"),
        ("Read\nListed under: Today", "Read\nListed under: Later"),
        ("Read\nPart of: Search\nfast", "Read\nPart of: Export\nslow"),
    ],
    ids=["longer", "shorter", "inflected", "checkbox", "listed under", "part of"],
)
def test_small_edits_do_not_make_a_description_unrelated(before, after):
    old = stored("Test", place="/a", description=before)
    assert partner(item("Test", place="/b", description=after), old) == old


@pytest.mark.parametrize("status", ["cancelled", "reverted"])
def test_the_label_of_an_abandoned_task_may_be_reused_for_other_work(status):
    old = stored("Add telemetry", "T1", status=status)
    assert partner(item("Fix the README", "T1"), old) is None
    assert partner(item("Add opt-in telemetry", "T1"), old) == old


# Other files


def test_a_task_moves_here_once_its_own_file_has_lost_it():
    old = [stored("Parse", "T1", source="OLD.md"), stored("Cache", source="OLD.md")]
    assert partner(item("Parse"), *old, elsewhere={"OLD.md": []}) == old[0]


def test_a_task_that_its_own_file_still_has_is_not_taken():
    old = stored("Parse", source="OLD.md")
    assert partner(item("Parse"), old, elsewhere={"OLD.md": ["parse"]}) is None


def test_this_files_task_outranks_another_files():
    ours, theirs = stored("Parse", "T1"), stored("Parse", source="OLD.md")
    assert partner(item("Parse"), ours, theirs) == ours


def test_another_files_title_with_an_unrelated_description_is_new_work():
    old = stored("Test", source="OLD.md", description="for search")
    assert partner(item("Test", description="for export"), old) is None


@pytest.mark.parametrize(("titles", "matched"), [("ABCX", 3), ("ABXY", 0)])
def test_a_file_with_more_than_half_of_anothers_tasks_is_a_copy_and_takes_them(titles, matched):
    old = [stored(title, source="OLD.md") for title in "ABCD"]
    elsewhere = {"OLD.md": list(titles.lower())}
    assert len(match(list(map(item, titles)), old, elsewhere=elsewhere).matched) == matched


def test_a_renamed_file_keeps_its_labels_and_ticks_without_a_warning():
    old = [stored(title, source="OLD.md") for title in "ABCD"]
    labelled = stored("Parse", "T1", source="OLD.md", status="todo")
    result = match([*map(item, "ABC"), item("Read", "T1")], [*old, labelled], ticked=["d"])
    assert result.matched["T1"] == labelled
    assert (result.ticked, result.removed, result.warnings) == ([old[3]], [old[3]], [])


def test_a_missing_file_with_one_task_is_taken_as_renamed_if_this_file_has_that_task():
    old = stored("Parse", source="OLD.md")
    result = match([item("Parse")], [old])
    assert (result.matched, result.warnings) == ({"parse": old}, [])


def test_finished_tasks_from_a_copied_file_that_still_exists_get_warnings():
    old = [stored(title, source="OLD.md") for title in "AB"]
    assert len(match([item("A"), item("B")], old, elsewhere={"OLD.md": ["a", "b"]}).warnings) == 2


def test_a_label_from_an_unrelated_file_needs_the_same_description():
    old = stored("Parse", "T1", source="OLD.md", description="the input")
    assert partner(item("Export", "T1"), old) is None
    assert partner(item("Export", "T1"), stored("Parse", "T1", source="OLD.md")) is None
    assert partner(item("Read", "T1", description="the input"), old) == old


def test_a_task_added_by_hand_needs_the_same_key_and_title():
    old = stored("Parse", "T1", source=None)
    assert partner(item("Parse", "T1"), old) == old
    assert partner(item("Parse", "T2"), old) is None
    assert partner(item("Export", "T1"), old) is None


# Typos


@pytest.mark.parametrize(
    ("before", "after"),
    [("Recieve mail", "Receive mail"), ("Add adress", "Add address"), ("Read a file", "Read file")],
    ids=["swapped letters", "dropped letter", "article"],
)
def test_correcting_a_typo_does_not_repeat_a_finished_task(before, after):
    old = stored(before)
    assert partner(item(after), old) == old


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Add login", "Add logout"),
        ("Add form", "Add from"),
        ("Port build12", "Port build21"),
        ("Add report", "Add reports"),
    ],
    ids=["other word", "short word", "digits", "last letter"],
)
def test_other_small_differences_are_not_typos(before, after):
    assert partner(item(after), stored(before)) is None


@pytest.mark.parametrize(
    "fields", [{"status": "todo"}, {"status": "cancelled"}, {"source": "B.md"}]
)
def test_typos_are_matched_only_with_started_tasks_of_this_file(fields):
    assert partner(item("Receive mail"), stored("Recieve mail", **fields)) is None


def test_typos_are_not_matched_for_a_new_label_or_a_ticked_task():
    old = stored("Recieve mail")
    assert partner(item("Receive mail", "T2"), old) is None
    assert partner(item("Receive mail"), old, ticked=[old.key]) is None


def test_the_search_for_typos_is_skipped_when_it_would_be_too_slow():
    old = [stored("Recieve mail"), *(stored(f"Old {n}") for n in range(150))]
    new = [item("Receive mail"), *(item(f"New {n}") for n in range(150))]
    assert match(new, old).matched == {}


# Ticks and namesakes


def test_a_ticked_key_removes_only_this_files_task():
    ours, theirs = stored("Parse", "T1"), stored("Export", "T1-2", file_key="T1", source="B.md")
    result = match([], [ours, theirs], ticked=["T1"])
    assert (result.ticked, result.removed) == ([ours], [ours])


@pytest.mark.parametrize("ticked", [True, False])
def test_a_namesake_in_the_stored_tasks_place_takes_it_and_leaves_the_other_item_new(ticked):
    old = stored("Test", place="/search")
    namesake = Namesake(key="test-2", title="Test", place="/search", ticked=ticked)
    result = match([item("Test", place="/export")], [old], namesakes=[namesake])
    assert (result.matched, result.removed) == ({}, [old])
    assert result.ticked == ([old] if ticked else [])


# Repurposed tasks


def is_repurposed(new, title="Add telemetry", **fields):
    old = stored(title, "T1", status="blocked", description="for search", **fields)
    result = match([new], [old])
    assert result.matched == {"T1": old}
    return old.id in result.repurposed


def test_a_label_with_an_unrelated_title_is_repurposed():
    assert is_repurposed(item("Fix the README", "T1"))


def test_a_longer_title_a_corrected_typo_or_the_same_description_is_not_repurposed():
    assert not is_repurposed(item("Add opt-in telemetry", "T1"))
    assert not is_repurposed(item("Add telemetry", "T1"), title="Add telemtery")
    assert not is_repurposed(item("Measure usage", "T1", description="for search"))


def test_a_new_description_repurposes_only_a_task_that_moved_or_had_left_the_file():
    new = item("Add telemetry", "T1", description="for export")
    assert not is_repurposed(new)
    assert is_repurposed(new, place="/elsewhere")
    assert is_repurposed(new, left_file=True)


# Warnings


@pytest.mark.parametrize(
    "change",
    [{"title": "Parse!"}, {"key": "T2"}, {"description": "quickly"}, {"place": "/later"}],
    ids=lambda change: next(iter(change)),
)
def test_an_edited_task_that_is_taken_as_finished_gets_a_warning(change):
    new = item(**{"title": "Parse", "key": "T1", "line": 7} | change)
    (warning,) = match([new], [stored("Parse", "T1")]).warnings
    assert warning.startswith("TODO.md:7: ") and '"id: T1-again"' in warning
    assert match([new], [stored("Parse", "T1", status="blocked")]).warnings == []


def test_moving_a_finished_task_with_its_description_gets_no_warning():
    old = stored("Parse", place="/now", description="[ ] the input")
    assert match([item("Parse", place="/later", description="[x] the input")], [old]).warnings == []


def test_a_finished_task_that_is_taken_from_another_file_gets_a_warning():
    old = stored("Parse", source="OLD.md")
    (warning,) = match([item("Parse")], [old], elsewhere={"OLD.md": []}).warnings
    assert '("Parse" in OLD.md), and is not done again' in warning


def test_a_finished_task_with_an_identical_namesake_gets_a_warning():
    twin = Namesake(key="test-2", title="Test", description="x", place="/other")
    old = stored("Test", description="x")
    (warning,) = match([item("Test", description="x")], [old], namesakes=[twin]).warnings
    assert "is not done again" in warning


@pytest.mark.parametrize("title", ["Add the login page", "Add the logout page"])
def test_a_new_task_with_the_same_or_a_similar_title_as_a_finished_one_gets_a_warning(title):
    old = stored("Add the login page", place="/a", description="for users")
    (warning,) = match([item(title, place="/b", description="for staff")], [old]).warnings
    assert "is taken as a new task" in warning


def test_warnings_beyond_twenty_are_only_counted():
    old = [stored(f"Task {n}") for n in range(25)]
    warnings = match([item(task.title, description="edited") for task in old], old).warnings
    assert len(warnings) == 21 and warnings[-1].startswith("5 more tasks")


# Issue trackers


def test_an_issue_is_matched_by_its_number_alone_whatever_its_text_or_label():
    old = stored("Parse", "7", source="issues:other", status="cancelled")
    result = match([item("Export", "7"), item("Parse", "8")], [old], TRACKER)
    assert (result.matched, result.repurposed, result.warnings) == ({"7": old}, set(), [])


def test_a_closed_issue_is_removed_unless_its_pull_request_is_open():
    closed = stored("Parse", "7", source=TRACKER, status="todo")
    published = stored("Export", "8", source=TRACKER, status="approved", published=True)
    of_other_label = stored("Print", "9", source="issues:other")
    result = match([], [closed, published, of_other_label], TRACKER, ticked=["7"])
    assert (result.removed, result.ticked) == ([closed], [closed])


def test_issues_and_the_tasks_of_files_never_match_each_other():
    assert partner(item("Parse", "7"), stored("Parse", "7", source=TRACKER)) is None
    assert partner(item("Parse", "7"), stored("Parse", "7"), source=TRACKER) is None
