"""Runs coders, setup and tests, confined by bubblewrap on a machine that has it.

Start with `Sandbox` in `runner`. `policy` decides which files a command sees and `variables` which
variables it gets. `process` makes sure that nothing it starts outlives it.
"""

from wakeful.sandbox.bubblewrap import sandbox_problem
from wakeful.sandbox.process import Exit, Peer
from wakeful.sandbox.runner import Grant, Role, Sandbox

__all__ = ["Exit", "Grant", "Peer", "Role", "Sandbox", "sandbox_problem"]
