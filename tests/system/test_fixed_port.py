"""Two agents work on a project whose test binds a fixed port."""

import shlex
import socket
import sys

# The first run to get the port keeps it until another has failed to, so a clash is certain.
TESTS = """
import os, socket, sys, time
port, clashed = int(sys.argv[1]), sys.argv[2]
with socket.socket() as server:
    try:
        server.bind(("127.0.0.1", port))
        while not os.path.exists(clashed):
            time.sleep(0.05)
        passed = not os.path.exists("broken")
    except OSError:
        open(clashed, "w").close()
        passed = False
failure = "" if passed else "<failure message='No answer'/>"
with open("report.xml", "w") as report:
    report.write(f"<testsuite><testcase classname='app' name='serves'>{failure}</testcase>")
    report.write("<testcase classname='app' name='adds'/></testsuite>")
sys.exit(not passed)
"""


def test_breaking_change_does_not_land_and_good_ones_are_not_rejected(project, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (tmp_path / "serve.py").write_text(TESTS)
    arguments = (sys.executable, "-IS", tmp_path / "serve.py", port, tmp_path / "clashed")
    project.set(test=shlex.join(map(str, arguments)), junit="report.xml")
    for key, script in {"one": "work", "two": "work", "breaks": "touch broken"}.items():
        project.add(key, script)

    statuses = project.run(agents=2, max_gate_corrections=0)

    assert statuses == {"one": "done", "two": "done", "breaks": "blocked"}
    assert "serves fails, but did not on the target" in str(project.task("breaks"))
    assert len(project.events("tests.clashed")) == 1
    assert project.ask_gates("check")["status"] == "done"
    assert "one at a time" in str(project.get("report")["warnings"])
    assert project.stack.sql("SELECT * FROM suite_locks WHERE project = $1", project.id) == []
