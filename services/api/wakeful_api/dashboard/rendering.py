"""Renders the templates, and defines their filters."""

import re
from datetime import datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from litestar import Response

from wakeful.foundation.text import counted, dollars, listed, plain
from wakeful_api.dashboard import static_files

if TYPE_CHECKING:
    from jinja2 import Environment

_BUDGET_COMMAND = re.compile(r" `wakeful task unblock \S+ --budget DOLLARS` gives it a new total.")
"""The end of a stored reason, for which the pages have a field."""


def render(template: str, status: int = 200, /, **values: object) -> Response[str]:
    """Render `templates/TEMPLATE.html` with these values, as an HTML response."""
    page = _load_templates().get_template(f"{template}.html").render(values)
    return Response(page, status_code=status, media_type="text/html")


@cache
def _load_templates() -> "Environment":
    # Jinja is imported late, because most commands start an api that never renders a page.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        # Drop colour codes and bidirectional overrides from plain strings, but not from Markup.
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters |= {
        "money": _format_money,
        "number": "{:,}".format,
        "counted": counted,
        "listed": listed,
        "without_budget_command": lambda reason: _BUDGET_COMMAND.sub("", reason),
        "elapsed": _format_elapsed,
        "abridge": _abridge,
        "apply_carriage_returns": _apply_carriage_returns,
        "iso_time": lambda moment: datetime.isoformat(moment, timespec="seconds"),
        "path_segment": lambda name: quote(str(name), safe=""),
    }
    environment.globals["static"] = static_files.versioned_path()
    environment.globals["query"] = _build_query_string
    return environment


def _format_money(micros: int | None) -> str:
    return "unknown" if micros is None else dollars(micros)


def _format_elapsed(time: timedelta) -> str:
    minutes, seconds = divmod(max(round(time.total_seconds()), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return (
        f"{minutes} min" if minutes >= 10 else f"{minutes} min {seconds} s".removeprefix("0 min ")
    )


def _abridge(text: str, characters: int, lines: int = 3) -> str:
    """Shorten a text to its start and its end.

    A reason begins with what happened, and the output that it quotes ends with why.
    """
    first, *rest = text.strip().split("\n")
    if len(text) <= characters and len(rest) <= lines:
        return text
    start = first[: characters // 3]
    if start != first:
        start = start.rsplit(" ", 1)[0]
    end = "\n".join([first[len(start) :], *rest][-lines:])
    if len(start + end) > characters:
        end = end[len(start) - characters :].split(" ", 1)[-1]
    return f"{start} …\n{end}" if rest else f"{start} … {end}"


def _apply_carriage_returns(output: str) -> str:
    """Keep only the last state of each line that a progress bar redrew with carriage returns."""
    return "\n".join(
        next(filter(plain, reversed(line.split("\r"))), "") for line in output.split("\n")
    )


def _build_query_string(*params: dict[str, object], **overrides: object) -> str:
    """Merge parameters into a query string. Later ones win, and empty ones are left out."""
    merged = {name: value for part in (*params, overrides) for name, value in part.items()}
    return "?" + urlencode({name: value for name, value in merged.items() if value})
