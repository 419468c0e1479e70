"""Decides how long to wait during an outage of a model's provider, a forge or a tracker."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.round_results import Outage, Unavailable
from wakeful.foundation.text import duration

LONGEST_OUTAGE = timedelta(hours=6)
FIRST_PAUSE = timedelta(seconds=30)
LONGEST_PAUSE = timedelta(minutes=30)
TRIAL = timedelta(minutes=2)
"""How long the other agents wait while one tries a provider. A round that fails ends sooner."""
_LONGEST_RESET = timedelta(days=366)
_LONGEST_POLL_DELAY = timedelta(minutes=10)


class ProviderOutage(Struct, frozen=True):
    """A provider's failure, which all of a project's agents take into account."""

    reason: str
    since: datetime
    until: datetime | None
    """When it is tried again, or None if a person must act first, such as by logging in."""
    needs_trial: bool = False
    """Whether `until` is only a guess, so that one agent should try before the others do."""

    def is_in_force(self, now: datetime) -> bool:
        return self.until is None or now < self.until

    def wait_until(self, now: datetime) -> datetime | str:
        """Return when to try again or, if the outage is not worth waiting for, the reason."""
        if self.until is None:
            return self.reason
        if now - self.since >= LONGEST_OUTAGE and self.needs_trial:
            lasted = duration(LONGEST_OUTAGE.total_seconds())
            return f"The outage has lasted more than {lasted}. {self.reason}"
        if self.until - now > LONGEST_OUTAGE:
            return (
                f"The provider's limit lasts until {self.until:%Y-%m-%d %H:%M} UTC. {self.reason}"
            )
        return self.until

    def on_trial(self, now: datetime) -> "ProviderOutage":
        """Keep the other agents away for long enough that one round can fail."""
        since = self.since if self.until and is_unbroken(self.until, now) else now
        return replace(self, since=since, until=now + TRIAL, needs_trial=False)


def after_failure(
    known: ProviderOutage | None, failure: Outage | Unavailable, now: datetime
) -> ProviderOutage:
    """Return a provider's outage once another round has met it."""
    if isinstance(failure, Unavailable):
        return ProviderOutage(failure.reason, now, None)
    since = known.since if known and known.until and is_unbroken(known.until, now) else now
    # After six hours, a reset time that keeps moving is no better than a guess.
    is_guess = failure.retry_after_seconds is None or now - since >= LONGEST_OUTAGE
    latest = ProviderOutage(failure.reason, since, now + _delay(failure, since, now), is_guess)
    # A round that was under way all along must not cut short a wait that the provider has stated.
    if known and known.until and latest.until and known.until > max(latest.until, now + TRIAL):
        return known
    return latest


def next_try(outage: Outage, since: datetime, now: datetime) -> datetime | str:
    """Return when to try again or, if the outage is too long to wait for, the reason to give up."""
    until = now + _delay(outage, since, now)
    return ProviderOutage(outage.reason, since, until, needs_trial=True).wait_until(now)


def is_unbroken(due: datetime, now: datetime) -> bool:
    """Return whether a try that was due then, and is made now, continues the same outage.

    If Wakeful did not run for a long time, nobody knows whether the outage lasted.
    """
    return now - due < LONGEST_PAUSE


def poll_delay(lasted: timedelta, interval: timedelta) -> timedelta:
    """Return how long to wait before polling a forge or a tracker that is down.

    It is half as long as the outage has lasted, so that the delays grow. `interval` is the usual
    time between polls.
    """
    return min(max(lasted / 2, interval / 6), _LONGEST_POLL_DELAY)


def _delay(outage: Outage, since: datetime, now: datetime) -> timedelta:
    if outage.retry_after_seconds is None:
        # Waiting as long again as the outage has lasted doubles the delay each time.
        return min(max(now - since, FIRST_PAUSE), LONGEST_PAUSE)
    # A provider that keeps saying "retry now" is still given growing delays.
    minimum = min(max((now - since) / 10, timedelta(seconds=1)), LONGEST_PAUSE)
    stated = min(outage.retry_after_seconds, _LONGEST_RESET.total_seconds())
    return max(timedelta(seconds=stated), minimum)
