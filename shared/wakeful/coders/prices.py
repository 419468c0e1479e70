"""Works out what calls to a model cost, in millionths of a dollar."""

import math

from msgspec import Struct

from wakeful.coders.providers import ModelName


class TokenUsage(Struct, frozen=True, kw_only=True):
    input: int = 0
    """All input tokens, including those read from or written to the cache."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0


def to_micros(dollars: float) -> int:
    """Convert dollars to micro-dollars, rounding up but ignoring floating-point error."""
    return math.ceil(round(dollars * 1_000_000, 3))


def load_prices() -> None:
    """Load the price table. This is slow enough to stall a service, so call it in a thread."""
    price_tokens(ModelName(None, ""), TokenUsage())


def price_tokens(model: ModelName, tokens: TokenUsage) -> int | None:
    """Return the list price of one call in micro-dollars, or None if the price is unknown."""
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
            # Assume that an unknown gateway charges what the model's maker charges.
            price = calc_price(usage, model.name)
    except (LookupError, ValueError):
        return None
    return math.ceil(price.total_price * 1_000_000)
