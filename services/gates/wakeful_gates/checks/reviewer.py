"""The review gate: a model or a coder reads the task and the diff."""

import asyncio
import importlib
import re
import uuid
from pathlib import Path

from wakeful.coders import as_reviewer, choose, new_job
from wakeful.coders.safe_open import open_regular
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import TaskSpec
from wakeful.domain.round_results import Asked, CoderResult, Finished, Outage, OutOfBudget
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import dollars, duration
from wakeful.settings import Settings
from wakeful_gates.checks.context import CheckContext, GateFault, ReviewBudgetError
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.review_prompt import build_prompt, parse_answer

_MAX_ANSWER_TOKENS, _MIN_ANSWER_TOKENS = 8000, 500
_MAX_ANSWER_BYTES = 256 * 1024
_CODER_INSTRUCTIONS = re.compile(
    r"(^|/)((AGENTS|CLAUDE|GEMINI)[\w.]*\.md|\.mcp\.json|opencode\.jsonc?|\.aider[^/]*|\.env)$"
    r"|(^|/)\.(claude|codex|gemini|opencode)/"
)


async def run_review(
    context: CheckContext, spec: TaskSpec, diff: Diff, earlier: list[GateResult]
) -> GateResult:
    settings = context.settings
    patch = await context.mirror.git("diff-tree", "-r", "-p", "-M", "-U8", diff.base, diff.commit)
    prompt, truncated = await asyncio.to_thread(
        build_prompt, spec, patch.decode(errors="replace"), earlier
    )
    context.log(f"Asking the reviewer, {settings.review}.\n")
    try:
        async with asyncio.timeout(settings.round_timeout):
            if coder_settings := as_reviewer(settings):
                answer = await _ask_coder(context, coder_settings, spec, diff, prompt)
            else:
                answer = await _ask_model(context, prompt)
    except TimeoutError:
        limit = duration(settings.round_timeout or 0)
        raise GateFault(f"The reviewer gave no answer in {limit} (round_timeout).") from None
    except InvalidError as error:
        raise GateFault(f"The reviewer cannot be used. {error}") from error
    return parse_answer(answer, settings.review, truncated)


async def find_reviewer_problem(context: CheckContext, commit: str) -> str | None:
    """Why the reviewer could not work, as far as can be told without spending."""
    try:
        if coder_settings := as_reviewer(context.settings):
            coder = await asyncio.to_thread(choose, coder_settings)
            return await coder.problem(await context.clean_checkout(commit, role="coder"))
        models = await asyncio.to_thread(importlib.import_module, "wakeful.coders.models")
        await asyncio.to_thread(
            models.make_model, _model_name(context.settings), context.settings.model_url
        )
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
    await asyncio.to_thread(importlib.import_module, "wakeful.coders.models")
    from pydantic_ai.exceptions import AgentRunError
    from pydantic_ai.messages import ModelRequest
    from pydantic_ai.usage import RequestUsage

    from wakeful.coders import models

    name, url, budget = (
        _model_name(context.settings),
        context.settings.model_url,
        context.budget_micros,
    )
    tokens = _MAX_ANSWER_TOKENS
    while budget is not None:
        worst_case = RequestUsage(input_tokens=len(prompt) // 3, output_tokens=tokens)
        if budget and (await asyncio.to_thread(models.price, name, url, worst_case) or 0) <= budget:
            break
        if (tokens := tokens // 2) < _MIN_ANSWER_TOKENS:
            raise _budget_error(budget)
    try:
        async with await asyncio.to_thread(models.make_model, name, url) as model:
            messages = [ModelRequest.user_text_prompt(prompt)]
            response = await models.ask(model, messages, {"max_tokens": tokens})
    except AgentRunError as error:
        raise _fault_for(models.ending_for(error), budget) from error
    if (cost := await asyncio.to_thread(models.price, name, url, response.usage)) is not None:
        context.spent(cost)
    return response.text or ""


async def _ask_coder(
    context: CheckContext, settings: Settings, spec: TaskSpec, diff: Diff, prompt: str
) -> str:
    coder = await asyncio.to_thread(choose, settings)
    # A coder obeys such files, so the change's own versions would be orders to its reviewer.
    instructions = [file.path for file in diff.files if _CODER_INSTRUCTIONS.search(file.path)]
    sandbox = await context.mixed_checkout(diff.commit, diff.base, instructions, role="coder")
    # No change can know this name, and so none can bring its own verdict.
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
    )
    if job.budget_micros == 0:
        raise _budget_error(0)
    if not isinstance(result := await coder.run(job), Finished):
        raise _fault_for(result, job.budget_micros)
    return _read_answer_file(answer)


def _read_answer_file(path: Path) -> str:
    try:
        with open_regular(path) as file:
            return file.read(_MAX_ANSWER_BYTES).decode(errors="replace")
    except OSError as error:
        raise GateFault(f"The reviewer wrote no verdict: {error.strerror or error}.") from error


def _fault_for(result: CoderResult, budget: int | None) -> GateFault:
    if isinstance(result, OutOfBudget):
        return _budget_error(budget or 0)
    if isinstance(result, Asked):
        return GateFault(f"The reviewer asked instead of judging: {result.question}")
    wait = result.retry_after_seconds if isinstance(result, Outage) else None
    return GateFault(f"The reviewer failed. {getattr(result, 'reason', '')}", wait)


def _budget_error(budget: int) -> ReviewBudgetError:
    return ReviewBudgetError(f"The task has {dollars(budget)} left, too little for its review.")
