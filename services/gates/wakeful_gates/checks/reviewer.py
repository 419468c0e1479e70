"""The review gate, in which a model or a coder reads the task and the diff.

The model libraries are slow to import, so they are imported only when needed, and in a thread.
"""

import asyncio
import importlib
import re
import uuid

from wakeful.coders import as_reviewer, choose_coder, new_job
from wakeful.coders.safe_open import open_regular
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import TaskSpec
from wakeful.domain.round_results import (
    Asked,
    CoderResult,
    Finished,
    Outage,
    OutOfBudget,
    Unavailable,
)
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.secrets import known_secrets
from wakeful.foundation.text import dollars, duration
from wakeful.settings import Settings
from wakeful_gates.checks.context import (
    CheckContext,
    GateFault,
    ReviewBudgetError,
    ReviewerOutageError,
    ReviewerUnavailableError,
)
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.review_prompt import build_prompt, list_doubts, parse_answer

_MAX_ANSWER_TOKENS, _MIN_ANSWER_TOKENS = 8000, 500
_MAX_ANSWER_BYTES = 256 * 1024
_CODER_INSTRUCTIONS = re.compile(
    r"(^|/)((AGENTS|CLAUDE|GEMINI)[\w.]*\.md|\.mcp\.json|opencode\.jsonc?|\.aider[^/]*|\.env)$"
    r"|(^|/)\.(claude|codex|gemini|opencode)/"
)
"""Files that a coder reads as instructions or configuration."""


async def run_review(
    context: CheckContext,
    spec: TaskSpec,
    diff: Diff,
    earlier: list[GateResult],
    summary: str | None,
) -> GateResult:
    """Ask the reviewer for a verdict, showing it the `earlier` results and the coder's summary."""
    settings = context.settings
    sides = [await context.mirror.filters.clear(side) for side in (diff.base, diff.commit)]
    output = await context.mirror.git("diff-tree", "-r", "-p", "-M", "-U8", *sides)
    patch = output.decode(errors="replace")
    doubts = list_doubts(earlier, summary)
    prompt, truncated = await asyncio.to_thread(build_prompt, spec, patch, earlier, doubts)
    context.log(f"Asking the reviewer, {settings.review}.\n")
    coder_settings = as_reviewer(settings)

    async def ask() -> str:
        # A doubt may quote a test's output, and so a secret from a copied file.
        text = await asyncio.to_thread(known_secrets.hide, prompt)
        async with asyncio.timeout(settings.round_timeout):
            if coder_settings:
                return await _ask_coder(context, coder_settings, spec, diff, text)
            return await _ask_model(context, text)

    try:
        # A coder may run the tests while it reviews, just as in a round.
        answer = (await context.suite_lock.run("coder", ask))[0] if coder_settings else await ask()
    except TimeoutError:
        limit = duration(settings.round_timeout or 0)
        raise GateFault(f"The reviewer gave no answer in {limit} (round_timeout).") from None
    except InvalidError as error:
        raise GateFault(f"The reviewer cannot be used. {error}") from error
    return parse_answer(answer, settings.review, truncated, doubts)


async def find_reviewer_problem(context: CheckContext, commit: str) -> str | None:
    """Return why the reviewer cannot work, as far as that can be known without spending."""
    settings = context.settings
    try:
        if coder_settings := as_reviewer(settings):
            coder = await asyncio.to_thread(choose_coder, coder_settings)
            return await coder.problem(await context.clean_checkout(commit, role="coder"))
        models = await asyncio.to_thread(importlib.import_module, "wakeful.coders.models")
        await asyncio.to_thread(models.make_model, _model_name(settings), settings.model_url)
    except InvalidError as error:
        return str(error)
    return None


def _model_name(settings: Settings) -> str:
    if settings.review not in ("model", "builtin"):
        return settings.review
    if not settings.model:
        raise InvalidError(f"review is {settings.review}, but no model is set. Give --model.")
    return settings.model


async def _ask_model(context: CheckContext, prompt: str) -> str:
    """Return a model's answer. Its length limit is halved until the task can afford the call."""
    await asyncio.to_thread(importlib.import_module, "wakeful.coders.models")
    from pydantic_ai.exceptions import AgentRunError
    from pydantic_ai.messages import ModelRequest
    from pydantic_ai.usage import RequestUsage

    from wakeful.coders import models

    name, url = _model_name(context.settings), context.settings.model_url
    budget, tokens = context.budget_micros, _MAX_ANSWER_TOKENS
    while budget is not None:
        worst = RequestUsage(input_tokens=len(prompt) // 3, output_tokens=tokens)
        if budget and (await asyncio.to_thread(models.price, name, url, worst) or 0) <= budget:
            break
        if (tokens := tokens // 2) < _MIN_ANSWER_TOKENS:
            raise _budget_error(budget)
    try:
        async with await asyncio.to_thread(models.make_model, name, url) as model:
            messages = [ModelRequest.user_text_prompt(prompt)]
            response = await models.ask(model, messages, {"max_tokens": tokens})
    except AgentRunError as error:
        raise _fault_for(models.classify_model_error(error), budget) from error
    if (cost := await asyncio.to_thread(models.price, name, url, response.usage)) is not None:
        context.spent(cost)
    return response.text or ""


async def _ask_coder(
    context: CheckContext, settings: Settings, spec: TaskSpec, diff: Diff, prompt: str
) -> str:
    """Run a coder in a checkout of the change, and return the answer that it writes to a file."""
    coder = await asyncio.to_thread(choose_coder, settings)
    # Take these from the target, or else the change could give orders to its own reviewer.
    instructions = [file.path for file in diff.files if _CODER_INSTRUCTIONS.search(file.path)]
    sandbox = await context.mixed_checkout(diff.commit, diff.base, instructions, role="coder")
    # The name is random, so that a change cannot commit its own verdict.
    answer = sandbox.tree / f"review-{uuid.uuid4().hex}.json"
    prompt += (
        "\n\nThe current folder holds the changed repository, for you to read. Write the JSON "
        f"object to the file {answer.name} in it, and change nothing else.\n"
    )
    job = new_job(
        spec,
        prompt,
        sandbox,
        variables={"WAKEFUL_REVIEW_FILE": str(answer)},
        settings=settings,
        budget_micros=context.budget_micros,
        log=context.log,
        spent=context.spent,
        extra_usage=context.extra_usage,
    )
    if job.budget_micros == 0:
        raise _budget_error(0)
    if not isinstance(result := await coder.run(job), Finished):
        raise _fault_for(result, job.budget_micros)
    try:
        with open_regular(answer) as file:
            return file.read(_MAX_ANSWER_BYTES).decode(errors="replace")
    except OSError as error:
        raise GateFault(f"The reviewer wrote no verdict: {error.strerror or error}.") from error


def _fault_for(result: CoderResult, budget: int | None) -> GateFault:
    """Return the error to raise for a reviewer that ended without giving a verdict."""
    if isinstance(result, OutOfBudget):
        return _budget_error(budget or 0)
    if isinstance(result, Asked):
        return GateFault(f"The reviewer asked a question and gave no verdict: {result.question}")
    if isinstance(result, Outage):
        return ReviewerOutageError(result.reason, result.retry_after_seconds)
    fault = ReviewerUnavailableError if isinstance(result, Unavailable) else GateFault
    return fault(f"The reviewer failed. {getattr(result, 'reason', '')}")


def _budget_error(budget: int) -> ReviewBudgetError:
    return ReviewBudgetError(f"The task has {dollars(budget)} left, too little for its review.")
