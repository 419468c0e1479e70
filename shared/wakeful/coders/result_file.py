"""Reads the result file, in which any coder may report a cost, a time to wait or a question."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from wakeful.coders.protocol import CoderJob
from wakeful.coders.safe_open import open_regular
from wakeful.foundation.text import plain

HOW_TO_ASK = (
    'If you cannot go on without an answer from a person, write {"question": "…"} as JSON to the '
    "file that the environment variable WAKEFUL_RESULT_FILE names, and stop. Nobody reads a "
    "question that is put in any other way."
)

_MAX_BYTES = 64 * 1024
_FIELDS = {
    # Postgres sums costs in a bigint, so a single cost must stay far below that type's limit.
    "cost_micros": Annotated[float, Meta(ge=0, le=10**15)],
    "retry_after_seconds": Annotated[float, Meta(ge=0, le=366 * 86400)],
    "question": str,
}


class ResultFile(Struct, frozen=True):
    cost_micros: int | None = None
    retry_after_seconds: float | None = None
    question: str | None = None


def read_result(job: CoderJob) -> ResultFile:
    """Return what the coder wrote. An invalid field is logged and skipped; the others count."""
    try:
        fields = msgspec.json.decode(_read_text(job), type=dict[str, object])
    except FileNotFoundError:
        return ResultFile()
    except (OSError, ValueError, RecursionError) as error:
        job.log(f"The result file is ignored: {error}\n")
        return ResultFile()

    usable = {}
    for name, value in fields.items():
        if name not in _FIELDS:
            job.log(f"{name!r} in the result file is ignored: Wakeful has no such field.\n")
        elif value is not None:
            try:
                usable[name] = msgspec.convert(value, _FIELDS[name], strict=False)
            except msgspec.ValidationError as error:
                job.log(f"{name} in the result file is ignored: {error}\n")
    cost = usable.get("cost_micros")
    return ResultFile(
        cost_micros=None if cost is None else round(cost),
        retry_after_seconds=usable.get("retry_after_seconds"),
        question=plain(usable.get("question", "")).strip() or None,
    )


def _read_text(job: CoderJob) -> str:
    with open_regular(job.result_file) as file:
        contents = file.read(_MAX_BYTES + 1)
    if len(contents) > _MAX_BYTES:
        raise ValueError(f"it is larger than {_MAX_BYTES // 1024} KiB")
    return contents.decode("utf-8-sig", "replace").strip() or "{}"
