"""Hands out a module's claimable tasks, and passes over those whose coder cannot run now."""

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Task
from wakeful_engine.scheduler.coder_selection import CoderWait

_REFILL_COUNT = 100


class TaskQueue:
    """The tasks of one module that a claim transaction has locked, in the order to claim them."""

    def __init__(self, tx: UnitOfWork, module: str, locked: list[Task]) -> None:
        self.locked = locked
        self.passed_over: dict[str, CoderWait] = {}
        """Why tasks cannot start, by their `wanted_coder`."""
        self._tx = tx
        self._module = module
        self._claimed: list[int] = []
        self._has_skipped = False

    async def peek(self) -> Task | None:
        """Return the next task. If some were skipped, lock others in their place."""
        if not self.locked and self._has_skipped:
            tx, self._has_skipped = self._tx, False
            self.locked = await tasks.lock_next_claimable(
                *(tx.db, tx.project.id, self._module, _REFILL_COUNT),
                besides=self._claimed,
                not_wanting=list(self.passed_over),
            )
        return self.locked[0] if self.locked else None

    def take(self) -> None:
        """Remove the next task, which an agent has claimed."""
        self._claimed.append(self.locked.pop(0).id)

    def drop(self) -> None:
        """Remove the next task, which is already stored as blocked."""
        self.locked.pop(0)
        self._has_skipped = True

    def pass_over(self, wait: CoderWait) -> None:
        """Leave the next task for later, and with it all those that want the same coder."""
        wanted = self.locked[0].wanted_coder
        self.passed_over[wanted] = wait
        self.locked = [task for task in self.locked if task.wanted_coder != wanted]
        self._has_skipped = True

    async def has_others(self) -> bool:
        """Return whether a task is left that this transaction has not locked or passed over."""
        return await tasks.any_claimable(
            *(self._tx.db, self._tx.project.id, self._module),
            besides=self._claimed,
            not_wanting=list(self.passed_over),
        )
