"""GitLab has no review as a record. One is put together from a reviewer's state and notes."""

from collections.abc import Sequence

from msgspec import Struct

from wakeful.forges.reviews import Remark

_REQUESTED = "requested changes"
_APPROVED = "approved this merge request"


class User(Struct, frozen=True):
    id: int
    username: str


class Reviewer(Struct):
    user: User
    state: str
    created_at: str = ""


class Position(Struct):
    new_path: str | None = None
    old_path: str | None = None
    new_line: int | None = None
    old_line: int | None = None


class Note(Struct):
    id: int
    body: str | None = None
    author: User | None = None
    system: bool = False
    internal: bool = False
    resolvable: bool = False
    resolved: bool | None = None
    position: Position | None = None

    def read(self, thread: "Note") -> Remark:
        at = thread.position or Position()
        return Remark(
            author=self.author.username if self.author else "",
            text=self.body or "",
            path=at.new_path or at.old_path,
            line=at.new_line or at.old_line,
        )


class Discussion(Struct):
    notes: list[Note]


def review(reviewer: Reviewer, discussions: Sequence[Discussion]) -> tuple[str, list[Remark]]:
    """The id of this request for changes, and its words.

    Those are the reviewer's comments since their verdict before, and the unresolved threads that
    they have written in.
    """
    own = [note for each in discussions for note in each.notes if note.author == reviewer.user]
    system = {note.id: note.body for note in own if note.system}
    # GitLab notes each request as an event, and nothing else tells one from the next.
    request = max((id for id in system if system[id] == _REQUESTED), default=0)
    verdicts = [id for id in system if system[id] in (_REQUESTED, _APPROVED) and id != request]
    since = max(verdicts, default=0)
    remarks = [
        note.read(note)
        for note in own
        if note.id > since and not (note.system or note.internal or note.resolvable)
    ]
    for discussion in discussions:
        # An internal note is kept from readers who will see the coder's answer to it.
        notes = [note for note in discussion.notes if note.resolvable and not note.internal]
        if any(note.author == reviewer.user for note in notes) and not all(
            note.resolved for note in notes
        ):
            remarks += [note.read(notes[0]) for note in notes]
    return str(request or f"{reviewer.user.id} {reviewer.created_at}"), remarks
