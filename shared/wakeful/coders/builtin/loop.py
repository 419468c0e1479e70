"""The builtin coder's loop: ask the model, run the tools that it calls, and ask again.

Importing this module takes seconds.
"""

import asyncio
import dataclasses
import json
import re

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from wakeful.coders.builtin import tools
from wakeful.coders.builtin.conversation import Conversation
from wakeful.coders.log_format import LogFormatter
from wakeful.coders.models import ask, classify_model_error, price
from wakeful.coders.prices import TokenUsage, price_tokens
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import parse_model
from wakeful.domain.round_results import CoderResult, Finished, GaveUp, Outage, OutOfBudget
from wakeful.foundation.text import duration, tail

MAX_STEPS = 60
CALL_SECONDS = 600

_MAX_OUTPUT = 16_384
_MIN_OUTPUT = 1024
_MAX_CONTEXT = 120_000
_DEFAULT_WINDOW = 32_000
_MAX_IDLE_REPLIES = 3
_CALL_IN_TEXT = re.compile(
    r"<tool_call>(.*?)</tool_call>|\A\s*(?:```\w*)?\s*(\{.*\})\s*(?:```)?\s*\Z", re.S
)


class ToolLoop:
    def __init__(self, job: CoderJob, model: Model, name: str) -> None:
        self._job = job
        self._model = model
        self._name = name
        self._log = LogFormatter(job.log)
        self._conversation = Conversation(job.prompt)
        self._parameters = ModelRequestParameters(function_tools=tools.build_definitions())
        self._context_limit = min((model.context_window or _DEFAULT_WINDOW) * 3 // 4, _MAX_CONTEXT)
        self._spent = 0

    async def run(self) -> CoderResult:
        """Loop until the model reports a result, stops calling tools, or reaches a limit."""
        if self._estimate_cost(0) is None:
            self._log.write_line("The model's price is not known, so no budget can stop it.")
        else:
            self._job.spent(0)
        idle, acted = 0, False
        for left in reversed(range(MAX_STEPS)):
            response = await self._ask_model()
            if not isinstance(response, ModelResponse):
                return response
            self._log.write_line(response.text or "")
            response = _parse_calls_in_text(response)
            # A reply to the reminder below says less than the one that was meant as the last.
            if not idle:
                self._job.statement.say(response.text or "")
            self._conversation.add_response(response)

            results = []
            for call in response.tool_calls:
                outcome = await self._run_tool(call, cut_off=response.finish_reason == "length")
                if not isinstance(outcome, str):
                    return outcome
                results.append((call, outcome))
            idle, acted = (0, True) if results else (idle + 1, acted)
            if idle == _MAX_IDLE_REPLIES:
                # Some models never call report_done. The gates will check whether the work is done.
                text = tail(response.text or "", 500)
                reason = f"The model calls no tools; choose one that can. It said: {text}"
                return Finished() if acted else GaveUp("model", reason)
            reminder = f"You have {left} replies left." if left in (10, 2) else None
            if idle:
                reminder = "Nobody reads your reply. Call a tool, or report_done or report_blocked."
            self._conversation.add_results(results, reminder)
        return GaveUp("model", f"The coder did not finish in {MAX_STEPS} steps. Split the task.")

    async def _run_tool(self, call: ToolCallPart, *, cut_off: bool) -> str | CoderResult:
        if cut_off:
            return "Error: your reply was cut off, so nothing was done. Write less at a time."
        try:
            arguments = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError):
            return "Error: the arguments are not a JSON object."
        self._log.write_call(call.tool_name, arguments)
        outcome = await tools.run_tool(self._job, call.tool_name, arguments)
        if isinstance(outcome, str):
            self._log.write_output(outcome)
        return outcome

    async def _ask_model(self) -> ModelResponse | CoderResult:
        """Return the model's next response, or the result that ends the round if there is none."""
        if self._conversation.tokens > self._context_limit:
            self._compact()
        while True:
            settings = self._affordable_settings()
            if settings is None:
                return OutOfBudget()
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    messages = self._conversation.messages
                    response = await ask(self._model, messages, settings, self._parameters)
            except exceptions.ModelContextWindowExceededError as error:
                self._context_limit = min(self._context_limit, self._conversation.tokens * 3 // 4)
                if not self._compact():
                    return classify_model_error(error)
            except exceptions.AgentRunError as error:
                return classify_model_error(error)
            except TimeoutError:
                return Outage(f"The provider did not answer in {duration(CALL_SECONDS)}.")
            else:
                self._charge(response)
                if response.finish_reason == "content_filter":
                    return GaveUp("model", "The provider's content filter refused the task.")
                return response

    def _compact(self) -> bool:
        shorter = self._conversation.compact(self._context_limit // 4)
        if shorter:
            self._log.write_line("The conversation was too long, so it was summarised.")
        return shorter

    def _affordable_settings(self) -> ModelSettings | None:
        """Limit the reply to what the budget can pay for, or return None if that is too little."""
        settings = ModelSettings(cache=True)
        least, most = self._estimate_cost(0), self._estimate_cost(_MAX_OUTPUT)
        if least is None or most is None:
            return settings
        output = _MAX_OUTPUT
        if self._job.budget_micros is not None:
            left = self._job.budget_micros - self._spent
            if left < most:
                output = _MAX_OUTPUT * (left - least) // max(most - least, 1)
        return settings | {"max_tokens": output} if output >= _MIN_OUTPUT else None

    def _estimate_cost(self, output: int) -> int | None:
        """Return the most that the next call can cost, assuming that none of it is cached."""
        model = parse_model(self._name, self._job.settings.model_url)
        size = self._conversation.tokens
        return price_tokens(model, TokenUsage(input=size, cache_write=size, output=output))

    def _charge(self, response: ModelResponse) -> None:
        self._job.statement.use_model(self._name)
        micros = price(self._name, self._job.settings.model_url, response.usage)
        if micros is None:
            # A server that reports no usage still charges, so estimate the cost.
            micros = self._estimate_cost(len(str(response.parts)) // 3)
        if micros is not None:
            self._spent += micros
            self._job.spent(self._spent)


def _parse_calls_in_text(response: ModelResponse) -> ModelResponse:
    """Recover tool calls that a small model wrote as text, in tags or as its whole reply."""
    calls = []
    for tagged, bare in [] if response.tool_calls else _CALL_IN_TEXT.findall(response.text or ""):
        try:
            written = json.loads(tagged or bare)
        except (ValueError, RecursionError):
            continue
        match written:
            case {"name": str(name), "arguments": args} | {"name": str(name), "parameters": args}:
                if name in tools.TOOLS and isinstance(args, dict | str):
                    calls.append(ToolCallPart(name, args))
    return dataclasses.replace(response, parts=calls) if calls else response
