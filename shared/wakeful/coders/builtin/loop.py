"""Asks the model, does what it says, and asks again. Importing this takes seconds."""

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
from wakeful.coders.models import ask, ending_for, price
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import Tokens, name_model, price_tokens
from wakeful.domain.round_results import CoderResult, Finished, GaveUp, Outage, OutOfBudget
from wakeful.foundation.text import duration, tail

STEPS = 60
CALL_SECONDS = 600

_MOST_OUTPUT = 16_384
_LEAST_OUTPUT = 1024
_MOST_CONTEXT = 120_000
_UNKNOWN_WINDOW = 32_000
_IDLE_REPLIES = 3
_WRITTEN_CALL = re.compile(
    r"<tool_call>(.*?)</tool_call>|\A\s*(?:```\w*)?\s*(\{.*\})\s*(?:```)?\s*\Z", re.S
)


class Loop:
    def __init__(self, job: CoderJob, model: Model, name: str) -> None:
        self._job = job
        self._model = model
        self._name = name
        self._narration = LogFormatter(job.log)
        self._conversation = Conversation(job.prompt)
        self._parameters = ModelRequestParameters(function_tools=tools.definitions())
        self._context = min((model.context_window or _UNKNOWN_WINDOW) * 3 // 4, _MOST_CONTEXT)
        self._spent = 0

    async def run(self) -> CoderResult:
        if self._estimate(0) is None:
            self._narration.line("The model's price is not known, so no budget can stop it.")
        else:
            self._job.spent(0)
        idle, acted = 0, False
        for left in reversed(range(STEPS)):
            response = await self._ask()
            if not isinstance(response, ModelResponse):
                return response
            self._narration.line(response.text or "")
            response = _with_written_calls(response)
            self._conversation.heard(response)

            results = []
            for call in response.tool_calls:
                outcome = await self._use(call, cut_off=response.finish_reason == "length")
                if not isinstance(outcome, str):
                    return outcome
                results.append((call, outcome))
            idle, acted = (0, True) if results else (idle + 1, acted)
            if idle == _IDLE_REPLIES:
                # Some models never report. The gates will tell whether the work is done.
                said = tail(response.text or "", 500)
                reason = f"The model calls no tools; choose one that can. It said: {said}"
                return Finished() if acted else GaveUp("model", reason)
            remark = f"You have {left} replies left." if left in (10, 2) else None
            if idle:
                remark = "Nobody reads your reply. Call a tool, or report_done or report_blocked."
            self._conversation.answer(results, remark)
        return GaveUp("model", f"The coder did not finish in {STEPS} steps. Split the task.")

    async def _use(self, call: ToolCallPart, *, cut_off: bool) -> str | CoderResult:
        if cut_off:
            return "Error: your reply was cut off, so nothing was done. Write less at a time."
        try:
            arguments = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError):
            return "Error: the arguments are not a JSON object."
        self._narration.tool(call.tool_name, arguments)
        outcome = await tools.use(self._job, call.tool_name, arguments)
        if isinstance(outcome, str):
            self._narration.result(outcome)
        return outcome

    async def _ask(self) -> ModelResponse | CoderResult:
        if self._conversation.tokens > self._context:
            self._compact()
        while True:
            settings = self._affordable()
            if settings is None:
                return OutOfBudget()
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    messages = self._conversation.messages
                    response = await ask(self._model, messages, settings, self._parameters)
            except exceptions.ModelContextWindowExceededError as error:
                self._context = min(self._context, self._conversation.tokens * 3 // 4)
                if not self._compact():
                    return ending_for(error)
            except exceptions.AgentRunError as error:
                return ending_for(error)
            except TimeoutError:
                return Outage(f"The provider did not answer in {duration(CALL_SECONDS)}.")
            else:
                self._charge(response)
                if response.finish_reason == "content_filter":
                    return GaveUp("model", "The provider's content filter refused the task.")
                return response

    def _compact(self) -> bool:
        shorter = self._conversation.compact(self._context // 4)
        if shorter:
            self._narration.line("The conversation has grown long, and is compacted.")
        return shorter

    def _affordable(self) -> ModelSettings | None:
        """Cap the reply at what the budget still buys. None if that is too little to work with."""
        settings = ModelSettings(cache=True)
        least, most = self._estimate(0), self._estimate(_MOST_OUTPUT)
        if least is None or most is None:
            return settings
        output = _MOST_OUTPUT
        if self._job.budget_micros is not None:
            left = self._job.budget_micros - self._spent
            if left < most:
                output = _MOST_OUTPUT * (left - least) // max(most - least, 1)
        return settings | {"max_tokens": output} if output >= _LEAST_OUTPUT else None

    def _estimate(self, output: int) -> int | None:
        """The most that the next call costs: with nothing read from the provider's cache."""
        model, size = (
            name_model(self._name, self._job.settings.model_url),
            self._conversation.tokens,
        )
        return price_tokens(model, Tokens(input=size, cache_write=size, output=output))

    def _charge(self, response: ModelResponse) -> None:
        micros = price(self._name, self._job.settings.model_url, response.usage)
        if micros is None:
            # A server that counts no tokens still charges for them.
            micros = self._estimate(len(str(response.parts)) // 3)
        if micros is not None:
            self._spent += micros
            self._job.spent(self._spent)


def _with_written_calls(response: ModelResponse) -> ModelResponse:
    """Small models write a call as text, in tags or as their whole reply."""
    calls = []
    for tagged, bare in [] if response.tool_calls else _WRITTEN_CALL.findall(response.text or ""):
        try:
            written = json.loads(tagged or bare)
        except (ValueError, RecursionError):
            continue
        match written:
            case {"name": str(name), "arguments": given} | {"name": str(name), "parameters": given}:
                if name in tools.TOOLS and isinstance(given, dict | str):
                    calls.append(ToolCallPart(name, given))
    return dataclasses.replace(response, parts=calls) if calls else response
