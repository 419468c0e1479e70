"""Importing a backlog file again, after the kinds of edit that users make."""

import json
from types import SimpleNamespace

import msgspec
import pytest

from tests.unit.test_backlog import refused
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.keys import make_key, title_key
from wakeful_cli.client.backlog_file import BacklogFile
from wakeful_cli.client.repository import Repository


def import_tasks(project, *tasks, source="TODO.md", **rest):
    """Import a backlog through the api. Each task is a title, or a dict of fields."""
    tasks = [{"title": task} if isinstance(task, str) else task for task in tasks]
    tasks = [{"key": make_key(task["title"])} | task for task in tasks]
    return project.post("import", backlog={"source": source, "tasks": tasks, **rest})


def finish(project, key):
    query = "UPDATE tasks SET status = 'done', landed = 'abc' WHERE project = $1 AND key = $2"
    project.stack.sql(query, project.id, key)


def claimable(project):
    query = (
        "SELECT key FROM tasks WHERE project = $1 AND status = 'todo' AND ready ORDER BY position"
    )
    return [row["key"] for row in project.stack.sql(query, project.id)]


def test_the_same_file_again_changes_nothing(project):
    import_tasks(project, "One", {"title": "Two", "after": ["one"]})
    before = project.events()
    again = import_tasks(project, "One", {"title": "Two", "after": ["one"]})
    assert not any(again.values())
    assert project.events() == before


def test_edits_add_update_reorder_and_cancel(project):
    import_tasks(project, "One", "Two", "Three")
    project.add("by-hand")
    result = import_tasks(project, {"title": "Three", "description": "More"}, "Four", "One")
    assert (result["added"], result["updated"], result["cancelled"]) == (
        ["four"],
        ["three"],
        ["two"],
    )
    assert claimable(project) == ["three", "four", "one", "by-hand"]


def test_a_task_that_comes_back_is_reopened_unless_a_person_cancelled_it(project):
    import_tasks(project, "One", "Two")
    project.post("tasks/two/cancel")
    import_tasks(project, "Two")
    assert import_tasks(project, "One", "Two")["added"] == ["one"]
    assert project.statuses() == {"one": "todo", "two": "cancelled"}


def test_a_ticked_task_satisfies_whatever_comes_after_it(project):
    import_tasks(project, "One", {"title": "Two", "after": ["one"]})
    project.add("by-hand", after=["one"])
    assert import_tasks(project, "Two", ticked=["one"])["cancelled"] == ["one"]
    assert claimable(project) == ["two", "by-hand"]


def test_a_finished_task_with_a_link_in_its_title_is_not_repeated_when_spelt_better(project):
    def linked(verb):
        title = f"{verb} [the mail](https://example.com/mail)"
        return {"key": title_key(title), "title": title}

    import_tasks(project, linked("Recieve"))
    finish(project, "recieve-the-mail")
    assert import_tasks(project, linked("Receive"))["added"] == []


def test_a_finished_task_is_not_repeated_when_renumbered_given_an_id_or_spelt_better(project):
    import_tasks(project, {"key": "1", "title": "Parse"}, "Cache it", "Recieve the mail")
    for key in ("1", "cache-it", "recieve-the-mail"):
        finish(project, key)
    edited = [{"key": "1", "title": "New"}, {"key": "2", "title": "Parse"}]
    edited += [{"key": "cache", "title": "Cache it"}, "Receive mail"]
    assert len(import_tasks(project, *edited)["added"]) == 1
    assert [project.task(key)["title"] for key in claimable(project)] == ["New"]
    assert import_tasks(project, *edited)["added"] == []


def test_a_similar_title_is_new_work_with_a_warning(project):
    import_tasks(project, "Add the login page")
    finish(project, "add-the-login-page")
    result = import_tasks(project, "Add the logout page")
    assert result["added"] == ["add-the-logout-page"]
    assert "Add the login page" in result["warnings"][0]


def test_two_files_may_use_the_same_labels(project):
    import_tasks(project, {"key": "T001", "title": "Search"}, source="specs/1/tasks.md")
    finish(project, "T001")
    second = [
        {"key": "T001", "title": "Export"},
        {"key": "T002", "title": "Print", "after": ["T001"]},
    ]
    assert import_tasks(project, *second, source="specs/2/tasks.md")["added"] == ["T001-2", "T002"]
    assert project.task("T002")["waiting_on"] == ["T001-2"]
    assert import_tasks(project, *second, source="specs/2/tasks.md")["added"] == []


def test_a_renamed_file_keeps_its_tasks(project):
    import_tasks(project, "One", "Two", "Three")
    finish(project, "one")
    result = import_tasks(project, "One", "Two", ticked=["three"], source="BACKLOG.md")
    assert (result["added"], claimable(project)) == ([], ["two"])


def test_a_story_follows_its_file_and_a_promotion_outlasts_it(project):
    def with_story(ready):
        story = {"key": "s", "title": "S", "ready": ready}
        import_tasks(project, {"title": "One", "story": "s"}, stories=[story])
        return claimable(project)

    assert (with_story(False), with_story(True), with_story(False)) == ([], ["one"], [])
    project.post("stories/s/promote")
    assert with_story(False) == ["one"]


def test_a_broken_backlog_is_refused_whole(project):
    tasks = [{"key": a, "title": a, "after": [b]} for a, b in ("ab", "ba")]
    body = {"backlog": {"source": "TODO.md", "tasks": tasks}, "activate": {}}
    assert "cycle" in project.request("POST", "import", json=body).json()["detail"]
    assert (project.statuses(), project.get()["status"]) == ({}, "paused")


@pytest.fixture
def save(project, tmp_path):
    """Return a function that writes a file and imports it, as the CLI does."""

    def post(path, answer, body):
        response = project.request("POST", path, json=msgspec.to_builtins(body))
        if response.is_error:
            raise InvalidError(response.json()["detail"])
        return msgspec.json.decode(response.content, type=answer)

    def save(text, name="TODO.md"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        file = BacklogFile(path, Repository("", tmp_path.resolve()), in_order=False)
        api = SimpleNamespace(post=post, each=lambda path, _: project.get(path))
        return file.send(SimpleNamespace(api=api, path=str))

    return save


def finish_all(project, imported):
    for key in imported.added:
        finish(project, key)


def spec_kit_file(feature):
    return f"# Tasks: {feature}\n- [ ] T001 Add {feature}\n- [ ] T002 Run quickstart.md validation"


SEARCH = "## Search\n- [ ] Add tests\n  for search\n"
EXPORT = "## Export\n- [ ] Add tests\n  for export\n"


def test_a_finished_task_that_its_file_still_holds_is_not_another_files_task(project, save):
    finish_all(project, save(spec_kit_file("search"), "specs/001/tasks.md"))
    assert save(spec_kit_file("export"), "specs/002/tasks.md").added == ["T001-2", "T002-2"]
    assert save(spec_kit_file("search"), "specs/001/tasks.md").added == []
    assert save(spec_kit_file("export"), "specs/002/tasks.md").added == []


def test_a_finished_task_from_a_file_that_is_gone_is_taken_with_a_warning(project, save, tmp_path):
    finish_all(project, save(spec_kit_file("search"), "specs/001/tasks.md"))
    (tmp_path / "specs/001/tasks.md").unlink()
    result = save(spec_kit_file("export"), "specs/002/tasks.md")
    assert result.added == ["T001-2"]
    assert result.warnings[0].startswith("specs/002/tasks.md:3: ")
    assert '"id: T002-again"' in result.warnings[0]
    advised = spec_kit_file("export") + " for export\n  id: T002-again"
    assert save(advised, "specs/002/tasks.md").added == ["T002-again"]


@pytest.mark.parametrize("left_behind", [None, "- [ ] Other", "- [ ] A\n- [ ] B\n- [ ] C"])
def test_finished_tasks_follow_a_rename_a_move_or_a_copy(project, save, tmp_path, left_behind):
    finish_all(project, save("- [ ] A\n- [ ] B\n- [ ] C"))
    old = tmp_path / "TODO.md"
    old.write_text(left_behind) if left_behind else old.unlink()
    result = save("- [ ] A\n- [ ] B\n- [ ] C\n- [ ] D", "BACKLOG.md")
    assert (result.added, len(result.warnings)) == (["d"], 3 if left_behind else 0)


@pytest.mark.parametrize(("old", "new"), [("for search", "for payments"), ("", "")])
def test_the_same_title_under_another_taskmaster_tag_is_new_work(project, save, tmp_path, old, new):
    tags = {"master": old, "pay": new}
    text = json.dumps(
        {t: {"tasks": [{"id": 1, "title": "Test", "description": d}]} for t, d in tags.items()}
    )
    finish_all(project, save(text, "tasks/tasks.json"))
    (tmp_path / "state.json").write_text('{"currentTag": "pay"}')
    assert save(text, "tasks/tasks.json").added == ["pay-1"]
    assert save(text, "tasks/tasks.json").added == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (SEARCH, EXPORT),
        (SEARCH, "## Search\n- [x] Add tests\n## Export\n- [ ] Add tests"),
        (SEARCH, SEARCH + EXPORT),
        (
            SEARCH,
            "## Search\n- [ ] Add tests\n  for filters\n## Done\n- [x] Add tests\n  for search",
        ),
        ("## Search\n- [ ] Add tests", "## Export\n- [ ] Add tests\n## Search\n- [ ] Add tests"),
        ("# A\n## Tests\n- [ ] Add", "# B\n## Tests\n- [ ] Add\n# A\n## Tests\n- [ ] Add"),
    ],
)
def test_a_second_task_with_a_finished_ones_title_is_done_once(project, save, before, after):
    finish_all(project, save(before))
    result = save(after)
    (added,) = result.added
    assert project.task(added)["description"] != "for search"
    assert project.task(added)["story"] != "a-tests"
    finish_all(project, result)
    again = save(after)
    assert (again.added, again.warnings) == ([], [])


def test_a_finished_task_is_followed_through_one_edit_after_another(project, save):
    finish_all(project, save(SEARCH))
    moved = save(SEARCH.replace("Search", "Later"))
    rewritten = save("## Later\n- [ ] Add tests\n  with pytest")
    assert (moved.added, moved.warnings, rewritten.added) == ([], [], [])
    assert rewritten.warnings[0].startswith("TODO.md:2: ")


def test_a_renamed_heading_and_a_corrected_word_do_not_repeat_a_finished_task(project, save):
    finish_all(project, save("## This week\n- [ ] Add export\n  Write a CSV file"))
    assert save("## Release 2\n- [ ] Add export\n  Writes a CSV file").added == []


def block_with_work(project, key):
    project.stack.sql(
        """UPDATE tasks SET status = 'blocked', block_origin = 'code', block_reason = 'No',
               work_base = 'a', work_commit = 'b', feedback = 'Fix it', note = 'Hint'
           WHERE project = $1 AND key = $2""",
        *(project.id, key),
    )


def list_saved_state(project, key):
    """Return whichever of its saved work, feedback and note the task still has."""
    query = "SELECT work_commit, feedback, note FROM tasks WHERE project = $1 AND key = $2"
    return list(filter(None, project.stack.sql(query, project.id, key)[0].values()))


@pytest.mark.parametrize(
    ("title", "deleted", "key", "kept"),
    [
        ("Fix the README typo", True, "T001-2", 0),
        ("Fix the README typo", False, "T001", 0),
        ("Add telemetry", True, "T001", 3),
        ("Add opt-in telemetry", False, "T001", 3),
    ],
)
def test_saved_work_and_notes_stay_only_with_the_same_work(
    project, save, title, deleted, key, kept
):
    save("- [ ] T001 Add telemetry")
    block_with_work(project, "T001")
    if deleted:
        save("- [ ] T002 Other")
    result = save(f"- [ ] T001 {title}")
    assert ([*result.added, *result.updated], len(list_saved_state(project, key))) == ([key], kept)
    assert save(f"- [ ] T001 {title}").added == []


@pytest.mark.parametrize(
    "after", ["parse", "Read, then write", "parse and ticked", "parse, ticked"]
)
def test_a_finished_task_that_has_left_the_file_satisfies_after(project, save, after):
    finish_all(project, save("- [ ] Read, then write\n  id: parse"))
    save(f"- [x] Ticked\n- [ ] Cache\n  after: {after}")
    assert (claimable(project), project.task("cache")["after"]) == (["cache"], ["parse"])


def test_an_after_that_names_no_finished_task_refuses_the_file_by_line(project, save):
    save("- [ ] Parse\n- [ ] Waiting")
    finish(project, "parse")
    with refused('TODO.md:2: "b" comes after "prase", which is not a task. Did you mean "parse"?'):
        save("- [ ] B\n  after: prase")
    with refused("waiting is neither in this file nor finished"):
        save("- [ ] B\n  after: waiting")
    assert project.statuses() == {"parse": "done", "waiting": "todo"}


def test_a_dry_run_refuses_an_after_that_is_not_in_the_file(tmp_path):
    (tmp_path / "TODO.md").write_text("- [ ] B\n  after: parse")
    with refused('TODO.md:2: "b" comes after "parse", which is not a task. A dry run sees only'):
        BacklogFile(tmp_path / "TODO.md", None, in_order=False).parse_for_dry_run()


def test_an_edit_rewrites_what_a_task_asks_and_only_the_dependencies_that_differ(project):
    import_tasks(project, "One", "Two", "Three", {"title": "Last", "after": ["one", "two"]})
    last = {"title": "Last", "after": ["two", "three"], "allow": ["test-removal"], "check": "true"}
    edited = (last, {"title": "One", "description": "More"}, "Two", "Three")
    assert import_tasks(project, *edited)["updated"] == ["last", "one"]
    query = """SELECT key, description, allow, check_command, ARRAY(
                   SELECT file_key FROM dependencies JOIN tasks a ON a.id = after
                   WHERE task = t.id ORDER BY a.id)
               FROM tasks t WHERE project = $1 ORDER BY position LIMIT 2"""
    assert [tuple(row.values()) for row in project.stack.sql(query, project.id)] == [
        ("last", "", ["test-removal"], "true", ["two", "three"]),
        ("one", "More", [], None, []),
    ]
    assert not any(import_tasks(project, *edited).values())


def test_a_key_that_is_reused_for_other_work_starts_with_no_spending(project):
    def send(title):
        project.post("import", backlog={"source": "a.md", "tasks": [{"key": "t1", "title": title}]})
        return project.task("t1")["cost_micros"]

    send("Add telemetry")
    project.stack.sql(
        """INSERT INTO costs (id, project, task, micros)
           SELECT gen_random_uuid(), project, id, 5000000 FROM tasks WHERE project = $1""",
        project.id,
    )
    assert send("Add opt-in telemetry") == 5_000_000
    assert send("Fix the README") is None
    assert project.get()["day_cost_micros"] == 5_000_000
