"""Builds a review from a reviewer's state and notes, because GitLab has no review object."""

from collections.abc import Sequence

from msgspec import Struct

from wakeful.forges.reviews import ReviewComment

_REQUESTED = "requested changes"
_APPROVED = "approved this merge request"


class GitLabUser(Struct, frozen=True):
    id: int
    username: str


class Reviewer(Struct):
    user: GitLabUser
    state: str
    created_at: str = ""


class NotePosition(Struct):
    new_path: str | None = None
    old_path: str | None = None
    new_line: int | None = None
    old_line: int | None = None


class GitLabNote(Struct):
    id: int
    body: str | None = None
    author: GitLabUser | None = None
    system: bool = False
    internal: bool = False
    resolvable: bool = False
    resolved: bool | None = None
    position: NotePosition | None = None

    def to_comment(self, thread: "GitLabNote") -> ReviewComment:
        at = thread.position or NotePosition()
        return ReviewComment(
            author=self.author.username if self.author else "",
            text=self.body or "",
            path=at.new_path or at.old_path,
            line=at.new_line or at.old_line,
        )


class Discussion(Struct):
    notes: list[GitLabNote]


def build_review(
    reviewer: Reviewer, discussions: Sequence[Discussion]
) -> tuple[str, list[ReviewComment]]:
    """Return the id and the comments of this reviewer's request for changes.

    The comments are those that the reviewer wrote since their previous verdict, and the unresolved
    threads that they took part in.
    """
    own = [note for each in discussions for note in each.notes if note.author == reviewer.user]
    system = {note.id: note.body for note in own if note.system}
    # Each request leaves a system note, and only its id distinguishes it from the next request.
    request = max((id for id in system if system[id] == _REQUESTED), default=0)
    verdicts = [id for id in system if system[id] in (_REQUESTED, _APPROVED) and id != request]
    since = max(verdicts, default=0)
    comments = [
        note.to_comment(note)
        for note in own
        if note.id > since and not (note.system or note.internal or note.resolvable)
    ]
    for discussion in discussions:
        # Leave out internal notes: the coder's answer could reveal them to other readers.
        notes = [note for note in discussion.notes if note.resolvable and not note.internal]
        took_part = any(note.author == reviewer.user for note in notes)
        if took_part and not all(note.resolved for note in notes):
            comments += [note.to_comment(notes[0]) for note in notes]
    return str(request or f"{reviewer.user.id} {reviewer.created_at}"), comments
