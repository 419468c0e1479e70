"""Validation of backlogs, task keys, and decoding of backlog files."""

import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wakeful.backlogs import read_backlog
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.keys import is_key, make_key
from wakeful.schemas.backlog import (
    MAX_BYTES,
    MAX_TASK_BYTES,
    MAX_TASKS,
    Backlog,
    BacklogStory,
    BacklogTask,
)
from wakeful.schemas.backlog_validation import validate

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)

SAMPLE = """\
# Release 2.1

## Faster search
The café's menu is the slow case.

- [ ] Parse the query once
  id: parse
- [ ] Cache the parsed query
  Keep the last 1,000.
  after: parse
- [x] Measure it

## Export to PDF (draft)
- [ ] Choose a library
"""


class BacklogFile:
    """Writes a backlog file, reads it back, and offers convenient views of the result."""

    def __init__(self, path: Path, content: str | bytes | None = None, **options) -> None:
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        result = read_backlog(path, **options)
        self.backlog = result.backlog
        self.warnings = [warning.removeprefix(f"{path}:").strip() for warning in result.warnings]
        self.tasks = {task.key: task for task in self.backlog.tasks}
        self.stories = {story.key: story for story in self.backlog.stories}
        self.keys = list(self.tasks)
        self.titles = [task.title for task in self.backlog.tasks]
        self.after = {key: sorted(task.after) for key, task in self.tasks.items()}
        self.drafts = [
            key
            for key, task in self.tasks.items()
            if task.story and not self.stories[task.story].ready
        ]

    @property
    def warned_lines(self) -> list[int]:
        return [int(warning.partition(":")[0]) for warning in self.warnings]


def refused(message: str):
    return pytest.raises(InvalidError, match=re.escape(message))


def task(key: str, **fields) -> BacklogTask:
    return BacklogTask(**{"key": key, "title": key.upper(), **fields})


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        SAMPLE.replace("\n", "  \n"),
        SAMPLE.replace("\n  ", "\n\t"),
        SAMPLE.replace("\n  ", "\n\u00a0\u00a0"),
        SAMPLE.replace(" ", "\u00a0"),
        SAMPLE.replace("- [", "* ["),
        SAMPLE.replace("- [ ]", "-[]"),
        SAMPLE.replace("- [", "- \\["),
        SAMPLE.replace("## Export", "\x1b[1m## Export\x1b[0m"),
        SAMPLE.rstrip(),
    ],
    ids=range(12),
)
def test_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert (
        BacklogFile(tmp_path / "b.md", saved).backlog
        == BacklogFile(tmp_path / "b.md", SAMPLE).backlog
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.md", SAMPLE.encode("cp1252"), "b.md:4: this is not UTF-8 text"),
        ("b.md", SAMPLE.encode("utf-16"), "b.md:1: this is not UTF-8 text"),
        ("b.md", b"- [ ] A\n- [ ] \0", "b.md:2: there is a NUL"),
        ("b.xlsx", b"PK", "Save its sheet of tasks as CSV"),
    ],
    ids=["cp1252", "utf-16", "nul", "workbook"],
)
def test_file_that_is_not_utf8_text_is_refused_with_the_cause(tmp_path, name, content, message):
    with refused(message):
        BacklogFile(tmp_path / name, content)


def test_missing_file_and_folder_are_refused_by_name(tmp_path):
    for path in (tmp_path / "nowhere.md", tmp_path):
        with refused(f"Cannot read the backlog {path}"):
            read_backlog(path)


def test_file_past_the_size_limit_is_refused(tmp_path):
    path = tmp_path / "b.md"
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with refused("more than 50 MB"):
        read_backlog(path)


def test_backlog_past_the_task_limit_is_refused():
    with refused("more than 100,000 tasks"):
        validate(Backlog(source="b.md", tasks=[task("a")] * (MAX_TASKS + 1)))


def test_reader_stops_at_the_task_limit_and_counts_no_ticked_item(tmp_path, monkeypatch):
    monkeypatch.setattr("wakeful.backlogs.parsed_backlog.MAX_TASKS", 2)
    assert BacklogFile(tmp_path / "b.md", "- [ ] A\n- [x] B\n- [ ] C").keys == ["a", "c"]
    with refused("tasks, the limit"):
        BacklogFile(tmp_path / "b.md", "- [ ] A\n- [ ] B\n- [ ] C")


def test_task_past_its_text_limit_is_refused_by_line(tmp_path):
    at_the_limit = "- [ ] A\n- [ ] B\n  " + "x" * (MAX_TASK_BYTES - 1)
    assert BacklogFile(tmp_path / "b.md", at_the_limit).keys == ["a", "b"]
    with refused('b.md:2: the task "b" has 65,537 bytes'):
        BacklogFile(tmp_path / "b.md", at_the_limit + "x")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tasks": [task("a"), task("a")]}, 'the key "a" is already used'),
        ({"tasks": [task("a", title=" ")]}, 'the task "a" has no title'),
        ({"tasks": [task("../a")]}, "cannot be a key"),
        ({"tasks": [task("-rf")]}, "cannot be a key"),
        ({"tasks": [task("a\x1b[2J")]}, r'"a\x1b[2J" cannot be a key'),
        ({"tasks": [task("a", module="a b")]}, "cannot be the name of a module"),
        ({"tasks": [task("a", description="\ud800")]}, "broken Unicode"),
        ({"tasks": [task("a", line=2**40)]}, "impossible line number"),
        ({"tasks": [task("a", after=["a"])]}, "comes after itself"),
        ({"tasks": [task("parse"), task("b", after=["prase"])]}, 'Did you mean "parse"?'),
        ({"tasks": [task("a", after=["b"]), task("b", after=["a"])]}, "a cycle"),
        ({"tasks": [task("a", story="s")]}, "which is not listed"),
        ({"tasks": [task("a")], "ticked": ["a"]}, "both as ticked and as still to do"),
        ({"tasks": [], "stories": [BacklogStory(key="s", title="S")] * 2}, "is listed twice"),
    ],
)
def test_backlog_from_any_client_must_obey_the_rules(fields, message):
    with refused(message):
        validate(Backlog(source="b.md", **fields))


@pytest.mark.parametrize(
    ("title", "key"),
    [
        ("Don't cache the `query`!", "dont-cache-the-query"),
        ("Support C++", "support-cpp"),
        ("Support C#", "support-csharp"),
        ("Добавить вход", "добавить-вход"),
        ("添加登录", "添加登录"),
        ("लॉगिन जोड़ें", "लॉगिन-जोड़ें"),
        ("Cafe\u0301", "café"),
    ],
)
def test_key_comes_from_the_title_in_any_script(title, key):
    assert make_key(title) == key


def test_long_titles_and_titles_with_no_words_get_keys_of_their_own():
    titles = ["word " * 30 + "one", "word " * 30 + "two", "🎉", "🚀"]
    assert len({make_key(title) for title in titles}) == 4


@seeded
@given(st.text())
def test_any_title_gives_a_valid_key(title):
    assert is_key(make_key(title))


FRAGMENTS = {
    "b.md": "\n|\n|\n  |\n\t|- |- [ ] |- [x] |- [~] |1. |## |# Tasks:|A|B|T001 |T002 |2.1 |2. |[P] "
    "|id: |after: |check:|```|<!--|-->|~~|**|(draft)|Done|---|(|)|# Implementation Plan",
    "b.csv": '\n|\n|,|,|,|;|"|A|B|1|2|Done|Epic|Duplicate|Later',
}
HEADER = {"b.md": "", "b.csv": "Title,ID,Parent,Status,Type,Blocked by\n"}


@pytest.mark.parametrize("name", FRAGMENTS)
@seeded
@given(data=st.data())
def test_any_file_gives_a_valid_backlog_or_a_message_that_names_it(tmp_path, name, data):
    fragments = data.draw(
        st.lists(st.sampled_from(FRAGMENTS[name].split("|")), min_size=8, max_size=40)
    )
    try:
        backlog = BacklogFile(tmp_path / name, HEADER[name] + "".join(fragments)).backlog
    except InvalidError as error:
        assert str(error).startswith(str(tmp_path / name))
    else:
        validate(backlog)


@pytest.mark.parametrize(
    "no_task",
    [
        "- [ ] ~~C~~",
        "- [ ] C\n  Status: done",
        "- [ ]",
        "- A note\n  - [x] C",
        "```\n- [ ] C\n```",
        "<!--\n- [ ] C\n-->",
        "## Done\n- [ ] C",
    ],
)
def test_early_count_accepts_every_file_within_the_task_limit(tmp_path, monkeypatch, no_task):
    for module in ("parsed_backlog", "markdown"):
        monkeypatch.setattr(f"wakeful.backlogs.{module}.MAX_TASKS", 2)
    text = f"- [ ] A\n  id: first\n  - [ ] Step\n- [ ] B\n\n{no_task}\n"
    assert BacklogFile(tmp_path / "b.md", text).keys == ["first", "b"]
    with refused("tasks, the limit"):
        BacklogFile(tmp_path / "b.md", f"- [ ] Z\n  priority: never read\n{text}")
