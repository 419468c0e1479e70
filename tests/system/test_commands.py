"""The `wakeful` command against a running stack: what it prints, and what it refuses."""

import shlex
import sys

import pytest

from tests.support.stack import TOKEN
from tests.support.user import User, statuses

ESCAPE = "\x1b]0;owned\x07\x1b[2J"


@pytest.fixture
def user(stack, tmp_path):
    user = User(tmp_path, tmp_path / "home")
    user.variables |= {"WAKEFUL_API_URL": stack.api.url, "WAKEFUL_TOKEN": TOKEN}
    user.write("TODO.md", "- [ ] Parse\n")
    yield user
    user.clean_up()


def no_repository(user):
    (user.repository.path / ".git").rename(user.folder / "put away")


def no_commits(user):
    no_repository(user)
    user.repository.git("init", "--quiet")


def no_test_command(user):
    user.write("wakeful.toml", 'coder_command = "true"\n')


BAD_INPUT = {
    "is not a git repository": no_repository,
    "has no commits": no_commits,
    "TODO.md": lambda user: (user.repository.path / "TODO.md").unlink(),
    'TODO.md:3: "b" comes after "prase"': lambda user: user.write(
        "TODO.md", "- [ ] Parse\n- [ ] B\n  after: prase\n"
    ),
    'Did you mean "agents"': lambda user: user.configure(agnets=2),
    "wakeful.toml": lambda user: user.write("wakeful.toml", "test = [\n"),
    'base is "mian"': lambda user: user.configure(base="mian"),
    "--test": no_test_command,
    "--allow-red-base": lambda user: user.repository.commit({"old.bad": ""}),
}


@pytest.mark.parametrize("cause", BAD_INPUT)
@pytest.mark.sampled
def test_bad_input_has_exit_status_2_and_names_its_cause_before_any_coder_runs(user, cause):
    BAD_INPUT[cause](user)

    out, err = user.finish(user.start("run", "TODO.md", "--json"), 2)

    assert cause in err
    assert out == ""
    assert user.scripts.rounds() == []


def test_json_is_one_document_with_the_promised_fields(user):
    user.scripts.write("cache", "echo Stuck; exit 1")
    user.write("TODO.md", "## Search\n- [ ] Parse\n- [ ] Cache\n- [ ] Show\n  after: cache\n")

    preview = user.run_json("task", "import", "TODO.md", "--dry-run")
    reports = [
        user.run_json("run", "TODO.md", status=1),
        user.run_json("status"),
        user.run_json("report"),
    ]

    fields = {"key", "title", "description", "line", "module", "after", "story", "ready"}
    assert set(preview[0]) >= fields
    for report in reports:
        assert report["target"] == "wakeful/integration"
        assert statuses(report) == {"parse": "done", "cache": "blocked", "show": "todo"}
        parse, cache, show = report["tasks"]
        assert (parse["commit"], parse["cost_micros"]) == (user.repository.tip(), None)
        assert (cache["blocked"]["origin"], cache["rounds"], cache["corrections"]) == ("code", 1, 0)
        assert (show["after"], show["waiting_on"], show["module"]) == (["cache"], ["cache"], "main")
        agent = {"name": "dev-main", "state": "idle", "task": None, "consecutive_blocked": 1}
        assert report["agents"][0].items() >= agent.items()
    assert set(user.run_json("events")[0]) >= {"id", "at", "type", "actor", "agent", "task", "data"}
    for things in ("task", "story", "agent", "approval", "project"):
        assert isinstance(user.run_json(things, "list"), list)


def test_text_from_people_and_coders_stays_text(user):
    user.scripts.write("default", f"echo '{ESCAPE}[bold]gave up'; echo '{ESCAPE}' > a.txt; exit 1")
    user.write("TODO.md", "- [ ] <b>Tag</b> $(touch owned) [red]x\n  id: odd\n")

    output = [user.run("run", "TODO.md", status=1), user.run("events"), user.run("status")]
    output += [user.run("task", view, "odd") for view in ("show", "logs")]
    markdown = user.run("report", "--markdown")

    assert not [text for text in [*output, markdown] if "\x1b" in text or "\x07" in text]
    assert "$(touch owned) [red]x" in output[0]
    assert "[bold]gave up" in output[0]
    assert "<b>" not in markdown
    assert not list(user.folder.rglob("owned"))


@pytest.mark.extended
def test_a_person_inspects_reverts_reopens_and_cancels(user):
    user.run("run", "TODO.md")

    assert "+parse" in user.run("task", "diff", "parse")
    assert "qa" in user.run("task", "show", "parse")
    assert "done" in user.run("task", "cancel", "parse", status=1)
    assert 'no task "prase". Did you mean "parse"?' in user.run("task", "show", "prase", status=1)
    assert 'Did you mean "dev-main"?' in user.run("agent", "rearm", "dev-mian", status=1)
    user.run("project", "pause")
    user.run("task", "revert", "parse")
    assert user.repository.landed() == []
    user.run("task", "reopen", "parse")
    user.run("task", "cancel", "parse")
    assert statuses(user.run_json("status")) == {"parse": "cancelled"}


@pytest.mark.extended
def test_watch_takes_a_new_task_and_logs_follow_it_to_its_end(user):
    user.scripts.write("later", "echo Begun; pass later; work; echo Ended")
    user.scripts.hold("later")
    watch = user.start("run", "TODO.md", "--watch")
    while "Watching for new tasks" not in (line := watch.stdout.readline()):
        assert line

    user.run("task", "add", "Later")
    logs = user.start("task", "logs", "later", "--follow")
    while "Begun" not in (line := logs.stdout.readline()):
        assert line
    user.scripts.release()

    assert "Ended" in logs.stdout.read()
    user.finish(logs)
    assert user.repository.landed() == ["parse", "later"]
    watch.terminate()
    user.finish(watch, 143)


def test_init_writes_files_that_read_back_and_never_overwrites(user):
    (user.repository.path / "wakeful.toml").unlink()

    user.run("init")

    assert (user.repository.path / "TODO.md").read_text() == "- [ ] Parse\n"
    assert (user.repository.path / "wakeful.toml").exists()
    assert [task["key"] for task in user.run_json("task", "import", "TODO.md", "--dry-run")] == [
        "parse"
    ]


def test_project_show_says_what_is_detected(user):
    user.repository.commit({"Makefile": "test:\n\ttrue\n"})
    no_test_command(user)
    user.run("project", "add")

    rows = [" ".join(line.split()) for line in user.run("project", "show").splitlines()]

    assert {"test detected make test", "base detected main", "agents default 1"} <= set(rows)


def test_doctor_passes_a_sound_project_and_says_what_to_do_about_failing_tests(user):
    assert user.run_json("doctor")["ok"]
    checks = user.run_json("doctor", "--test", "none")["checks"]
    assert [check["result"] for check in checks if check["name"] == "tests"] == ["warning"]
    user.repository.commit({"old.bad": ""})

    (failed,) = [c for c in user.run_json("doctor", status=1)["checks"] if c["result"] == "failed"]

    assert "--allow-red-base" in failed["detail"]
    assert user.scripts.rounds() == []


@pytest.mark.extended
def test_folder_is_chosen_once_and_a_base_with_no_passing_test_needs_checks(user):
    files = {"pyproject.toml": '[project]\nname = "a"\n', "test_a.py": "def test_a(): assert 0\n"}
    repository, api = user.repository, user.repository.path / "api"
    repository.commit({f"{to}/{name}": files[name] for to in ("api", "web") for name in files})
    repository.commit({".gitignore": ".env\n"})
    user.write("api/.env", "DEBUG=1\n")
    user.write("wakeful.toml", 'coder_command = "echo Done > api/NOTES"\n')
    test = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest"
    first = ("run", "../TODO.md", "--setup", "none", "--test", test, "--sandbox", "off")

    user.write("TODO.md", "- [ ] Write notes\n")
    refused = user.run(*first, cwd=api, status=2)
    user.write("TODO.md", "- [ ] Write notes\n  check: test -f NOTES\n")
    landed = user.run(*first, cwd=api)
    elsewhere = user.run("doctor", "--allow-red-base", cwd=repository.path / "web")

    assert "No test passes on base" in refused
    assert "Git ignores api/.env" in refused and "Git ignores" not in landed
    assert "Setup and tests run in api" in landed
    assert "No test passes on base" in landed
    assert "You are in web, but setup and tests run in api" in elsewhere
    assert "api/test_a.py::test_a" in elsewhere
