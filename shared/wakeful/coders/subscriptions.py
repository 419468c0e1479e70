"""The default budgets bound money, and so leave a prepaid subscription alone."""

from msgspec.structs import replace

from wakeful.coders.choice import as_reviewer, choose
from wakeful.coders.protocol import Coder, Job
from wakeful.errors import WakefulError
from wakeful.settings import Settings

_BUDGETS = {"task_budget_micros", "daily_budget_micros"}


def all_prepaid(settings: Settings) -> bool:
    """Whether neither the coder nor a reviewer costs money."""
    spenders = [settings, *([] if settings.review == "off" else [as_reviewer(settings)])]
    try:
        return all(spender and choose(spender).prepaid for spender in spenders)
    except WakefulError:
        return False


def spare(coder: Coder, job: Job) -> Job:
    """Beside one who is paid, a prepaid coder or reviewer draws nothing on the default budgets."""
    if job.budget_micros is None or job.settings.given & _BUDGETS or not coder.prepaid:
        return job
    return replace(job, budget_micros=None, spent=lambda _: None)
