"""Reads what a coder says about an existing backlog."""

import re

import msgspec
from msgspec import Struct

from wakeful.foundation.errors import InvalidError, did_you_mean
from wakeful.foundation.text import one_line, quote
from wakeful.schemas.backlog import Backlog

_FENCED = re.compile(r"\s*```\w*\n(.*)```\s*", re.S)


class _Question(Struct):
    question: str
    task: str | None = None


class _Removal(Struct):
    task: str
    reason: str = ""


class _Answer(Struct):
    questions: list[_Question]
    test_removal: list[_Removal]


class Remark(Struct, frozen=True):
    """Something that the coder says about one task, or about the whole backlog."""

    task: str | None
    line: int | None
    text: str


class Review(Struct, frozen=True):
    questions: list[Remark]
    test_removal: list[Remark]
    """The tasks that will need `allow: test-removal`, and do not have it yet."""


def check_review(text: str, backlog: Backlog) -> Review:
    """Return the review in the backlog's order, or raise InvalidError if it cannot be used."""
    fenced = _FENCED.fullmatch(text)
    try:
        answer = msgspec.json.decode(fenced[1] if fenced else text, type=_Answer)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidError(
            f"The answer is not the JSON object that was asked for: {error}"
        ) from None
    tasks = {task.key: task for task in backlog.tasks}
    order = {key: index for index, key in enumerate(tasks)}

    def locate(said: list[tuple[str | None, str]]) -> list[Remark]:
        for key, _ in said:
            if key and key not in tasks:
                raise InvalidError(f"There is no task {quote(key)}.{did_you_mean(key, tasks)}")
        said.sort(key=lambda pair: order.get(pair[0] or "", -1))
        return [Remark(k or None, tasks[k].line if k else None, one_line(t)) for k, t in said]

    questions = locate([(q.task, q.question) for q in answer.questions if q.question.strip()])
    removals = locate([(removal.task, removal.reason) for removal in answer.test_removal])
    return Review(questions, [r for r in removals if r.task and not tasks[r.task].allow])
