"""Checks the rules that every backlog must obey, whichever reader or client made it."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from wakeful.foundation.errors import InvalidError, did_you_mean
from wakeful.foundation.keys import KEY_RULE, is_key
from wakeful.foundation.text import is_storable, quote
from wakeful.schemas.backlog import (
    MAX_BYTES,
    MAX_TASK_BYTES,
    MAX_TASKS,
    Backlog,
    BacklogTask,
    OutsideAfter,
)
from wakeful.settings.coder_names import WORKING_CODERS, read_named_coder

_OPEN_TO_UNREAD = frozenset(
    (
        "key",
        "title",
        "description",
        "line",
        "place",
        "module",
        "after",
        "story",
        "priority",
        "check",
    )
)
"""The fields that a task may set although no person has read it. A new field is not among them."""


def validate_task(task: BacklogTask, *, unread: bool = False) -> None:
    """Raise `InvalidError` if a task is invalid on its own, regardless of the other tasks."""
    if problem := _find_problem(task, unread=unread):
        raise InvalidError(problem[0].upper() + problem[1:])


def validate(backlog: Backlog, *, name: str | None = None) -> None:
    """Raise `InvalidError` if a backlog is invalid. Messages call it `name`, or else its source."""
    name = name or backlog.source
    if not backlog.source or not is_storable(backlog.source):
        raise InvalidError("The backlog's source must be a file name.")
    if len(backlog.tasks) > MAX_TASKS:
        raise too_many_tasks(name)
    if len(backlog.stories) > MAX_TASKS:
        raise InvalidError(f"{name} has more than {MAX_TASKS:,} stories. Split it.")
    stories = _validate_stories(backlog, name)

    tasks: dict[str, BacklogTask] = {}
    for task in backlog.tasks:
        if problem := _find_problem(task, unread=backlog.unread):
            raise _error_at(name, task, problem)
        if (first := tasks.setdefault(task.key, task)) is not task:
            where = f"on line {first.line}" if first.line else "by another task"
            problem = f'the key "{task.key}" is already used {where}. Change one.'
            raise _error_at(name, task, problem)
        if task.story is not None and task.story not in stories:
            problem = f'"{task.key}" is in the story {quote(task.story)}, which is not listed.'
            raise _error_at(name, task, problem + did_you_mean(task.story, stories))
    for key in backlog.ticked:
        if not is_key(key):
            raise InvalidError(f"{name}: the ticked {quote(key)} cannot be a key. {KEY_RULE}")
        if key in tasks:
            problem = f'"{key}" is listed both as ticked and as still to do.'
            raise _error_at(name, tasks[key], problem)
    for outside in backlog.outside:
        if outside.task not in tasks:
            raise InvalidError(f"{name}: {quote(outside.task)} is in outside, but not in tasks.")
    size = sum(map(_text_bytes, backlog.tasks))
    size += sum(len(f"{story.title}{story.description}".encode()) for story in backlog.stories)
    if size > MAX_BYTES:
        raise too_large(name)
    _validate_dependencies(tasks, name)


def unknown_dependency_error(
    name: str, after: OutsideAfter, known: Iterable[str], hint: str
) -> InvalidError:
    """Return the error for a dependency that names no task, with the closest of `known`."""
    at = f"{name}:{after.line}" if after.line else name
    problem = f'"{after.task}" comes after {quote(after.name)}, which is not a task.'
    return InvalidError(f"{at}: {problem}{did_you_mean(after.name, known)} {hint}".rstrip())


def too_many_tasks(name: str) -> InvalidError:
    return InvalidError(f"{name} has more than {MAX_TASKS:,} tasks, the limit. Split it.")


def too_large(name: str) -> InvalidError:
    return InvalidError(f"{name} holds more than {MAX_BYTES >> 20} MB, the limit. Split it.")


def _find_problem(task: BacklogTask, *, unread: bool) -> str | None:
    """Return the first thing that is wrong with a task on its own, or None."""
    if not task.title.strip():
        return f"the task {quote(task.key)} has no title."
    if not is_key(task.key):
        return f"{quote(task.key)} cannot be a key. {KEY_RULE}"
    if not is_key(task.module):
        return f"{quote(task.module)} cannot be the name of a module. {KEY_RULE}"
    if not is_storable(f"{task.title}{task.description}{task.check}{task.place}"):
        return f'the task "{task.key}" holds a NUL character or broken Unicode. Remove it.'
    if (size := _text_bytes(task)) > MAX_TASK_BYTES:
        return (
            f'the task "{task.key}" has {size:,} bytes of text, and the limit is '
            f"{MAX_TASK_BYTES >> 10} KiB. Move the details to a file in the repository."
        )
    if task.coder is not None and read_named_coder(task.coder) != task.coder:
        return (
            f"{quote(task.coder)} cannot be a task's coder. Write NAME or NAME:MODEL, where NAME "
            f"is one of {', '.join(WORKING_CODERS)}."
        )
    if task.line is not None and not 0 < task.line <= MAX_BYTES:
        return f'the task "{task.key}" has an impossible line number.'
    for key in task.after:
        if key == task.key:
            return f'the task "{key}" comes after itself.'
        if not is_key(key):
            return f'the task "{task.key}" comes after {quote(key)}, which cannot be a key.'
    for field in task.__struct_fields__ if unread else ():
        if field not in _OPEN_TO_UNREAD and getattr(task, field) not in (None, []):
            return f'the task "{task.key}" cannot have "{field}", because no person has read it.'
    return None


def _validate_stories(backlog: Backlog, name: str) -> set[str]:
    """Raise if a story is invalid, and return the keys of the stories."""
    keys: set[str] = set()
    for story in backlog.stories:
        text = story.title + story.description
        if not is_key(story.key):
            problem = f"cannot have that key. {KEY_RULE}"
        elif story.key in keys:
            problem = "is listed twice."
        elif not story.title.strip():
            problem = "has no title."
        elif not is_storable(text):
            problem = "holds a NUL character or broken Unicode. Remove it."
        elif len(text.encode()) > MAX_TASK_BYTES:
            problem = (
                f"has more than {MAX_TASK_BYTES >> 10} KiB of text, the limit. "
                "Move the details to a file in the repository."
            )
        else:
            keys.add(story.key)
            continue
        raise InvalidError(f"{name}: the story {quote(story.key)} {problem}")
    return keys


def _validate_dependencies(tasks: Mapping[str, BacklogTask], name: str) -> None:
    """Raise if a task comes after an unknown task, or if the dependencies form a cycle."""
    seen: set[str] = set()
    for task in tasks.values():
        if not seen.issuperset(task.after):
            break
        seen.add(task.key)
    else:
        return  # Each task comes after earlier ones only, so there is no cycle.
    for task in tasks.values():
        for key in task.after:
            if key not in tasks:
                problem = f'"{task.key}" comes after "{key}", which is not a task.'
                raise _error_at(name, task, problem + did_you_mean(key, tasks))
    try:
        TopologicalSorter({key: task.after for key, task in tasks.items()}).prepare()
    except CycleError as error:
        cycle = [f'"{key}"' for key in reversed(error.args[1])]
        shown = cycle if len(cycle) <= 8 else [*cycle[:4], "…", *cycle[-2:]]
        problem = f"a cycle: {' comes after '.join(shown)}. Remove one of these dependencies."
        raise _error_at(name, tasks[error.args[1][0]], problem) from None


def _text_bytes(task: BacklogTask) -> int:
    return len(f"{task.title}{task.description}{task.check or ''}".encode())


def _error_at(name: str, task: BacklogTask, problem: str) -> InvalidError:
    return InvalidError(f"{name}:{task.line}: {problem}" if task.line else f"{name}: {problem}")
