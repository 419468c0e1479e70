"""Reads the result file, in which any coder may report on its work, its cost, or a question."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from wakeful.coders.protocol import CoderJob
from wakeful.coders.safe_open import open_regular
from wakeful.coders.statement import tidy, tidy_follow_ups
from wakeful.domain.model import MAX_FOLLOW_UPS, FollowUp
from wakeful.foundation.text import one_line, plain, quote

HOW_TO_REPORT = (
    "End with a short message that says what you did, and what you did not. You can also write a "
    "JSON object to the file that the environment variable WAKEFUL_RESULT_FILE names, with any of "
    "these fields:\n\n"
    '- "complete": false, which you must write if any part of the task is not done.\n'
    '- "summary": your closing message.\n'
    '- "commit_message": the message for the whole task\'s commit.\n'
    f'- "follow_ups": up to {MAX_FOLLOW_UPS} tasks, each with a "title" and a "description", for '
    "real problems outside your task that you noticed and left alone. A person decides on them. "
    "Most tasks have none.\n"
    '- "question": if you cannot go on without an answer from a person. Write it and stop. Nobody '
    "reads a question that is put in any other way."
)

_MAX_BYTES = 1024 * 1024
_MAX_QUESTION_LENGTH = 64 * 1024
_FIELDS = {
    # Postgres sums costs in a bigint, so a single cost must stay far below that type's limit.
    "cost_micros": Annotated[float, Meta(ge=0, le=10**15)],
    "retry_after_seconds": Annotated[float, Meta(ge=0, le=366 * 86400)],
    "question": str,
    "summary": str,
    "complete": bool,
    "commit_message": str,
    "follow_ups": list[FollowUp | str],
}
_DECISIVE_FIELDS = ("question", "complete")
"""The fields that can keep work from landing, so that skipping one is an error."""


class ResultFile(Struct, frozen=True):
    cost_micros: int | None = None
    retry_after_seconds: float | None = None
    question: str | None = None
    summary: str | None = None
    complete: bool = True
    commit_message: str | None = None
    follow_ups: tuple[FollowUp, ...] = ()
    error: str | None = None
    """Why the file, or a field that can keep work from landing, could not be read."""
    skipped: tuple[str, ...] = ()
    """A line for the log about each thing that was not used."""


def read_result(job: CoderJob) -> ResultFile:
    """Return what the coder wrote. An invalid field is skipped, and the others count."""
    try:
        fields = msgspec.json.decode(_read_text(job), type=dict[str, object])
    except FileNotFoundError:
        return ResultFile()
    except (OSError, ValueError, RecursionError) as error:
        why = one_line(getattr(error, "strerror", None) or str(error))
        return ResultFile(error=why, skipped=(f"The result file is ignored: {why}",))

    usable, skipped, errors = {}, [], []
    for name, value in fields.items():
        if name not in _FIELDS:
            unknown = f"{quote(name)} in the result file is ignored: Wakeful has no such field."
            skipped.append(unknown)
        elif value is not None:
            try:
                usable[name] = msgspec.convert(value, _FIELDS[name], strict=False)
            except msgspec.ValidationError as error:
                skipped.append(f"{name} in the result file is ignored: {error}")
                if name in _DECISIVE_FIELDS:
                    errors.append(f"`{name}` is {quote(str(value))}: {error}")
    cost = usable.get("cost_micros")
    return ResultFile(
        cost_micros=None if cost is None else round(cost),
        retry_after_seconds=usable.get("retry_after_seconds"),
        question=plain(usable.get("question", ""))[:_MAX_QUESTION_LENGTH].strip() or None,
        summary=tidy(usable.get("summary", "")),
        complete=usable.get("complete", True),
        commit_message=tidy(usable.get("commit_message", "")),
        follow_ups=tidy_follow_ups(usable.get("follow_ups", ())),
        error="; ".join(errors) or None,
        skipped=tuple(skipped),
    )


def read_report(job: CoderJob) -> ResultFile:
    """Return all that the coder said: its result file, with any gaps filled from its output."""
    written, said = read_result(job), job.statement
    return replace(
        written,
        summary=written.summary or tidy(said.message),
        complete=written.complete and said.complete,
        commit_message=written.commit_message or tidy(said.commit_message),
        follow_ups=written.follow_ups or tidy_follow_ups(said.follow_ups),
    )


def _read_text(job: CoderJob) -> str:
    with open_regular(job.result_file) as file:
        contents = file.read(_MAX_BYTES + 1)
    if len(contents) > _MAX_BYTES:
        raise ValueError(f"it is larger than {_MAX_BYTES // 1024} KiB")
    return contents.decode("utf-8-sig", "replace").strip() or "{}"
