"""From a goal to a merge, through the `wakeful` command, with Claude Code and a scripted model."""

import asyncio
import re
import shlex

import pytest

from tests.coders import real_programs
from tests.coders.model_server import ModelServer, Refuse, Say, Shell
from tests.support.fsync import set_synchronous_commit
from tests.support.user import User, statuses
from tests.support.waiting import until
from wakeful.sandbox import sandbox_problem

pytestmark = pytest.mark.stack

GOAL = "Greet people, and say goodbye"
NOTE = "Say Good morning instead."
PLAN = """\
## Questions
- In which language? Assumed: English.

## Manners
- [ ] Add a greeting
  `sh greet.sh Ada` prints a greeting for Ada.
  id: greet
  check: `sh greet.sh Ada | grep Ada`
- [ ] Add a farewell
  `sh visit.sh Ada` greets Ada, and then prints Goodbye.
  id: visit
  after: greet
"""
FOLLOW_UP = '{"follow_ups": [{"title": "Describe the scripts in the README"}]}'


def write(text, file):
    return f"printf %s {shlex.quote(text)} > {file}"


def model(request):
    """Run one command for each prompt. The first plan names a task that does not exist."""
    if not request.tools or request.turn:
        return Say("That is done.")
    if GOAL in request.text:
        plan = (
            PLAN if "is not a task" in request.text else PLAN.replace("after: greet", "after: hi")
        )
        file = re.search(r"wakeful-plan-\w+\.md", request.text)[0]
        return Shell(f"echo scribble >> README.md; {write(plan, file)}")
    if "# Task greet" in request.text:
        words = "Good morning" if NOTE in request.text else "Hello"
        return Shell(write(f'echo "{words}, $1"\n', "greet.sh"))
    visit = write('sh greet.sh "$1"\necho Goodbye\n', "visit.sh")
    return Shell(f"{visit}; {write(FOLLOW_UP, '$WAKEFUL_RESULT_FILE')}")


@pytest.fixture
def user(tmp_path):
    real_programs.require("claude")
    if problem := asyncio.run(sandbox_problem()):
        pytest.skip(problem)
    home = tmp_path / "wakeful"
    set_synchronous_commit(home, False)
    user = User(tmp_path, home)
    with ModelServer(model) as server, ModelServer(lambda request: Refuse(403)) as dead_end:
        offline = real_programs.offline_variables(tmp_path / "home", dead_end.url)
        # The launcher must still find Postgres and NATS.
        path = f"{offline['PATH']}:{user.variables['PATH']}"
        user.variables = offline | {"PATH": path, "WAKEFUL_HOME": str(home)}
        settings = {"coder": "claude", "model": "claude-sonnet-5-5", "model_url": server.url}
        settings |= {"sandbox": "required", "test": "for f in *.sh; do sh -n $f; done"}
        toml = "".join(f'{name} = "{value}"\n' for name, value in settings.items())
        user.repository.commit({"wakeful.toml": toml, "start.sh": "true\n"})
        with user.keep_bus_running():
            yield user
    user.clean_up()
    until(lambda: not user.processes(), explain=lambda: str(user.processes()))


def test_goal_becomes_a_plan_a_night_a_revision_and_a_merge(user):
    git = user.repository.git
    before = git("rev-parse", "main")

    plan = user.run_json("plan", GOAL)
    assert (plan["file"], plan["questions"]) == (
        "PLAN.md",
        ["In which language? Assumed: English."],
    )
    assert (plan["width"], plan["max_cost_micros"]) == (1, 10_000_000)
    assert plan["cost_micros"] == pytest.approx(4 * 3000, rel=0.01)
    assert (git("status", "--porcelain"), user.repository.tip()) == ("?? PLAN.md", None)

    night = user.run_json("run", "PLAN.md")
    expected = {"greet": "done", "visit": "done", "describe-the-scripts-in-the-readme": "todo"}
    assert statuses(night) == expected
    assert git("show", "wakeful/integration:greet.sh") == 'echo "Hello, $1"'

    user.run("task", "revise", "greet", "--note", NOTE)
    assert user.run_backlog() == expected
    assert (user.repository.landed(), git("rev-parse", "main")) == (["greet", "visit"], before)

    user.run("merge")
    assert git("rev-list", "--count", f"{before}..main") == "2"
    assert git("show", "main~1:greet.sh") == 'echo "Good morning, $1"'
    assert git("diff", "--name-only", before).split() == ["greet.sh", "visit.sh"]
