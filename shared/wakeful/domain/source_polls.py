"""Decides when a source of issues is polled next.

A source that fails pauses nothing. Work goes on with the tasks that the project has, and their
issues are brought up to date once the source answers again.
"""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.outages import poll_delay
from wakeful.foundation.text import quote

_RUN_WAITS = timedelta(minutes=5)
"""How long into an outage a run that has otherwise ended still waits to report its outcomes."""


class SourcePoll(Struct, frozen=True):
    """When a source is polled next, and how its last poll went. It is a row of `task_sources`."""

    name: str
    due: datetime | None
    failing_since: datetime | None = None
    run_waits: bool = True
    digest: str | None = None
    """The last import's digest: empty if that was incomplete, and None if the run has had none."""
    warnings: list[str] = []


def failure_prefix(name: str) -> str:
    """Return how the warning begins that a poll of this source has failed."""
    kind, _, query = name.partition(":")
    return f"The issues of --{kind} {quote(query)} are not kept up to date. "


def succeeded(poll: SourcePoll, due: datetime | None) -> SourcePoll:
    """Schedule the next poll after one that the source answered. That ends any outage."""
    return replace(poll, due=due, failing_since=None, run_waits=True)


def unavailable(
    poll: SourcePoll, now: datetime, interval: timedelta, retry_after_seconds: float | None
) -> SourcePoll:
    """Wait as long as the source asks, or else half as long as the outage has lasted."""
    since = poll.failing_since or now
    backoff = poll_delay(now - since, interval)
    due = now + max(backoff, timedelta(seconds=retry_after_seconds or 0))
    return replace(poll, due=due, failing_since=since, run_waits=due - since < _RUN_WAITS)


def refused(poll: SourcePoll, now: datetime, interval: timedelta) -> SourcePoll:
    """Poll only rarely, since a person must replace the token or correct the query."""
    since = poll.failing_since or now
    return replace(poll, due=now + 10 * interval, failing_since=since, run_waits=False)
