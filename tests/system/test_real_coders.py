"""Real coding agents in the sandbox, through the whole stack, against a scripted model.

`--all` runs every case for every coder.
"""

import asyncio
import json
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from tests.coders import real_programs
from tests.coders.model_server import Call, ErrorIn200, Hang, ModelServer, Refuse, Say, Shell
from tests.support.audit import worktree_processes
from tests.support.project import Project
from wakeful.sandbox import sandbox_problem

# Each coder's model, and the cost in micros of the usual reply: 1,000 tokens in and 100 out.
MODELS = {
    "builtin": ("claude-sonnet-5-5", 3000),
    "claude": ("claude-sonnet-5-5", 3000),
    "opencode": ("claude-sonnet-5-5", 3000),
    "acp": ("anthropic/claude-sonnet-5-5", 3000),
    "codex": ("gpt-6.1-sol", 3000),
    "gemini": ("gemini-2.5-pro", 1125),
    "aider": ("gpt-4o", 3500),
}


def coders(*usual, never=()):
    wider = pytest.mark.extended
    names = [name for name in MODELS if name not in never]
    return pytest.mark.parametrize(
        "coder", [name if name in usual else pytest.param(name, marks=wider) for name in names]
    )


@pytest.fixture(scope="module")
def offline_variables(tmp_path_factory):
    if problem := asyncio.run(sandbox_problem()):
        pytest.skip(problem)
    with ModelServer(lambda request: Refuse(403)) as dead_end:
        yield real_programs.offline_variables(tmp_path_factory.mktemp("home"), dead_end.url)


@pytest.fixture
def project(system_stack, offline_variables, tmp_path):
    """A project whose engine has none of this machine's keys, and is reused by the next test."""
    real_programs.start_engine(system_stack, offline_variables)
    project = Project(system_stack, tmp_path)
    yield project
    project.clean_up()


@pytest.fixture
def start(project, coder):
    if coder != "builtin":
        real_programs.require("opencode" if coder == "acp" else coder)
    with ModelServer(None) as server:

        def start(script, **settings):
            # Side jobs, such as naming a session, are offered no tools.
            server.script = lambda r: script(r) if r.tools or coder == "aider" else Say("A title")
            chosen = {"coder": coder, "model_url": server.url}
            if coder == "acp":
                provider = {"options": {"baseURL": f"{server.url}/v1"}}
                config = json.dumps({"provider": {"anthropic": provider}, "permission": "ask"})
                command = f"OPENCODE_CONFIG_CONTENT={shlex.quote(config)} opencode acp"
                chosen = {"acp_command": command}
            # The prompt quotes this command, in which the script must not find its output.
            test = "grep -qx right answer.txt || { echo THE-ANSWER-IS-'WRONG'; exit 1; }"
            project.add("answer", description="Write answer.txt. Mind @decorators and $HOME.")
            project.activate(
                **chosen, model=MODELS[coder][0], test=test, sandbox="required", **settings
            )
            return server

        yield start


def until_agent(project, state):
    project.wait(lambda: project.agent()["state"] == state or not project.get()["busy"])
    agent = project.agent()
    assert agent["state"] == state, project.explain()
    assert (agent["consecutive_blocked"], project.statuses()) == (0, {"answer": "todo"})
    return agent


def blocked(project):
    assert project.settle() == {"answer": "blocked"}, project.explain()
    assert not worktree_processes(project)
    return project.task("answer")


@coders("builtin", "claude")
def test_coder_takes_a_task_through_a_rejection_to_done_in_the_sandbox(project, start, coder):
    checkout = shlex.quote(str(project.repository.path / "README.md"))

    def script(request):
        word = "right" if "THE-ANSWER-IS-WRONG" in request.text else "wrong"
        if coder == "aider":
            whole = f"answer.txt\n```\n<<<<<<< SEARCH\n=======\n{word}\n>>>>>>> REPLACE\n```\n"
            return Say(f"{whole}\nSUMMARY: All done here.")
        if request.turn == 0:
            probe = f"if test -e {checkout}; then echo seen; else echo hidden; fi > checkout.txt"
            return Shell(f"echo {word} > answer.txt; {probe}; git commit -qm Try --allow-empty")
        return Say("All done here.")

    # The address of the ACP agent's provider is in its command, where Wakeful does not look.
    server = start(script, allow_hosts=[] if coder == "acp" else ["none"])

    assert project.settle() == {"answer": "done"}, project.explain()
    task = project.task("answer")
    assert (task["rounds"], task["corrections"]) == (2, 1)
    query = "SELECT report->>'summary', report->>'commit_message' FROM tasks WHERE project = $1"
    (said,) = project.stack.sql(query, project.id)
    assert tuple(said) == ("All done here.", None if coder == "aider" else "Try")
    assert project.repository.files() - {"checkout.txt"} == {"answer.txt"}
    assert "Mind @decorators and $HOME." in server.requests[-1].text
    assert real_programs.KEY in str(server.requests[-1].headers)
    paid = [request for request in server.requests if request.tools or coder == "aider"]
    assert task["cost_micros"] == pytest.approx(len(paid) * MODELS[coder][1], rel=0.01)
    log = "".join(chunk["text"] for chunk in project.get("tasks/answer/logs"))
    assert "All done here." in log
    assert '{"' not in log
    if coder != "aider":
        assert project.repository.git("show", "wakeful/integration:checkout.txt") == "hidden"
        assert "echo right > answer.txt" in log


@coders("claude")
def test_coder_can_ask_a_person(project, start, coder):
    def script(request):
        if coder == "aider":
            return Say("QUESTION: Which colour?")
        ask = """echo '{"question": "Which colour?"}' > "$WAKEFUL_RESULT_FILE" """
        if coder == "builtin":
            return Call("report_blocked", {"question": "Which colour?"})
        return Say("I have asked.") if request.turn else Shell(ask)

    start(script)

    assert blocked(project)["question"] == "Which colour?"


@coders("builtin", "claude", never=["acp"])
def test_rate_limit_pauses_the_agent_until_the_reset(project, start, coder):
    message = "Rate limit reached. Please try again in 2h."
    start(lambda request: Refuse(429, message, {"retry-after": "7200"}))

    agent = until_agent(project, "paused")

    assert "out of quota" in agent["reason"]
    wait = datetime.fromisoformat(agent["paused_until"]) - datetime.now(UTC)
    assert timedelta(minutes=110) < wait < timedelta(minutes=130)


@coders("builtin", "claude")
def test_refused_key_trips_the_agent_and_leaves_the_task(project, start):
    start(lambda request: Refuse(401, "invalid x-api-key"))

    assert "refused the login" in until_agent(project, "idle_tripped")["reason"]


@coders("builtin", "claude", never=["acp"])
def test_error_inside_a_200_is_an_outage(project, start):
    start(lambda request: ErrorIn200())

    assert "The provider" in until_agent(project, "paused")["reason"]


@coders("builtin")
def test_provider_that_hangs_ends_at_the_time_limit(project, start, coder):
    server = start(lambda request: Hang(), round_timeout="8s" if coder == "builtin" else "45s")

    assert "ran out of time" in blocked(project)["blocked"]["reason"]
    assert server.requests or not real_programs.EVERY


@coders("builtin", "claude", never=["acp", "aider"])
def test_endless_loop_stops_at_the_budget(project, start, coder):
    # The built-in coder caps the length of a reply, so the test spends the money on the prompt.
    server = start(
        lambda request: Shell(f"sleep 0.3; echo {request.turn}", input_tokens=20_000),
        task_budget="0.20",
    )

    task = blocked(project)

    assert task["blocked"]["origin"] == "policy"
    assert "budget is used up" in task["blocked"]["reason"]
    each = 15_375 if coder == "gemini" else 41_000
    billed = each * sum(bool(request.tools) for request in server.requests)
    assert 200_000 - 2 * each < task["cost_micros"] <= billed
    assert billed <= 200_000 + {"builtin": 0, "claude": 1}.get(coder, 2) * each
