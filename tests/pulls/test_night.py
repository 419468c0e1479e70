"""Whole runs of the `wakeful` command in a clone, from a forge's issues to its pull requests."""

import asyncio
import subprocess
import time

import asyncpg
import pytest

from tests.forges.hosted import OUTSIDER
from tests.support.fsync import set_synchronous_commit
from tests.support.user import User, statuses
from tests.support.waiting import until

FORGE = "gitea"
LABEL = "wakeful"

pytestmark = pytest.mark.stack


@pytest.fixture
def hosted(server, tmp_path):
    return server.host(tmp_path / "owner")


@pytest.fixture
def user(hosted, tmp_path):
    user = User(tmp_path, tmp_path / "home")
    set_synchronous_commit(user.home, False)
    hosted.adopt(user.repository)
    user.variables |= {"WAKEFUL_FORGE_TOKEN": hosted.token, "WAKEFUL_FORGE_POLL_SECONDS": "2"}
    yield user
    user.clean_up()
    user.run("down")


@pytest.fixture
def bus(user):
    with user.keep_bus_running() as stack:
        yield stack


async def shorten_poll_backoff(database_url):
    """Bring the next poll back to the usual interval. Wakeful polls a slow forge less often."""
    database = await asyncpg.connect(database_url)
    try:
        assert not await database.fetch("SELECT FROM projects WHERE forge_due > now() + '15 min'")
        await database.execute(
            "UPDATE projects SET forge_due = now() + '2s' WHERE forge_due > now() + '2s'"
        )
    finally:
        await database.close()


# Every push to the real Gitea takes seconds on a busy machine, and this test makes many.
@pytest.mark.timeout(480)
@pytest.mark.extended
def test_five_issues_become_five_pull_requests_that_merge_in_order(user, hosted, request):
    hosted.protect(statuses=["wakeful/qa", "wakeful/secops"])
    bodies = ["", "Depends on #1.", "after: #1\npriority: high", "This depends on #2 and #3", ""]
    issues = [hosted.create_issue(f"Part {n}", body, [LABEL]) for n, body in enumerate(bodies, 1)]
    hosted.create_issue("Not for Wakeful")
    user.scripts.write(
        "default", 'env > "$C/environment"; echo "$K $R" | tee -a log.txt > "$K.txt"'
    )
    user.scripts.write("issue-5", "work")
    user.scripts.write("issue-3", "work")
    main = user.repository.tip("main")

    assert "5 open issues" in user.run("doctor", "--issues", LABEL)
    untouched = user.run_json("project", "show")
    assert (untouched["counts"], untouched["settings"]["forge"]) == ({}, None)
    report = user.run_json("run", "--issues", LABEL, "--deliver", "pr")
    assert statuses(report) == {f"issue-{n}": "approved" for n in issues}
    numbers = {task["key"]: task["pull_request"]["number"] for task in report["tasks"]}
    assert len(hosted.pulls()) == 5
    assert all(f"Closes #{n}\n" in hosted.pull(numbers[f"issue-{n}"]).body for n in issues)
    assert user.repository.git("for-each-ref", "--format=%(objectname)") == main

    reviewed = hosted.tip("wakeful/task/issue-3")
    hosted.request_changes(numbers["issue-3"], "Say it louder.")
    user.scripts.write("issue-3", "echo LOUDER > issue-3.txt")
    # The stack has stopped after each command so far. From here on the test needs its database.
    bus = request.getfixturevalue("bus")
    watching = user.start("run", "--issues", LABEL, "--watch")
    until(lambda: any(key == "issue-3" and n == "2" for key, n, *_ in user.scripts.rounds()))
    assert "Say it louder." in user.scripts.prompt("issue-3", 2)

    def is_ready(key):
        """Return whether the pull request is into main, corrected, green, and has one commit."""
        pull = hosted.call("GET", f"/pulls/{numbers[key]}")
        head = pull["head"]["sha"]
        if pull["base"]["ref"] != "main" or head == reviewed:
            return False
        if [state for state, _ in hosted.statuses(head).values()] != ["success"] * 2:
            return False
        hosted.fetch()
        return hosted.git("rev-list", f"origin/main..origin/{pull['head']['ref']}") == head

    def wait_until_ready(key):
        def check():
            asyncio.run(shorten_poll_backoff(bus.database_url))
            # Each check keeps Gitea busy, and so slows the work that it waits for.
            return is_ready(key) or time.sleep(1)

        until(check)

    for key in sorted(numbers):
        wait_until_ready(key)
        hosted.merge(numbers[key], delete_branch=True)
    until(lambda: not any(map(hosted.is_open, issues)))
    watching.terminate()
    output = "".join(user.finish(watching, 143))

    assert set(user.run_backlog("--issues", LABEL).values()) == {"done"}
    assert [pull.state for pull in hosted.pulls()] == ["merged"] * 5
    assert hosted.files() == {"log.txt", *(f"issue-{n}.txt" for n in issues)}
    assert hosted.git("show", "origin/main:issue-3.txt") == "LOUDER"
    hosted.git("checkout", "--quiet", "--detach", "origin/main")
    subprocess.run(["sh", user.scripts.folder / "check"], cwd=user.folder / "owner", check=True)

    # The home has the database's files, which hold the events, and the workspace's git configs.
    user.run("down")
    for place in (user.home, user.scripts.folder, user.repository.path):
        assert subprocess.run(["grep", "-rlF", hosted.token, place]).returncode == 1
    assert hosted.token not in output


@pytest.mark.extended
def test_a_watching_run_takes_new_issues_and_says_where_one_is_stuck(user, hosted):
    user.scripts.write("issue-1", "echo 'I give up, @owner.'; exit 1")
    watching = user.start("run", "--issues", LABEL, "--watch")
    until(lambda: "Watching for new tasks" in watching.stdout.readline())
    stuck = hosted.create_issue("Too hard", labels=[LABEL])
    (comment,) = until(lambda: hosted.comments("issue", stuck))
    assert "```text\n" in comment and "I give up, @owner." in comment
    easy = hosted.create_issue("Easy", "check: touch planted && false", [LABEL], by=OUTSIDER)
    until(lambda: hosted.tip("wakeful/integration"))
    assert "Opened http" in user.run("merge")
    watching.terminate()
    assert "has no write access" in "".join(user.finish(watching, 143))
    (pull,) = hosted.pulls()
    assert f"Closes #{easy}" in pull.body and f"#{stuck}" not in pull.body
    assert len(hosted.comments("issue", stuck)) == 1


@pytest.mark.parametrize("server", ["gitlab"], indirect=True)
@pytest.mark.extended
def test_a_project_moves_from_its_folder_to_the_forge_with_its_history(user, hosted, bus):
    user.write("TODO.md", "- [ ] one\n")
    assert user.run_backlog("TODO.md") == {"one": "done"}
    user.write("TODO.md", "- [ ] one\n- [ ] two\n")
    refusal = user.run("run", "TODO.md", "--deliver", "pr", status=2)
    assert "has work that is not on the forge" in refusal
    user.run("merge")
    hosted.git("fetch", str(user.repository.path), "main")
    hosted.git("push", hosted.url, "FETCH_HEAD:main")
    assert user.run_backlog("TODO.md", "--deliver", "pr") == {"one": "done", "two": "approved"}
    assert hosted.pulls()[0].title == "two"
    issue = hosted.create_issue("Done elsewhere", labels=[LABEL])
    hosted.commit(f"wakeful/task/issue-{issue}", {"theirs.txt": "theirs\n"})
    hosted.open_pull(f"wakeful/task/issue-{issue}")
    assert "from another home" in user.run("run", "--issues", LABEL)
    assert user.run_json("project", "show")["settings"]["follow_issues"] is False
    del user.variables["WAKEFUL_FORGE_TOKEN"]
    assert "Pull requests, in the order to merge them (1)" in user.run("report")
    assert "WAKEFUL_FORGE_TOKEN is not set" in user.run("run", status=2)
