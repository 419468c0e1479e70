"""What an attempt may spend, and what becomes of its task when that runs out."""

from msgspec import Struct

from wakeful.foundation.text import dollars


class Shortfall(Struct, frozen=True):
    reason: str
    requeues: bool
    """The task returns to `todo`, for when the day has money again. Otherwise it is blocked."""


class Allowance(Struct, frozen=True):
    micros: int | None
    """None is unlimited."""
    partial: bool = False
    """The daily budget, not the task's, is what bounds it."""
    has_spent: bool = False
    """The attempt has cost something already."""

    def is_passed(self, spent_micros: int | None) -> bool:
        return self.micros is not None and (spent_micros or 0) > self.micros

    def ran_out(self, key: str, spender: str, spent_micros: int | None) -> Shortfall:
        """`spender`, the coder or the reviewer, has spent that much of it and cannot go on."""
        if not self.partial:
            more = f"`wakeful task unblock {key} --budget DOLLARS` gives it a new total."
            return Shortfall(f"The task's budget is used up. {more}", requeues=False)
        if self.has_spent or spent_micros:
            return Shortfall("Its share of the daily budget is used up.", requeues=True)
        # With nothing spent, it would be claimed again with the same amount, for ever.
        left = f"The {dollars(self.micros or 0)} left of the daily budget"
        return Shortfall(f"{left} is too little for {spender}.", requeues=False)


class Reservation(Struct, frozen=True):
    """What an attempt holds. The default budgets bound money, and leave a subscription alone."""

    whole: Allowance = Allowance(None)
    """Of the budgets that a person gave: every cost counts."""
    paid: Allowance = Allowance(None)
    """Of the default budgets: only what is not prepaid counts."""

    def allowance(self, *, prepaid: bool) -> Allowance:
        return self.whole if prepaid else tightest(self.whole, self.paid)


def tightest(*allowances: Allowance) -> Allowance:
    """Of two equal ones it is the task's own, since a new day would not help."""
    limited = (each for each in allowances if each.micros is not None)
    return min(limited, key=lambda each: (each.micros, each.partial), default=Allowance(None))
