"""Where coders, setup and tests run: inside bubblewrap, on a machine that has it."""

from wakeful.sandbox.bubblewrap import sandbox_problem
from wakeful.sandbox.process import Exit, Peer
from wakeful.sandbox.runner import Grant, Role, Sandbox

__all__ = ["Exit", "Grant", "Peer", "Role", "Sandbox", "sandbox_problem"]
