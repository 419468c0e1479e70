"""What the gates doubt about a commit without rejecting it, and how the coder is told of that."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from wakeful.domain.gate_results import Finding, Flag, GateResult

_HOLD = "hold"
_MAX_LIST_LENGTH = 10_000
_WARNED = (
    "Fix each of these warnings. If one is right as it stands, leave it, and say why in your "
    "closing message: the work then lands with a flag, and a person reads your reason."
)
_ASKED = (
    "The change loses, skips or weakens tests. Restore them. If they must go, keep the change, and "
    "say why in your closing message: it then waits for a person to approve it."
)


class Doubts(Struct, frozen=True):
    """The warnings and holds of all the gates together."""

    warnings: tuple[Flag, ...] = ()
    holds: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, results: Sequence[GateResult]) -> "Doubts":
        warnings = tuple(warning for result in results for warning in result.warnings)
        return cls(warnings, tuple(hold for result in results for hold in result.holds))

    @property
    def kinds(self) -> frozenset[str]:
        """The kind of each warning. All holds count as one more kind."""
        return frozenset([*(flag.kind for flag in self.warnings), *(_HOLD for _ in self.holds)])

    def describe(self) -> str:
        return _as_list([*self.holds, *self.warnings])

    def requests(self) -> list[str]:
        """Return the paragraphs that ask the coder to remove the doubts or to explain them."""
        groups = ((_ASKED, self.holds), (_WARNED, self.warnings))
        return [f"{request}\n{_as_list(doubts)}" for request, doubts in groups if doubts]

    def hold_reason(self, coder_summary: str | None) -> str | None:
        """Return what a person must know to approve the commit, or None if it is not held."""
        if not self.holds:
            return None
        said = f"The coder says: {coder_summary}" if coder_summary else "The coder gave no reason."
        return f"It loses, skips or weakens tests:\n{_as_list(self.holds)}\n{said}"


def _as_list(doubts: Iterable[Finding | Flag]) -> str:
    text = "\n".join(f"- {doubt}" for doubt in doubts)
    return f"{text[:_MAX_LIST_LENGTH]}…" if len(text) > _MAX_LIST_LENGTH else text
