"""Who runs on a prepaid subscription. One who cannot be chosen counts as paid."""

from wakeful.coders.factory import as_reviewer, choose
from wakeful.foundation.errors import WakefulError
from wakeful.settings import Settings


def are_prepaid(settings: Settings) -> list[bool]:
    """For the coder, and for the reviewer if there is one."""
    coder = _is_prepaid(settings)
    return [coder] if settings.review == "off" else [coder, reviewer_is_prepaid(settings)]


def reviewer_is_prepaid(settings: Settings) -> bool:
    reviewer = as_reviewer(settings)
    return reviewer is not None and _is_prepaid(reviewer)


def _is_prepaid(settings: Settings) -> bool:
    try:
        return choose(settings).prepaid
    except WakefulError:
        return False
