"""Patches are counted as git counts them, and shown with nothing hidden."""

from tests.support.repository import Repository
from wakeful.domain.change_size import ChangeSize, measure
from wakeful_cli.output.diff import diff_lines


def test_lines_that_look_like_headers_are_counted_and_shown(tmp_path):
    repository = Repository(tmp_path / "shop")
    repository.commit({"a.sql": "-- old\nsame\n", "moved": "one\ntwo\n", "gone": "x\n"})
    edits = {"a.sql": "++ new\nsame\ndiff --git a\u202e b", "logo": "\0\1", "empty": ""}
    repository.commit(edits | {"moved": None, "here": "one\ntwo\n", "gone": None})
    options = ("diff-tree", "-r", "--find-renames", "HEAD~", "HEAD")
    patch = repository.git(*options, "--patch", "--binary") + "\n"

    counted = repository.git(*options, "--shortstat").split()
    assert measure(patch.encode()) == ChangeSize(*(int(word) for word in counted if word.isdigit()))
    shown = [text for text, _ in diff_lines(patch)]
    assert {"--- old", "+++ new", "+diff --git a<U+202E> b", "binary file"} <= set(shown)
    assert not [text for text in shown if text.startswith(("index ", "literal ", "+++ b/"))]
