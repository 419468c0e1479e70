"""Clients for GitHub, GitLab and Gitea, which all implement the `Forge` protocol.

`detect` finds out which kind of forge a server is, and `connect` creates its client.
"""

from wakeful.forges.errors import ForgeError, ForgeUnavailableError, TokenError
from wakeful.forges.factory import connect, detect
from wakeful.forges.protocol import ChangeRequest, CiResult, CiState, Forge, Issue, PullRequest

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
