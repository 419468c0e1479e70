"""Whose model the `model` and `model_url` settings name, and what its tokens cost."""

import math
import re
from urllib.parse import urlsplit

from msgspec import Struct

_NAME_PATTERNS = {"anthropic": r"claude-", "openai": r"gpt-(?!oss)|o\d|codex-"}

_KEY_PREFIXES = (
    "ANTHROPIC OPENAI GEMINI GOOGLE_GENERATIVE_AI OPENROUTER DEEPSEEK GROQ MISTRAL XAI OPENCODE"
)


class ModelName(Struct, frozen=True):
    provider: str | None
    """None where the name does not tell. At a `url`, always `anthropic` or `openai`."""
    name: str
    url: str | None = None
    """The server's address as OpenAI's clients want it, which mostly ends in `/v1`."""

    @property
    def root_url(self) -> str | None:
        return self.url and unversioned_url(self.url)


def parse_model(model: str, url: str | None) -> ModelName:
    """Read names such as `claude-sonnet-5-5`, `openai:gpt-6.1-sol` and `openrouter/qwen/qwen3`."""
    if url:
        # A server's own names hold both marks: `qwen3:8b`, `openai/gpt-oss-20b`.
        prefixed = re.fullmatch(r"(anthropic|openai):(.+)", model)
        provider, name = (
            prefixed.groups() if prefixed else (_guess_provider(model) or "openai", model)
        )
        return ModelName(provider, name, versioned_url(url))
    if prefixed := re.fullmatch(r"([a-z][a-z_-]*)[:/](.+)", model):
        return ModelName(prefixed[1], prefixed[2])
    return ModelName(_guess_provider(model), model)


def versioned_url(url: str) -> str:
    """A server's address with the `/v1` that people leave out."""
    url = url.rstrip("/")
    return url if urlsplit(url).path else f"{url}/v1"


def unversioned_url(url: str) -> str:
    """A server's address as Anthropic's and Google's clients want it: they add the version."""
    return versioned_url(url).removesuffix("/v1")


def provider_variables(model: str | None) -> tuple[str, ...]:
    """The keys and addresses of model providers. Other variables that end in _API_KEY stay out."""
    provider = parse_model(model, None).provider if model else None
    providers = [
        *_KEY_PREFIXES.split(),
        *([provider.upper().replace("-", "_")] if provider else []),
    ]
    return tuple(
        f"{name}_{suffix}" for name in providers for suffix in ("API_KEY", "BASE_URL", "API_BASE")
    )


def _guess_provider(model: str) -> str | None:
    return next((name for name, start in _NAME_PATTERNS.items() if re.match(start, model)), None)


class TokenUsage(Struct, frozen=True, kw_only=True):
    input: int = 0
    """All of the input, cached or not."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0


def to_micros(dollars: float) -> int:
    """A cost that a coder reports, rounded up. A float's own error does not count."""
    return math.ceil(round(dollars * 1_000_000, 3))


def load_prices() -> None:
    """The first price takes long enough to stall a service, which so calls this in a thread."""
    price_tokens(ModelName(None, ""), TokenUsage())


def price_tokens(model: ModelName, tokens: TokenUsage) -> int | None:
    """The list price of one call in micro-dollars, or None for a model without a known price."""
    from genai_prices import Usage, calc_price  # Slow to import.

    usage = Usage(
        input_tokens=tokens.input,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    try:
        try:
            if model.url:
                price = calc_price(usage, model.name, provider_api_url=model.url)
            else:
                price = calc_price(usage, model.name, provider_id=model.provider)
        except LookupError:
            # A gateway is taken to charge what the model's maker does.
            price = calc_price(usage, model.name)
    except (LookupError, ValueError):
        return None
    return math.ceil(price.total_price * 1_000_000)
