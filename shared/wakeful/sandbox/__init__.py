"""Runs coders, setup and tests, confined on a machine that has a sandbox program.

Start with `Sandbox` in `runner`. `policy` decides which files a command sees, `variables` which
variables it gets, and `network` which hosts it reaches. `backends` has the programs that enforce
this. `process` holds a command to its limits, and makes sure that nothing it starts outlives it.
"""

from wakeful.sandbox.backends import choose_backend, explain_unconfined, sandbox_problem
from wakeful.sandbox.process import Exit, Peer
from wakeful.sandbox.runner import Grant, Role, Sandbox

__all__ = [
    "Exit",
    "Grant",
    "Peer",
    "Role",
    "Sandbox",
    "choose_backend",
    "explain_unconfined",
    "sandbox_problem",
]
