"""GitLab has no review as a record. One is put together from a reviewer's state and notes."""

from collections.abc import Sequence

from msgspec import Struct

from wakeful.forges.reviews import ReviewComment

_REQUESTED = "requested changes"
_APPROVED = "approved this merge request"


class GitLabUser(Struct, frozen=True):
    id: int
    username: str


class GitLabReviewer(Struct):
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


class GitLabDiscussion(Struct):
    notes: list[GitLabNote]


def build_review(
    reviewer: GitLabReviewer, discussions: Sequence[GitLabDiscussion]
) -> tuple[str, list[ReviewComment]]:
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
    comments = [
        note.to_comment(note)
        for note in own
        if note.id > since and not (note.system or note.internal or note.resolvable)
    ]
    for discussion in discussions:
        # An internal note is kept from readers who will see the coder's answer to it.
        notes = [note for note in discussion.notes if note.resolvable and not note.internal]
        if any(note.author == reviewer.user for note in notes) and not all(
            note.resolved for note in notes
        ):
            comments += [note.to_comment(notes[0]) for note in notes]
    return str(request or f"{reviewer.user.id} {reviewer.created_at}"), comments
