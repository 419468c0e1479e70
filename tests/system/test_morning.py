"""The report and `wakeful review`, on one night that has every kind of task."""

import re

from tests.support.terminal import Terminal
from tests.system.test_flags_and_holds import OBSOLETE, REMOVE, TESTS

_EXPECTS = "def test_total():\n    assert total([]) == 0\n"
_LONG = """seq 100 > long.txt; printf '\\033]0;title\\007%s' $R > odd.txt
printf %s '{"summary": "It counts.\\nTo a hundred."}' > "$WAKEFUL_RESULT_FILE" """


def test_a_night_is_reported_and_reviewed_in_two_sittings_and_merged(project, cli):
    project.repository.commit({"test_shop.py": TESTS + OBSOLETE, "test_total.py": _EXPECTS})
    project.add("long", _LONG)
    project.add("unwanted")
    project.add("expects", "work; sed -i 's/== 0/is None/' test_total.py")
    project.add("held", REMOVE)
    project.add("asks", """[ $R = 1 ] && result '{"question": "Which colour?"}'; work""")
    project.run(base="main")
    project.post("pause")

    report = cli("report")
    titles = re.findall(r"^(\w.*) \(\d+\)$", report, re.MULTILINE)
    assert titles[:3] == ["Questions", "Held for your approval", "Flagged"]
    assert re.search(r"== 0` became `.*is None`", report.partition("Landed on")[0])
    two_lines = "  long  Do long  (2 files, +101 -0, cost unknown)\n    | It counts. To a hundred."
    assert f"{two_lines}\n  unwanted" in report, report
    assert project.scripts.settings["test"] not in report
    assert "needs a terminal" in cli("review", status=2)

    with Terminal("review") as terminal:
        assert "Which colour?" in terminal.press("")
        terminal.press("n", "Your answer: ")
        assert "test_obsolete" in terminal.press("Blue.\rOr green.\r")
        assert "Or green." in project.task("asks")["note"]
        assert "is None" in terminal.press("p")
        assert "Press d for all" in terminal.press("a")
        assert "+100\n" in terminal.press("d")
        assert b"\x1b]" not in terminal.raw
        assert terminal.finish("\x03") == (130, "\nTo go on where you stopped: wakeful review\n")
    assert [task["key"] for task in cli("review --json")] == ["long", "unwanted"]

    with Terminal("review") as terminal:
        assert "1 of 2  long" in terminal.press("")
        terminal.press("r", "What should change? ")
        assert "folded into its commit" in terminal.press("Stop at ten.\r")
        terminal.press("v", "[y/N] ")
        assert "Still to be revised: long" in terminal.press("y", "Merge 3 tasks into main? [y/N] ")
        project.run()
        status, rest = terminal.finish("y")
        assert (status, "there is new work of asks, long" in rest) == (1, True), rest
        assert "long.txt" not in project.repository.files("main")
    project.post("pause")
    for key in ("asks", "long"):
        project.post(f"tasks/{key}/accept")
    project.ask_gates("tasks/long/revise", note="Stop at nine.")

    with Terminal("review") as terminal:
        terminal.press("", "[y/N] ")
        status, rest = terminal.finish("y")
        assert (status, "Merged 4 commits into main" in rest) == (0, True)
    assert {"long.txt", "unwanted.txt"} & project.repository.files("main") == {"long.txt"}
    assert project.task("long-revision")["description"] == "Stop at nine."
