"""Works out a model's provider from its name, and the variables and hosts of that provider."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from msgspec import Struct

_NAME_PATTERNS = {"anthropic": r"claude-", "openai": r"gpt-(?!oss)|o\d|codex-"}

_WELL_KNOWN = (
    "anthropic openai gemini google_generative_ai openrouter deepseek groq mistral xai opencode"
)
_GOOGLE_NAMES = ("gemini", "google", "google_generative_ai")
"""The names that coders use for Google, both in a model's name and in the variable for its key."""
_GOOGLE_HOSTS = (
    "generativelanguage.googleapis.com",
    "cloudcode-pa.googleapis.com",
    "oauth2.googleapis.com",
)
_HOSTS = {
    "anthropic": ("api.anthropic.com", "platform.claude.com"),
    "openai": ("api.openai.com", "chatgpt.com", "auth.openai.com"),
    **dict.fromkeys(_GOOGLE_NAMES, _GOOGLE_HOSTS),
    "openrouter": ("openrouter.ai",),
    "deepseek": ("api.deepseek.com",),
    "groq": ("api.groq.com",),
    "mistral": ("api.mistral.ai",),
    "xai": ("api.x.ai",),
    "opencode": ("opencode.ai",),
}
"""Where each provider answers requests, and where it renews a login."""


class ModelName(Struct, frozen=True):
    provider: str | None
    """None if the name does not reveal it. With a `url`, it is always `anthropic` or `openai`."""
    name: str
    url: str | None = None
    """The server's URL as OpenAI's clients expect it, which usually ends in `/v1`."""

    @property
    def root_url(self) -> str | None:
        return self.url and unversioned_url(self.url)


def parse_model(model: str, url: str | None) -> ModelName:
    """Parse a name such as `claude-sonnet-5-5`, `openai:gpt-6.1-sol` or `openrouter/qwen/qwen3`."""
    if url:
        # Only two prefixes count here: a server has names like `qwen3:8b` and `openai/gpt-oss-20b`.
        if prefixed := re.fullmatch(r"(anthropic|openai):(.+)", model):
            return ModelName(prefixed[1], prefixed[2], versioned_url(url))
        return ModelName(_guess_provider(model) or "openai", model, versioned_url(url))
    if prefixed := re.fullmatch(r"([a-z][a-z_-]*)[:/](.+)", model):
        return ModelName(prefixed[1], prefixed[2])
    return ModelName(_guess_provider(model), model)


def versioned_url(url: str) -> str:
    """Add `/v1` to a server's URL if it has no path, since users often leave that out."""
    url = url.rstrip("/")
    return url if urlsplit(url).path else f"{url}/v1"


def unversioned_url(url: str) -> str:
    """Remove `/v1` from a server's URL, for Anthropic's and Google's clients, which add it."""
    return versioned_url(url).removesuffix("/v1")


def all_provider_variables(model: str | None) -> tuple[str, ...]:
    """Return the names of the variables that hold model providers' keys and URLs.

    They cover the well-known providers and the provider of `model`. Any other variable that ends in
    _API_KEY is left out, so that a coder does not see it.
    """
    providers = _WELL_KNOWN.split()
    if model and (provider := parse_model(model, None).provider):
        providers.append(provider)
    return _variables_of(providers)


def model_variables(model: str | None, url: str | None) -> tuple[str, ...]:
    """Return the variables of the model's provider alone, or of all if its name reveals none."""
    parsed = parse_model(model or "", url if model else None)
    provider = parsed.provider or ("google" if parsed.name.startswith("gemini") else None)
    if provider is None:
        return all_provider_variables(None)
    return _variables_of(_GOOGLE_NAMES if provider in _GOOGLE_NAMES else [provider])


def provider_hosts(
    providers: Iterable[str | None], url: str | None, variables: Mapping[str, str]
) -> tuple[str, ...]:
    """Return the hosts and URLs that a coder needs in order to use these providers.

    That is `url` if there is one. Otherwise it includes the servers that the variables name.
    """
    if url:
        return (url,)
    names = [name for name in providers if name]
    address = re.compile(rf"({'|'.join(map(re.escape, names))})_\w*(BASE_URL|API_BASE)", re.I)
    named = [value for name, value in variables.items() if address.fullmatch(name)]
    return (*named, *(f"{host}:443" for name in names for host in _HOSTS.get(name, ())))


def likely_providers(model: str | None, variables: Mapping[str, str]) -> list[str]:
    """Return the model's provider, or if that is unknown, those for which there is a key."""
    if model and (provider := parse_model(model, None).provider):
        return [provider]
    return [name for name in _HOSTS if variables.get(f"{name.upper()}_API_KEY")]


def _variables_of(providers: Iterable[str]) -> tuple[str, ...]:
    prefixes = (provider.upper().replace("-", "_") for provider in providers)
    suffixes = ("API_KEY", "BASE_URL", "API_BASE")
    return tuple(f"{prefix}_{suffix}" for prefix in prefixes for suffix in suffixes)


def _guess_provider(model: str) -> str | None:
    return next((name for name, start in _NAME_PATTERNS.items() if re.match(start, model)), None)
