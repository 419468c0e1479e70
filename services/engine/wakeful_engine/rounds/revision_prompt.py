"""The sections of a prompt that show the coder which work a person wants changed."""

from wakeful.db import tasks
from wakeful.db.connection import Connection
from wakeful.domain.model import Task
from wakeful.foundation.text import backtick_fence, block_quote, one_line, plain
from wakeful_engine.queries.revised_work import load_revised_work

_MAX_PATCH_BYTES = 20_000
_IN_PLACE = (
    "The task has been done once. Make the changes that the person asked for, and keep the rest. "
    "Your result takes the place of this diff, so sum up the whole task in your closing message. "
    "The commit keeps its message. If that must change, give a commit_message for the whole task "
    "in your result."
)
_ON_TOP = "This has landed, and is in your checkout. Your change is a new commit on top of it."


async def describe_revision(db: Connection, task: Task) -> list[str]:
    """Return the sections, of which an ordinary task has none."""
    revised, patch = await load_revised_work(db, task.id, _MAX_PATCH_BYTES + 1)
    sections = []
    if revised:
        spec = await tasks.load_spec(db, revised)
        asked = block_quote(f"{one_line(spec.title)}\n\n{spec.description}".strip())
        sections.append(f"## The earlier task, {spec.key}\n\n{asked}")
    if revised or task.revisions.pending:
        lead = _IN_PLACE if task.revisions.pending else _ON_TOP
        sections.append(f"## The diff that the person read\n\n{lead}\n\n{_fenced(patch)}")
    return sections


def _fenced(patch: bytes) -> str:
    text = plain(patch[:_MAX_PATCH_BYTES].decode(errors="replace"))
    if len(patch) > _MAX_PATCH_BYTES:
        text = text.rpartition("\n")[0] + "\n[The rest is left out. See the files.]\n"
    fence = backtick_fence(text, at_least=3)
    return f"{fence}diff\n{text}{fence}" if text else ""
