"""Where coders, setup and tests run: inside bubblewrap, on a machine that has it."""

from wakeful.process import Exit, Peer
from wakeful.sandbox.box import Box, Grant, Role
from wakeful.sandbox.bubblewrap import sandbox_problem

__all__ = ["Box", "Exit", "Grant", "Peer", "Role", "sandbox_problem"]
