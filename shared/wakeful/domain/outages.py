"""Decides how long to wait for a provider that is down, whether it serves a coder or a reviewer."""

from datetime import datetime, timedelta

from wakeful.domain.round_results import Outage
from wakeful.foundation.text import duration

LONGEST_OUTAGE = timedelta(hours=6)
FIRST_PAUSE = timedelta(seconds=30)
LONGEST_PAUSE = timedelta(minutes=30)


def next_try(outage: Outage, since: datetime, now: datetime) -> datetime | str:
    """Return when to try again or, if the outage is too long to wait for, the reason to give up."""
    if now - since >= LONGEST_OUTAGE:
        lasted = duration(LONGEST_OUTAGE.total_seconds())
        return f"The outage has lasted more than {lasted}. {outage.reason}"
    if outage.retry_after_seconds is None:
        # Waiting as long again as the outage has lasted doubles the delay each time.
        delay = min(max(now - since, FIRST_PAUSE), LONGEST_PAUSE)
    else:
        # A provider that keeps saying "retry now" is still given growing delays.
        minimum = min(max((now - since) / 10, timedelta(seconds=1)), LONGEST_PAUSE)
        delay = max(timedelta(seconds=outage.retry_after_seconds), minimum)
    if delay > LONGEST_OUTAGE:
        return f"The provider's limit lasts until {now + delay:%Y-%m-%d %H:%M} UTC. {outage.reason}"
    return now + delay


def is_unbroken(due: datetime, now: datetime) -> bool:
    """Return whether a try that was due then, and is made now, continues the same outage.

    If Wakeful did not run for a long time, nobody knows whether the outage lasted.
    """
    return now - due < LONGEST_PAUSE
