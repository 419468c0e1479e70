"""Tests the Agent Client Protocol coder against a shell script that plays the agent."""

import json
import shlex

import pytest

from tests.coders.harness import printing
from wakeful.domain.round_results import Finished, GaveUp, Unavailable

# Importing the protocol's library takes a second, so only one worker should do it.
pytestmark = pytest.mark.xdist_group("acp")

# `answer` reads a request and responds. `reply` responds to the last one read, using its id.
_ANSWER = r"""
answer() { read -r line; echo "$line" >> received; reply "$1"; }
reply() { id=${line#*\"id\":}; echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%[,\}]*},$1}"; }
"""


def answer(how="answer", **member):
    """Return a script line that responds with this `result` or `error`."""
    return f"{how} {shlex.quote(json.dumps(member)[1:-1])}\n"


def told(method, id=None, **params):
    """Return a script line that sends a notification, or a request if it has an `id`."""
    message = {"jsonrpc": "2.0", "method": method, "params": {"sessionId": "s", **params}}
    return printing(message if id is None else message | {"id": id})


OPENING = answer(result={"protocolVersion": 1}) + answer(result={"sessionId": "s"})


@pytest.fixture
def run_agent(harness):
    async def run_agent(script):
        harness.install("agent", f"{_ANSWER}{script}cat > /dev/null")
        return await harness.run("Paint the wall.", acp_command="agent")

    return run_agent


async def test_a_turn_is_logged_and_priced_and_permission_is_chosen_by_kind(harness, run_agent):
    options = [
        {"optionId": "allow", "name": "Allow", "kind": "reject_once"},
        {"optionId": "b", "name": "Deny", "kind": "allow_once"},
    ]
    long = {"type": "text", "text": "Painting. " + "x" * 100_000}
    cost = {"used": 1, "size": 9, "cost": {"amount": 0.25, "currency": "USD"}}

    result = await run_agent(
        f'{OPENING}read -r line; echo "$line" >> received\n'
        + told("session/update", update={"sessionUpdate": "agent_message_chunk", "content": long})
        + told("session/update", update={"sessionUpdate": "usage_update", **cost})
        + told("session/request_permission", "p", toolCall={"toolCallId": "c"}, options=options)
        + 'read -r choice; echo "$choice" > choice\n'
        + answer("reply", result={"stopReason": "end_turn"})
    )

    assert (result, harness.costs) == (Finished(), [250_000])
    assert "Painting." in harness.log
    assert harness.report.summary.startswith("Painting. x")
    assert "Paint the wall." in (harness.tree / "received").read_text()
    assert json.loads((harness.tree / "choice").read_text())["result"]["outcome"]["optionId"] == "b"


@pytest.mark.parametrize(
    ("script", "kind", "reason"),
    [
        (OPENING + answer(result={"stopReason": "max_tokens"}), GaveUp, "limit of tokens"),
        (OPENING + "read -r line; echo Boom >&2; exit 9\n", GaveUp, "middle of its turn. Boom"),
        (OPENING + answer(error={"code": -32000, "message": "No."}), Unavailable, "login"),
        (answer(result={"protocolVersion": 2}), Unavailable, "speaks version 2"),
        ("echo Usage: agent; exit 2\n", Unavailable, "before it opened a session"),
    ],
)
async def test_a_turn_that_fails_gives_the_reason(run_agent, script, kind, reason):
    result = await run_agent(script)

    assert isinstance(result, kind)
    assert reason in result.reason
