"""What differs between the two ways of delivering a task, which the `deliver` setting chooses."""

from typing import Protocol

from wakeful_gates.queries.requests import Answer
from wakeful_gates.submissions import SubmittedTask


class Delivery(Protocol):
    """One way of delivering a project's tasks. An instance serves one step of the worker."""

    async def deliver(self, submitted: SubmittedTask) -> None:
        """Deliver the task at the head of the queue, or give it a verdict that says why not."""

    async def sync(self, *, reset: bool) -> Answer:
        """Carry out `wakeful sync`. If the project has a forge, it has just been polled."""

    def check_unmerged_target(self, target: str, base: str) -> None:
        """Raise WakefulError if a run cannot start while the target has work that base lacks."""
