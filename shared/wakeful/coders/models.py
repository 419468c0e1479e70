"""Calls a model's API directly, for the builtin coder and the reviewer.

Importing this module and creating a model each take seconds. A service must do both in a thread, or
its leases could expire while the event loop is blocked.
"""

import asyncio
import os
from collections.abc import Sequence

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from wakeful.coders.prices import TokenUsage, price_tokens
from wakeful.coders.provider_errors import Failure, classify_error
from wakeful.coders.providers import parse_model
from wakeful.domain.round_results import GaveUp, Outage, Unavailable
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import one_line

_RETRY_DELAYS = (0.5, 2)
_MAX_RETRY_SECONDS = 60
_LOGIN_HINT = "Check the provider's API key."


def make_model(name: str, url: str | None) -> Model:
    """Create a client for the named model. Use it in `async with` to close its connections.

    Raises InvalidError if the name is not recognised or the provider's key is missing.
    """
    parsed = parse_model(name, url)
    if parsed.provider is None:
        raise InvalidError(
            f'The provider of the model "{name}" is unknown. Write it as PROVIDER:{name}, or give '
            "its server with --model-url."
        )
    if parsed.provider in ("anthropic", "openai"):
        variable = f"{parsed.provider.upper()}_API_KEY"
        key = os.environ.get(variable, "").strip()
        if not key and not url:
            raise InvalidError(f"{name} needs a key. Set {variable} where Wakeful starts.")
        # A self-hosted server often needs no key, but the client libraries require one.
        key = key or "none"
        if parsed.provider == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=key, base_url=parsed.root_url)
            anthropic.client.max_retries = 0
            return AnthropicModel(parsed.name, provider=anthropic)

        from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = OpenAIProvider(api_key=key, base_url=parsed.url)
        openai.client.max_retries = 0
        return (OpenAIChatModel if url else OpenAIResponsesModel)(parsed.name, provider=openai)
    try:
        return infer_model(f"{parsed.provider}:{parsed.name}")
    except (exceptions.UserError, ImportError) as error:
        raise InvalidError(
            f'The model "{name}" cannot be used: {error} For a server that is compatible with '
            "OpenAI's, give --model-url."
        ) from error


async def ask(
    model: Model,
    messages: Sequence[ModelMessage],
    settings: ModelSettings,
    parameters: ModelRequestParameters | None = None,
) -> ModelResponse:
    """Send one request to the model and return its response, or raise AgentRunError.

    A brief outage is retried, and a long one is raised. The client libraries' own retries are off,
    because they sleep for as long as Retry-After says, even for hours.
    """

    async def request() -> ModelResponse:
        try:
            return await model_request(
                model, messages, model_settings=settings, model_request_parameters=parameters
            )
        except (TypeError, AttributeError) as error:
            # Anthropic's client parses any 200 response as a message, even one with an error.
            message = f"The response is not a valid message ({error})."
            raise exceptions.ModelAPIError(model.model_name, message) from error

    for delay in _RETRY_DELAYS:
        try:
            return await request()
        except exceptions.AgentRunError as error:
            failure = classify_model_error(error)
            if not isinstance(failure, Outage):
                raise
            if (wait := failure.retry_after_seconds or delay) > _MAX_RETRY_SECONDS:
                raise
        await asyncio.sleep(wait)
    return await request()


def price(name: str, url: str | None, usage: RequestUsage) -> int | None:
    """Return the cost of this usage in micro-dollars, or None if price or usage is unknown."""
    tokens = TokenUsage(
        input=usage.input_tokens,
        cache_read=usage.cache_read_tokens,
        cache_write=usage.cache_write_tokens,
        output=usage.output_tokens,
    )
    return price_tokens(parse_model(name, url), tokens) if tokens != TokenUsage() else None


def classify_model_error(error: exceptions.AgentRunError) -> Failure:
    """Return the round's result for a failed call to a model."""
    if not isinstance(error, exceptions.ModelAPIError):
        return GaveUp("model", one_line(error.message))
    message = f"{error.model_name}: {_error_message(error.body) or error.message}"
    if isinstance(error, exceptions.ModelQuotaExceededError) and error.retry_after is None:
        return Unavailable(f"The provider's account is out of credit: {one_line(message)}")
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else None
    failure = classify_error(message, _LOGIN_HINT, status=status, retry_after=error.retry_after)
    # An error in a 200 response does not mean that the request was bad, so don't blame the task.
    if isinstance(failure, GaveUp) and not isinstance(error, exceptions.ModelRequestRejectedError):
        return failure if status else Outage(f"The provider failed: {failure.reason}")
    return failure


def _error_message(body: object) -> str | None:
    if isinstance(body, dict):
        return _error_message(body.get("error") or body.get("message"))
    return body if isinstance(body, str) else None
