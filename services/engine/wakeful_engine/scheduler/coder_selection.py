"""Chooses the coder for a round, given which providers are out."""

from datetime import datetime

from msgspec import Struct

from wakeful.coders.lineup import CoderChoice, Lineup
from wakeful.db import outages
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Task
from wakeful.domain.outages import ProviderOutage
from wakeful.domain.waits import HELD_BACK_REASONS

_NO_MONEY = HELD_BACK_REASONS["budget"]


class CoderWait(Struct, frozen=True):
    """Why a task has no coder that can run."""

    reason: str
    until: datetime | None
    """When the first of its coders returns, or None if none is worth waiting for."""
    for_budget: bool = False
    """Whether a coder could run, if the daily budget covered it."""


class CoderSelector:
    """Knows a project's coders and their outages, for the length of one transaction."""

    def __init__(self, tx: UnitOfWork, known: dict[str, ProviderOutage]) -> None:
        self.lineup = Lineup(tx.project.settings)
        self._tx = tx
        self._outages = known
        self._on_trial: list[str] = []

    @classmethod
    async def load(cls, tx: UnitOfWork) -> "CoderSelector":
        """Read the outages. They are locked only if one is due for a trial, which changes it."""
        known = await outages.load(tx.db, tx.project.id)
        if any(each.needs_trial and not each.is_in_force(tx.now) for each in known.values()):
            known = await outages.lock(tx.db, tx.project.id)
        return cls(tx, known)

    def usable(self, task: Task) -> list[CoderChoice]:
        """Return the task's coders whose providers are not out, with the preferred one first."""
        return [coder for coder in self.lineup.for_task(task) if not self._outage_of(coder)]

    def reviewer(self) -> CoderChoice:
        return self.lineup.for_review(self._outages, self._tx.now)[0]

    def wait(self, task: Task) -> CoderWait:
        """Explain why the task cannot start. Any of its coders that is not out lacks money."""
        coders = list({coder.provider: coder for coder in self.lineup.for_task(task)}.values())
        if not self._outage_of(coders[0]):
            return CoderWait(_NO_MONEY, None, for_budget=True)
        reasons, times = [], []
        for coder in coders:
            reason = _NO_MONEY
            if outage := self._outage_of(coder):
                until = outage.wait_until(self._tx.now)
                reason = until if isinstance(until, str) else outage.reason
                times += [] if isinstance(until, str) else [until]
            reasons.append(reason if coders == [self.lineup.own] else f"{coder.label}: {reason}")
        return CoderWait("\n".join(reasons), min(times, default=None), bool(self.usable(task)))

    def begin_round(self, coder: CoderChoice) -> ProviderOutage | None:
        """Note that the coder starts a round, and return the outage that this may show is over."""
        outage = self._outages.get(coder.provider)
        if outage and outage.needs_trial:
            self._outages[coder.provider] = outage = outage.on_trial(self._tx.now)
            self._on_trial.append(coder.provider)
        return outage

    async def save_trials(self) -> None:
        for provider in self._on_trial:
            await outages.save(self._tx.db, self._tx.project.id, provider, self._outages[provider])

    def _outage_of(self, coder: CoderChoice) -> ProviderOutage | None:
        return coder.outage(self._outages, self._tx.now)
