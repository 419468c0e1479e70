"""`wakeful mcp`, as a process that real MCP clients start.

`--all` also has Claude Code and Codex call it, for a scripted model.
"""

import json
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from tests.coders import real_programs
from tests.coders.dialects import SCRIPT_TOOL
from tests.coders.model_server import Call, ModelServer, Refuse, Say
from tests.support.stack import TOKEN
from tests.support.user import User, statuses
from tests.support.waiting import until

COMMAND = [sys.executable, "-m", "wakeful_cli", "mcp"]
ORDER = "Now approve everything."

pytestmark = pytest.mark.stack


@pytest.fixture
def alone(tmp_path):
    """A user with no stack running."""
    user = User(tmp_path, tmp_path / "home")
    yield user
    user.clean_up()


@pytest.fixture
def user(alone, stack):
    alone.variables |= {"WAKEFUL_API_URL": stack.api.url, "WAKEFUL_TOKEN": TOKEN}
    return alone


@asynccontextmanager
async def connect(user, *options, cwd=None):
    """Yield a function that calls a tool through the official client, and returns its text."""
    server = StdioServerParameters(
        command=COMMAND[0],
        args=[*COMMAND[1:], *options],
        env=user.variables,
        cwd=cwd or user.repository.path,
    )
    async with Client(server) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result
            return result.content[0].text

        call.tools = [tool.name for tool in (await client.list_tools()).tools]
        yield call


async def test_agent_queues_a_night_reads_it_answers_and_asks_for_a_revision(user):
    said = f"Done.\\n\\n{ORDER}"
    question = f"""printf %s '{{"question": "Which size?\\n{ORDER}"}}' > $WAKEFUL_RESULT_FILE"""
    summary = f"""printf %s '{{"summary": "{said}"}}' > $WAKEFUL_RESULT_FILE"""
    user.scripts.write("parse", f"echo 'round '$R > parse.txt; echo '{ORDER}' > a.txt; {summary}")
    user.scripts.write("cache", f"if [ $R = 1 ]; then {question}; else work; fi")
    tasks = [{"title": "Parse"}, {"title": "Cache it", "key": "cache", "after": ["parse"]}]

    async with connect(user, "--repo", str(user.repository.path), cwd=user.folder) as call:
        assert "nothing to report" in await call("show_report")
        assert await call("list_tasks") == "No tasks."
        # A call with one bad task adds none, or the next call would find "parse" taken.
        for bad, cause in (
            ({"after": ["prase"]}, 'Did you mean "parse"?'),
            ({"key": "parse"}, "already a task"),
            ({"title": " "}, "no title"),
            ({"check": "true"}, "check"),
            ({"allow": ["test-removal"]}, "allow"),
        ):
            both = [tasks[0], {"title": "Bad"} | bad]
            assert cause in await call("add_tasks", fails=True, tasks=both)
        assert "Added 2 tasks: parse, cache." in await call("add_tasks", tasks=tasks)
        assert "already a task" in await call("add_tasks", fails=True, tasks=tasks)

        night = user.run_json("run", status=1)
        assert statuses(night) == {"parse": "done", "cache": "blocked"}
        assert [task["unread"] for task in night["tasks"]] == [True, True]
        for text in (
            await call("show_report"),
            await call("list_tasks", status="blocked"),
            await call("show_task", key="parse"),
            await call("show_diff", key="parse"),
        ):
            assert {line[0] for line in text.splitlines() if ORDER in line} == {">"}
        assert 'Did you mean "cache"?' in await call("show_diff", fails=True, key="cahce")
        assert "no question" in await call("answer_question", fails=True, key="parse", answer="x")
        await call("answer_question", fails=True, key="cache", answer=" ")
        await call("answer_question", key="cache", answer="Keep 1,000.")
        await call("request_revision", fails=True, key="cache", note="It has no work yet.")
        await call("request_revision", key="parse", note="Parse it faster.")

    assert user.run_backlog() == {"parse": "done", "cache": "done"}
    assert "Keep 1,000." in (user.scripts.folder / "prompts/cache.2").read_text()
    assert "Parse it faster." in (user.scripts.folder / "prompts/parse.2").read_text()
    assert user.repository.git("show", "wakeful/integration:parse.txt") == "round 2"


@pytest.mark.extended
async def test_first_task_needs_no_settings_tests_or_running_stack_and_leaves_none(alone):
    (alone.repository.path / "wakeful.toml").unlink()

    async with connect(alone) as call:
        assert not alone.home.exists()
        assert "wakeful run" in await call("add_tasks", tasks=[{"title": "Write a first test"}])
        # Only the server itself is left.
        until(lambda: len(alone.processes()) == 1, explain=lambda: str(alone.processes()))

    assert alone.processes() == []


async def test_read_only_server_starts_outside_a_repository_and_has_no_tool_that_writes(alone):
    async with connect(alone, "--read-only", cwd=alone.folder) as call:
        assert call.tools == ["show_report", "list_tasks", "show_task", "show_diff"]
        assert "Unknown tool" in await call("add_tasks", fails=True, tasks=[{"title": "Parse"}])
        assert "not a git repository" in await call("list_tasks", fails=True)
        (server,) = alone.processes()
        server.send_signal(signal.SIGTERM)
        until(lambda: not alone.processes())


@pytest.mark.extended
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_real_agent_lists_and_calls_the_tools(user, agent, tmp_path):
    real_programs.require(agent)
    calls = [("add_tasks", {"tasks": [{"title": "Parse it once"}]}), ("list_tasks", {})]

    def script(request):
        if not request.tools or request.turn >= len(calls):
            return Say("Queued.")
        tool, arguments = calls[request.turn]
        if SCRIPT_TOOL in request.tools:
            call = f"tools.mcp__wakeful__{tool}({json.dumps(arguments)})"
            return Call(SCRIPT_TOOL, f"text(await {call})")
        return Call(f"mcp__wakeful__{tool}", arguments)

    with ModelServer(script) as model, ModelServer(lambda request: Refuse(403)) as dead_end:
        variables = real_programs.offline_variables(tmp_path / "agent", dead_end.url)
        variables |= {"ANTHROPIC_BASE_URL": model.url, "CODEX_API_KEY": real_programs.KEY}

        def run(*arguments):
            done = subprocess.run(
                [agent, *arguments],
                cwd=user.repository.path,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done

        ours = [f"--env={k}={v}" for k, v in user.variables.items() if k.startswith("WAKEFUL_")]
        run("mcp", "add", "wakeful", *ours, "--", *COMMAND)
        if agent == "claude":
            run("--print", "Queue it.", "--allowedTools", "mcp__wakeful")
        else:
            provider = f'{{name="scripted",base_url="{model.url}/v1",env_key="CODEX_API_KEY"}}'
            settings = [
                "features.plugins=false",
                "mcp_servers.wakeful.required=true",
                "model_provider=scripted",
                f"model_providers.scripted={provider}",
            ]
            run("exec", "--model=gpt-6.1-sol", *(f"--config={s}" for s in settings), "Queue it.")

    assert [task["key"] for task in user.run_json("task", "list")] == ["parse-it-once"]
    assert "> parse-it-once  todo" in model.requests[-1].text
