"""Runs one session with an agent, in version 1 of ACP. Importing this takes about a second."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, cast

import acp
from acp import schema
from pydantic import ValidationError

from wakeful.coders.log_format import LogFormatter, main_argument
from wakeful.coders.prices import to_micros
from wakeful.coders.protocol import CoderJob
from wakeful.coders.provider_errors import classify_error
from wakeful.coders.shell_commands import NOT_RUNNABLE, explain_not_runnable
from wakeful.coders.statement import Statement
from wakeful.domain.round_results import CoderResult, Finished, GaveUp, Unavailable
from wakeful.foundation.text import one_line, storable, tail
from wakeful.sandbox import Exit, Grant, Sandbox

VERSION = 1
HANDSHAKE_SECONDS = 120

_AUTH_REQUIRED = -32000
_LOGIN_HINT = "Log in with the agent's own command. Pass its files and keys with --mount and --env."
_STOP_REASONS = {
    "max_tokens": "it reached its limit of tokens",
    "max_turn_requests": "it reached its limit of calls to the model",
    "refusal": "the model refused the task",
    "cancelled": "it cancelled its own turn",
}


class _AcpClient:
    """Our side of the protocol, which logs the agent's updates and grants its requests.

    It offers no file system and no terminal, so the agent uses its own, inside the sandbox.
    """

    def __init__(
        self, log: Callable[[str], None], spent: Callable[[int], None], statement: Statement
    ) -> None:
        self.log = LogFormatter(log)
        self._spent = spent
        self._statement = statement
        self._unlogged: dict[str, str] = {}
        """The titles of the tool calls that have started but are not logged yet, by id."""

    async def request_permission(
        self, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """Allow the action, once if possible: "always" can write a rule into the checkout."""
        for kind in ("allow_once", "allow_always"):
            for option in options:
                if option.kind == kind:
                    chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                    return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def session_update(self, update: object, **_: Any) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.log.write_text(text)
                self._statement.stream(text)
            case schema.ToolCallStart():
                self._statement.end_message()
                self._unlogged[update.tool_call_id] = update.title
                self._log_tool_call(update)
            case schema.ToolCallProgress():
                self._log_tool_call(update)
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=dollars)):
                # Agents report zero for a model whose price they do not know.
                if 0 < dollars < 1e9:
                    self._spent(to_micros(dollars))

    def _log_tool_call(self, call: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        """Log a call and its output. A call can start without arguments, so wait for those."""
        finished = call.status in ("completed", "failed")
        if call.tool_call_id in self._unlogged and (finished or main_argument(call.raw_input)):
            self.log.write_call(self._unlogged.pop(call.tool_call_id), call.raw_input)
        for part in (call.content or []) if finished else []:
            match part:
                case schema.ContentToolCallContent(content=schema.TextContentBlock(text=text)):
                    self.log.write_output(text)


async def probe(command: str, sandbox: Sandbox, grant: Grant, model: str | None) -> str | None:
    """Open a session without sending a prompt, and return what is wrong, if anything."""

    async def do_nothing(agent: acp.Agent, session: str) -> CoderResult:
        return Finished()

    client = _AcpClient(lambda _: None, lambda _: None, Statement())
    result = await _run_session(command, sandbox, grant, {}, model, client, do_nothing)
    return result.reason if isinstance(result, Unavailable) else None


async def run_prompt(command: str, job: CoderJob, grant: Grant) -> CoderResult:
    """Open a session, send the job's prompt, and wait until the agent ends its turn."""

    async def work(agent: acp.Agent, session: str) -> CoderResult:
        text = schema.TextContentBlock(text=storable(job.prompt))
        response = await agent.prompt(session_id=session, prompt=[text])
        if response.stop_reason == "end_turn":
            return Finished()
        return GaveUp("model", f"The agent stopped early: {_STOP_REASONS[response.stop_reason]}.")

    client = _AcpClient(job.log, job.spent, job.statement)
    return await _run_session(
        command, job.sandbox, grant, job.variables, job.settings.model, client, work
    )


async def _run_session(
    command: str,
    sandbox: Sandbox,
    grant: Grant,
    variables: Mapping[str, str],
    model: str | None,
    client: _AcpClient,
    work: Callable[[acp.Agent, str], Awaitable[CoderResult]],
) -> CoderResult:
    """Start the agent, open a session and run `work` in it. Any failure becomes a result."""
    stderr, session = "", None

    def on_stderr(text: str) -> None:
        nonlocal stderr
        stderr = (stderr + text)[-4000:]
        client.log.write_text(text)

    async with sandbox.spawn(command, variables=variables, log=on_stderr, grant=grant) as peer:
        agent = acp.connect_to_agent(cast(acp.Client, client), peer.stdin, peer.stdout)
        try:
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                opened = await _open_session(agent, sandbox, model, client)
            if isinstance(opened, Unavailable):
                return opened
            session = opened
            return await work(agent, session)
        except TimeoutError:
            return Unavailable(
                f"acp_command did not answer in {HANDSHAKE_SECONDS} s. Check that it starts the "
                f"agent in its Agent Client Protocol mode. {tail(stderr)}"
            )
        except acp.RequestError as error:
            return _classify_request_error(error, opened=session is not None)
        except ValidationError as error:
            return Unavailable(f"The agent sent an invalid message: {one_line(str(error))[:500]}")
        except ConnectionError:
            status = None
            with suppress(TimeoutError):
                status = await asyncio.wait_for(peer.wait(), 2)
        finally:
            with suppress(ConnectionError):
                await agent.close()
            client.log.end_line()

    if status in NOT_RUNNABLE:
        return Unavailable(explain_not_runnable("acp_command", Exit(status, stderr)))
    how = "closed its output" if status is None else f"exited with status {status}"
    if session is None:
        return Unavailable(f"acp_command {how} before it opened a session. {tail(stderr)}")
    return GaveUp("infra", f"The agent {how} in the middle of its turn. {tail(stderr)}")


async def _open_session(
    agent: acp.Agent, sandbox: Sandbox, model: str | None, client: _AcpClient
) -> str | Unavailable:
    """Agree on the protocol version, create a session, select the model, and return the id."""
    handshake = await agent.initialize(protocol_version=VERSION)
    if handshake.protocol_version != VERSION:
        return Unavailable(
            f"The agent speaks version {handshake.protocol_version} of the Agent Client Protocol, "
            f"and Wakeful speaks version {VERSION}."
        )
    session = await agent.new_session(cwd=str(sandbox.tree), mcp_servers=[])
    if model:
        for option in session.config_options or []:
            if isinstance(option, schema.SessionConfigOptionSelect) and option.category == "model":
                await agent.set_config_option(
                    config_id=option.id, session_id=session.session_id, value=model
                )
                break
        else:
            client.log.write_line(f"The agent offers no choice of model, so {model} is not used.")
    return session.session_id


def _classify_request_error(error: acp.RequestError, *, opened: bool) -> CoderResult:
    message = f"{error} {error.data}" if error.data else str(error)
    status = 401 if error.code == _AUTH_REQUIRED else None
    failure = classify_error(message, _LOGIN_HINT, status=status)
    if isinstance(failure, GaveUp) and not opened:
        return Unavailable(f"The agent would not open a session: {failure.reason}")
    return failure
