"""Refuses to unblock a task that has no money to continue with."""

from wakeful.db import attempts
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Task
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.text import dollars
from wakeful_api.queries.task_spending import load_task_spending


async def check_can_continue(tx: UnitOfWork, task: Task, new_budget: int | None) -> None:
    """Raise ConflictError if this blocked task would block again at once, for lack of budget.

    A coder may stop just short of its limit. So a task that ran out needs more than it had left.
    """
    settings = tx.project.settings
    own = task.budget_micros if new_budget is None else new_budget
    budget = settings.task_budget_micros if own is None else own
    if budget is None:
        return
    counts_prepaid = own is not None or "task_budget_micros" in settings.given
    spent, attempt = await load_task_spending(tx.db, task.id, with_prepaid=counts_prepaid)
    too_little = 0
    if attempt and task.block and task.block.is_out_of_budget:
        left = await attempts.remaining_budget(tx.db, attempt)
        too_little = left.allowance(prepaid=False).micros or 0
    if budget - spent > too_little:
        return
    included = ", prepaid costs included" if counts_prepaid else ""
    raise ConflictError(
        f"{task.key} has cost {dollars(spent)}{included}, so with a budget of {dollars(budget)} it "
        "would block again at once. A budget is the task's total, so give more than that."
    ).with_cli_hint(f"Use `wakeful task unblock {task.key} --budget DOLLARS`.")
