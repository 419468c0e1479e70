"""GitHub, GitLab and Gitea, behind one protocol."""

from wakeful_gates.forges.kinds import connect, detect
from wakeful_gates.forges.protocol import (
    Check,
    Forge,
    ForgeAwayError,
    ForgeError,
    Issue,
    Objection,
    PullRequest,
    State,
    TokenError,
)

__all__ = [
    "Check",
    "Forge",
    "ForgeAwayError",
    "ForgeError",
    "Issue",
    "Objection",
    "PullRequest",
    "State",
    "TokenError",
    "connect",
    "detect",
]
