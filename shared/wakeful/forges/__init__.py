"""GitHub, GitLab and Gitea, behind one protocol."""

from wakeful.forges.factory import connect, detect
from wakeful.forges.protocol import (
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
