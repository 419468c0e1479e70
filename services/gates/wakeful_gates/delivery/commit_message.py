"""Writes the message of a task's commit."""

from wakeful.domain.model import TaskSpec
from wakeful.foundation.text import one_line

_MAX_SUBJECT_LENGTH = 200


def commit_message(spec: TaskSpec) -> str:
    """Return the task's title, and the trailer by which its commit is recognised later."""
    return f"{one_line(spec.title)[:_MAX_SUBJECT_LENGTH]}\n\nWakeful-Task: {spec.key}\n"
