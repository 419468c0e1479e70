"""Runs a coder within its limits, and says which limit or refused host made it fail."""

import asyncio

from msgspec.structs import replace

from wakeful.coders import Coder, CoderJob
from wakeful.domain.round_results import CoderResult, GaveUp, Outage, Unavailable
from wakeful.foundation.text import duration
from wakeful.sandbox.network.rules import explain_refusals


async def run_within_limits(coder: Coder, job: CoderJob) -> CoderResult:
    result = await _run_until_limit(coder, job)
    if not job.sandbox.refused_hosts:
        return result
    refusals = explain_refusals(job.sandbox.refused_hosts, "The coder")
    job.log(f"{refusals}\n")
    if isinstance(result, GaveUp | Outage | Unavailable) and "allow_hosts" not in result.reason:
        return replace(result, reason=f"{result.reason}\n{refusals}")
    return result


async def _run_until_limit(coder: Coder, job: CoderJob) -> CoderResult:
    """Run the coder until it ends, its time is up, or any of its commands passes a limit."""
    seconds, limits = job.settings.round_timeout, job.sandbox.limits
    deadline, passed = asyncio.timeout(seconds), list[str]()

    def stop(limit: str) -> None:
        passed.append(limit)
        if not deadline.expired():
            deadline.reschedule(0)

    try:
        async with deadline:
            limits.on_reached = stop
            result = await coder.run(job)
        if not passed:
            return result
    except TimeoutError:
        if not deadline.expired():
            raise
    finally:
        limits.on_reached = lambda limit: None
    if passed:
        return GaveUp("policy", f"The coder {passed[0]}. Raise that limit if the task needs more.")
    reason = f"The coder ran out of time: round_timeout is {duration(seconds or 0)}."
    return GaveUp("policy", f"{reason} Raise that, or split the task.")
