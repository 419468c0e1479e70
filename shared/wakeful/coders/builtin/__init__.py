"""Wakeful's own coder: a small tool loop, for users who have only an API key or a local model."""

import asyncio
import importlib
import os

from wakeful.coders.prices import load_prices
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import versioned_url
from wakeful.domain.round_results import CoderResult, Outage, Unavailable
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import one_line
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings

DEFAULT_MODELS = {"ANTHROPIC_API_KEY": "claude-sonnet-5-5", "OPENAI_API_KEY": "gpt-6.1-sol"}


class BuiltinCoder:
    name = "builtin"
    prepaid = False
    how_to_report = (
        "End by calling report_done with a short summary of what you did, and a commit_message for "
        "the whole task. If any part of the task is not done, set complete to false. "
        "If you noticed real problems outside your task and left them alone, propose a task for "
        "each in follow_ups: a title, and then details on further lines. Most tasks have none. "
        "If you cannot go on without an answer from a person, call report_blocked with your "
        "question. Nobody reads a question that is put in any other way."
    )

    def __init__(self, settings: Settings) -> None:
        self._model = settings.model
        self._url = settings.model_url

    async def problem(self, sandbox: Sandbox) -> str | None:
        await asyncio.to_thread(_import_libraries)
        from wakeful.coders.models import make_model

        name = await self._choose_model()
        if not isinstance(name, str):
            return name.reason
        try:
            async with await asyncio.to_thread(make_model, name, self._url):
                return None
        except InvalidError as error:
            return str(error)

    async def run(self, job: CoderJob) -> CoderResult:
        await asyncio.to_thread(_import_libraries)
        from wakeful.coders.builtin.loop import ToolLoop
        from wakeful.coders.models import make_model

        name = await self._choose_model()
        if not isinstance(name, str):
            return name
        try:
            model = await asyncio.to_thread(make_model, name, self._url)
        except InvalidError as error:
            return Unavailable(str(error))
        async with model:
            return await ToolLoop(job, model, name).run()

    async def _choose_model(self) -> str | Outage | Unavailable:
        """Return the model from the settings, from the server, or by which API key is set."""
        if self._model:
            return self._model
        if self._url:
            return await _find_only_model(self._url)
        for key, model in DEFAULT_MODELS.items():
            if os.environ.get(key, "").strip():
                return model
        return Unavailable(
            f"builtin needs a model. Set {' or '.join(DEFAULT_MODELS)} where Wakeful starts, or "
            "give a server with --model-url."
        )


def _import_libraries() -> None:
    """Import what is slow to import. Call this in a thread, so the event loop keeps running."""
    importlib.import_module("wakeful.coders.builtin.loop")
    importlib.import_module("httpx")
    load_prices()


async def _find_only_model(url: str) -> str | Outage | Unavailable:
    """Return the server's model if it has exactly one, as a local server often does."""
    import httpx

    key = os.environ.get("OPENAI_API_KEY", "").strip() or "none"
    try:
        async with httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as client:
            listing = (await client.get(f"{versioned_url(url)}/models")).raise_for_status().json()
        names = [str(model["id"]) for model in listing["data"]]
    except httpx.TransportError as error:
        return Outage(f"The model's server at {url} does not answer: {error}")
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
        return Unavailable(f"The server at {url} does not list its models. Name one with --model.")
    if len(names) == 1:
        return f"openai:{names[0]}"
    offered = one_line(", ".join(names[:20])) or "none"
    return Unavailable(f"Name a model with --model. The server at {url} has: {offered}.")
