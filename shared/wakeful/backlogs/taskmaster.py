"""Read Taskmaster's `tasks.json`. A task's subtasks become steps in its description."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from wakeful.backlogs.fields import set_field
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference
from wakeful.backlogs.statuses import apply_status, classify
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import normalize_text, one_line


class _Subtask(Struct, rename="camel", kw_only=True):
    id: int | float | str
    title: str
    description: str | None = None
    details: str | None = None
    test_strategy: str | None = None
    status: str | None = None
    dependencies: list[int | float | str] | None = None

    def __post_init__(self) -> None:
        # Some programs write every number with a point. Subtasks count from 1, so 2.0 is task 2.
        self.id, *self.dependencies = (
            int(name) if isinstance(name, float) and name.is_integer() else name
            for name in (self.id, *(self.dependencies or ()))
        )


class _Task(_Subtask, kw_only=True):
    priority: str | None = None
    subtasks: list[_Subtask] | None = None


class _Tag(Struct):
    tasks: list[_Task]


class _State(Struct, rename="camel"):
    current_tag: str = "master"


def read_taskmaster(text: str, parsed: ParsedBacklog) -> None:
    """Add the tasks of the current tag to `parsed`, and list the other tags' as not imported."""
    tag, tags = _read_tags(text, parsed)
    tasks, prefix = tags.pop(tag), _key_prefix(tag)
    finished_steps = {
        f"{task.id}.{step.id}"
        for task in tasks
        for step in task.subtasks or ()
        if classify(step.status or "") == "done"
    }
    ids = {str(task.id) for task in tasks}
    for task in tasks:
        entry = Entry(one_line(task.title), None, description=_describe(task))
        set_field(entry, "id", f"{prefix}{task.id}", None, parsed)
        steps = {classify(step.status or "") for step in task.subtasks or ()}
        if steps - {"dropped"} == {"done"} and classify(task.status or "") in ("open", "started"):
            entry.state = "done"
            parsed.warn("steps", None, f'"{entry.id}" is left out, because its subtasks are done.')
        else:
            apply_status(entry, task.status or "", parsed)
        set_field(entry, "priority", task.priority or "", None, parsed)
        for dependency, implied in _list_dependencies(task):
            owner = dependency if dependency in ids else dependency.partition(".")[0]
            is_own_step = (implied or owner != dependency) and owner == str(task.id)
            if dependency not in finished_steps and not is_own_step:
                entry.after.append(
                    Reference(prefix + owner, None, not implied, exact=True, implied=implied)
                )
        entry.group = tag
        parsed.add(entry)
    # A task in another tag with the same title and description is a copy, not a namesake.
    copied = {(entry.title, entry.description) for entry in parsed.entries if entry.description}
    for other, its_tasks in tags.items():
        for task in its_tasks:
            title, description = one_line(task.title), _describe(task)
            if (title, description) not in copied:
                key = f"{_key_prefix(other)}{task.id}"
                entry = Entry(title, None, key=key, description=description, group=other)
                parsed.not_imported.append(entry)


def _list_dependencies(task: _Task) -> Iterator[tuple[str, bool]]:
    """Yield what a task and its open subtasks depend on, and whether it is a subtask's need."""
    yield from ((str(dependency), False) for dependency in task.dependencies or ())
    # In a subtask, a number with no dot means a sibling if there is one.
    siblings = {str(step.id) for step in task.subtasks or ()}
    for step in task.subtasks or ():
        if classify(step.status or "") in ("open", "started"):
            names = map(str, step.dependencies or ())
            yield from ((name, True) for name in names if name not in siblings)


def _key_prefix(tag: str) -> str:
    """Return the prefix that keeps a tag's keys unique, since each tag numbers its tasks from 1."""
    return "" if tag == "master" else f"{make_key(tag)}-"


def _read_tags(text: str, parsed: ParsedBacklog) -> tuple[str, dict[str, list[_Task]]]:
    """Return the name of the tag to import, and the tasks of every tag."""
    try:
        members = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        if "tasks" in members and _first_byte(members["tasks"]) == b"[":
            tags = {"master": msgspec.json.decode(text, type=_Tag).tasks}
        else:
            tags = {
                name: msgspec.json.decode(raw, type=_Tag).tasks
                for name, raw in members.items()
                if _has_tasks(raw)
            }
    except msgspec.ValidationError as error:
        raise parsed.error(None, f"this is not a Taskmaster tasks.json: {error}.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        offset = re.search(r"byte (\d+)", str(error))
        line = offset and text.encode().count(b"\n", 0, int(offset[1])) + 1
        raise parsed.error(line, f"this is not valid JSON: {error}.") from None

    filled = [name for name, tasks in tags.items() if tasks]
    if not filled:
        message = 'there are no tasks in this file. Taskmaster lists them in "tasks",'
        raise parsed.error(None, f'{message} and Ralph in "userStories".')
    tag = filled[0] if len(filled) == 1 else _read_current_tag(parsed)
    if tag not in filled:
        message = f'the current tag, "{tag}", has no tasks. Choose one of {", ".join(filled)}'
        raise parsed.error(None, f'{message} with "task-master use-tag".')
    if others := ", ".join(name for name in filled if name != tag):
        parsed.warn("tags", None, f'only the current tag, "{tag}", is read, and not {others}.')
    return tag, tags


def _first_byte(raw: msgspec.Raw) -> bytes:
    return bytes(memoryview(raw)[:1])


def _has_tasks(raw: msgspec.Raw) -> bool:
    is_object = _first_byte(raw) == b"{"
    return is_object and "tasks" in msgspec.json.decode(raw, type=dict[str, msgspec.Raw])


def _read_current_tag(parsed: ParsedBacklog) -> str:
    path = parsed.path.absolute().parent.parent / "state.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=_State).current_tag
    except FileNotFoundError:
        return "master"
    except (OSError, msgspec.DecodeError) as error:
        raise parsed.error(None, f"cannot read the current tag from {path}: {error}.") from None


def _describe(task: _Task) -> str:
    parts = _text_parts(task)
    for step in task.subtasks or ():
        state, title = classify(step.status or ""), one_line(step.title)
        if state == "done":
            parts.append(f"- [x] {title}")
        elif state in ("open", "started"):
            parts.append("\n".join([f"- [ ] {title}", *_text_parts(step)]).replace("\n", "\n  "))
        else:
            parts.append(f"- Not part of this task ({step.status}): {title}")
    return "\n\n".join(parts)


def _text_parts(task: _Subtask) -> list[str]:
    strategy = task.test_strategy and f"Test strategy: {task.test_strategy}"
    return [
        normalize_text(text).strip() for text in (task.description, task.details, strategy) if text
    ]
