"""Builds the prompts that ask a coder for a plan, or for a review of a backlog."""

from collections.abc import Sequence

from wakeful.foundation.text import block_quote, duration, listed, one_line
from wakeful.schemas.backlog import Backlog, BacklogTask
from wakeful.schemas.response_bodies import TaskView
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain
from wakeful_cli.planning.goal import Goal
from wakeful_cli.planning.plans import MAX_TASKS

_MAX_KNOWN_TASKS = 100
_MAX_QUOTED_LENGTH = 64_000

_FORMAT = """\
## The plan's format

Write a Markdown file like this one. A program reads it, so keep to the format.

```markdown
## Questions
- Should the export include archived orders? Assumed: no.

## Export orders as CSV
What every task under this heading needs to know.

- [ ] Write orders as CSV rows
  Add `to_csv(orders)` to shop/export.py, with the columns id, date and total.
  Done when:
  - a total of 1234.5 is written as 1234.50
  - an empty list gives only the header
  id: rows
  check: `pytest tests/test_export.py`
- [ ] Add the export command
  `shop export FILE` writes all orders with `to_csv`, which the task before adds.
  Done when:
  - it refuses to overwrite FILE, and exits with 1
  id: command
  after: rows
```

- Each task starts with `- [ ] `, and has an `id`. All else about it is indented under it.
- Give each task acceptance criteria that a test can tell, and name the files that it concerns.
- `after` lists the ids of the tasks whose work it needs. Tasks without it run at the same time, so
  also use it for tasks that would edit the same lines.
- `check` is one shell command that fails before the task is done and passes after it. It runs in
  the repository's root. Give one where it fits, but never one that only repeats all the tests.
- Put what only the user can decide under `## Questions`, with exactly that heading, as plain
  bullets at the top. Say what you assumed, and write the assumption into the tasks, since their
  coders do not see the questions. If no assumption is safe, put the tasks that need the answer
  under a heading that ends in `(draft)`, where they wait. With no questions, omit the section."""

_MAY_ALLOW = (
    "- A task that must remove, skip or weaken existing tests needs `allow: test-removal`. "
    "Give it to no other task. Updating a test for new behaviour does not need it."
)
_MAY_NOT_ALLOW = "- The only fields are `id`, `after` and `check`. Use no others, such as `allow`."

_REVIEW = """\
## What to look for

Read the code that each task concerns, and find what would stop its coder or make it guess: a
choice that the task leaves open, a file or a function that does not exist, a conflict with the code
or with another task, a missing dependency, a `check` that cannot pass, or too much work for one
session. Ask nothing that the repository answers, or whose answer would not change the work.

Also name each task that cannot be done without removing, skipping or weakening existing tests.
Updating a test for new behaviour does not count.

Answer with one JSON object. Either list may be empty. `task` is a task's key, or null for a
question about the whole backlog.

{"questions": [{"task": "KEY", "question": "Which is meant: ... or ...?"}],
 "test_removal": [{"task": "KEY", "reason": "It deletes X, which tests/test_x.py tests."}]}"""


def ask_for_plan(goal: Goal, project: str, *, unread: bool) -> str:
    """`project` is from `describe_project`. An `unread` plan is run before a person sees it."""
    origin = (
        f"It is from the user's file {one_line(goal.file.name)}. Coders may not have that file, so "
        "copy into each task what it needs.\n\n"
        if goal.file
        else ""
    )
    return "\n\n".join(
        [
            "# Plan the work for a goal\n\nRead the repository in the current folder, with its "
            "instructions for contributors, and break the goal into tasks. Do not do the work. "
            f"Plan all that the goal asks and nothing more, in as few tasks as fit, and at most "
            f"{MAX_TASKS}.",
            f"## The goal\n\n{origin}{block_quote(goal.text)}",
            project,
            f"{_FORMAT}\n{_MAY_NOT_ALLOW if unread else _MAY_ALLOW}",
        ]
    )


def ask_for_review(tasks: str, project: str) -> str:
    """`tasks` is from `describe_backlog`, and `project` is from `describe_project`."""
    return "\n\n".join(
        [
            "# Review a backlog before it is run\n\nThe repository is in the current folder. Do "
            "not do the work. The user can answer questions now, but not once tasks have started.",
            f"## The backlog\n\n{tasks}",
            project,
            _REVIEW,
        ]
    )


def ask_again(answer: str, problems: Sequence[str]) -> str:
    """Return the section that sends an answer back."""
    listing = "\n".join(f"- {problem}" for problem in problems)
    start = "" if len(answer) <= _MAX_QUOTED_LENGTH else " This is only its start."
    quoted = block_quote(answer[:_MAX_QUOTED_LENGTH])
    earlier = f"\n\nHere it is.{start}\n\n{quoted}" if answer.strip() else ""
    return f"## Your last answer was sent back\n\n{listing}{earlier}\n\nWrite all of it again."


def say_where_to_write(name: str) -> str:
    return (
        f"## Where to write\n\nWrite your answer to the new file {name} in the current folder, and "
        "then stop. Nobody reads your reply, and every other edit is thrown away."
    )


def describe_project(
    settings: Settings, toolchain: Toolchain | None, known: Sequence[TaskView]
) -> str:
    """Say how tasks are carried out. `known` are the tasks whose work the checkout lacks."""
    limit = f" of at most {duration(settings.round_timeout)}" if settings.round_timeout else ""
    protected = one_line(listed(["wakeful.toml", *settings.protect], 50))
    lines = [
        f"Each task gets a new coder for one session{limit}, with nobody to ask. It sees only the "
        "repository, its own task, and the text under that task's heading.",
        "A task becomes one commit, which a maintainer should be able to review in a few minutes. "
        "It must change something, and include its own tests and documentation.",
        f"`{toolchain.test}` must pass after every task."
        if toolchain and toolchain.test
        else "The repository has no tests that can be run, so give every task a `check`.",
        f"No task may change: {protected}.",
    ]
    if toolchain and toolchain.folder != ".":
        lines.append(f"The project is in `{toolchain.folder}`.")
    text = "## How the tasks will be done\n\n" + "\n".join(f"- {line}" for line in lines)
    if known:
        titles = "\n".join(f"- {one_line(task.title)[:200]}" for task in known[-_MAX_KNOWN_TASKS:])
        text += (
            "\n\nThese other tasks are already queued or done, and their work is not in your "
            f"checkout. Do not repeat them.\n\n{block_quote(titles)}"
        )
    return text


def describe_backlog(backlog: Backlog) -> str:
    """Show the tasks as the importer read them, whatever the format of their file."""
    stories, parts, current = {story.key: story for story in backlog.stories}, [], None
    for task in backlog.tasks:
        if task.story != current and task.story:
            story = stories[task.story]
            parts.append(f"Story: {one_line(story.title)}\n{story.description}".strip())
        current = task.story
        parts.append(_describe_task(task))
    return block_quote("\n\n".join(parts))


def _describe_task(task: BacklogTask) -> str:
    fields = {"after": ", ".join(task.after), "check": task.check, "allow": ", ".join(task.allow)}
    lines = [f"Task with the key {task.key}: {one_line(task.title)}", task.description]
    lines += [f"{name}: {value}" for name, value in fields.items() if value]
    return "\n".join(filter(None, lines))
