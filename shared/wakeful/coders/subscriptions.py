"""Finds out whether the coder and the reviewer run on a prepaid subscription.

If the settings select no usable coder, it counts as not prepaid, so the default budgets apply.
"""

from wakeful.coders.factory import as_reviewer, choose_coder
from wakeful.foundation.errors import WakefulError
from wakeful.settings import Settings


def are_prepaid(coding: Settings, reviewing: Settings) -> list[bool]:
    """Return one flag for the coder and, unless review is off, a second for the reviewer."""
    coder = _is_prepaid(coding)
    return [coder] if reviewing.review == "off" else [coder, reviewer_is_prepaid(reviewing)]


def reviewer_is_prepaid(settings: Settings) -> bool:
    reviewer = as_reviewer(settings)
    return reviewer is not None and _is_prepaid(reviewer)


def _is_prepaid(settings: Settings) -> bool:
    try:
        return choose_coder(settings).prepaid
    except WakefulError:
        return False
