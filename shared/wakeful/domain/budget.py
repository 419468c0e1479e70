"""What an attempt may spend, and what becomes of its task when that runs out."""

from msgspec import Struct

from wakeful.foundation.text import dollars

BUDGET_USED_UP = "The task's budget is used up."
"""Begins the reason of a task that its own budget has blocked, and identifies such a block.

It is stored, and has been since 0.1.0, so it must not change. The rest of the reason may.
"""


class Shortfall(Struct, frozen=True):
    """What happens to a task whose allowance has run out."""

    reason: str
    requeues: bool
    """Whether it returns to `todo` until the daily budget allows more. Otherwise it is blocked."""


class Allowance(Struct, frozen=True):
    """How much may still be spent, in millionths of a dollar."""

    micros: int | None
    """None means unlimited."""
    partial: bool = False
    """Whether the limit comes from the daily budget, and not from the task's own."""
    has_spent: bool = False
    """Whether the attempt has already cost something."""

    def is_exceeded_by(self, spent_micros: int | None) -> bool:
        """Return whether this much spending exceeds the allowance."""
        return self.micros is not None and (spent_micros or 0) > self.micros

    def ran_out(self, key: str, spender: str, spent_micros: int | None) -> Shortfall:
        """Decide what happens to the task when `spender`, the coder or the reviewer, runs out."""
        if not self.partial:
            more = f"`wakeful task unblock {key} --budget DOLLARS` gives it a new total."
            return Shortfall(f"{BUDGET_USED_UP} {more}", requeues=False)
        if self.has_spent or spent_micros:
            return Shortfall("Its share of the daily budget is used up.", requeues=True)
        # With nothing spent, it would be claimed again with the same amount, for ever.
        left = f"The {dollars(self.micros or 0)} left of the daily budget"
        return Shortfall(f"{left} is too little for {spender}.", requeues=False)


class Reservation(Struct, frozen=True):
    """The money that is set aside for an attempt.

    A budget that the user gave counts every cost. A default budget counts only real money, so that
    it does not hold back a coder on a subscription.
    """

    whole: Allowance = Allowance(None)
    """The allowance under the budgets that the user gave, which count every cost."""
    paid: Allowance = Allowance(None)
    """The allowance under the default budgets, which do not count prepaid costs."""

    def allowance(self, *, prepaid: bool) -> Allowance:
        return self.whole if prepaid else tightest(self.whole, self.paid)


def tightest(*allowances: Allowance) -> Allowance:
    """Return the smallest allowance. On a tie the task's own wins, since a new day cannot help."""
    limited = (each for each in allowances if each.micros is not None)
    return min(limited, key=lambda each: (each.micros, each.partial), default=Allowance(None))
