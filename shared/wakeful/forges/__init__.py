"""GitHub, GitLab and Gitea, behind one protocol."""

from wakeful.forges.factory import connect, detect
from wakeful.forges.protocol import (
    ChangeRequest,
    CiResult,
    CiState,
    Forge,
    ForgeError,
    ForgeUnavailableError,
    Issue,
    PullRequest,
    TokenError,
)

__all__ = [
    "ChangeRequest",
    "CiResult",
    "CiState",
    "Forge",
    "ForgeError",
    "ForgeUnavailableError",
    "Issue",
    "PullRequest",
    "TokenError",
    "connect",
    "detect",
]
