"""What a coder says about its own work, collected from its output while it runs."""

from collections import Counter
from collections.abc import Iterable

from wakeful.domain.model import FollowUp
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import normalize_text, one_line

MAX_LENGTH = 4000

_MAX_STREAMED_LENGTH = 1_000_000
_MAX_TITLE_LENGTH = 200
_MAX_PROPOSALS = 20


class Statement:
    """The coder's latest message, and whether it has finished. Its result file overrides these."""

    def __init__(self) -> None:
        self.message = ""
        self.complete = True
        self.commit_message = ""
        self.follow_ups: list[FollowUp | str] = []
        self._models: Counter[str] = Counter()
        self._is_streaming = False

    @property
    def model(self) -> str | None:
        """The model that it named most often. Others may have served its subagents."""
        return next((name for name, _ in self._models.most_common(1) if name), None)

    def use_model(self, name: str) -> None:
        self._models[one_line(name)[:200]] += 1

    def say(self, message: str) -> None:
        """Take a whole message, which replaces the one before it unless it is blank."""
        self.end_message()
        if message.strip():
            self.message = message

    def stream(self, piece: str) -> None:
        """Take the next piece of a message. After `end_message`, it begins a new one."""
        if not self._is_streaming:
            self.say(piece)
            self._is_streaming = bool(piece.strip())
        elif len(self.message) < _MAX_STREAMED_LENGTH:
            self.message += piece

    def end_message(self) -> None:
        self._is_streaming = False


def tidy(text: str) -> str | None:
    """Return a coder's text in a form that can be stored and shown, or None if it is blank.

    A long text loses its middle, because what is left undone is usually said at the end.
    """
    text = normalize_text(text).strip()
    if len(text) > MAX_LENGTH:
        half = MAX_LENGTH // 2 - 3
        return f"{text[:half]}\n[…]\n{text[-half:]}"
    return text or None


def tidy_follow_ups(proposed: Iterable[FollowUp | str]) -> tuple[FollowUp, ...]:
    """Return proposals in a form that can be stored as tasks. A string's first line is its title.

    More are kept than a task may add, because some may turn out to be tasks already.
    """
    tidied: dict[str, FollowUp] = {}
    for each in proposed:
        text = each if isinstance(each, str) else f"{one_line(each.title)}\n{each.description}"
        first, _, rest = redacted(normalize_text(text)).strip().partition("\n")
        if len(title := one_line(first)) > _MAX_TITLE_LENGTH:
            title, rest = f"{title[: _MAX_TITLE_LENGTH - 1]}…", f"{title}\n{rest}"
        if title:
            tidied.setdefault(title, FollowUp(title, tidy(rest) or ""))
        if len(tidied) == _MAX_PROPOSALS:
            break
    return tuple(tidied.values())
