"""Runs other people's programs so that no process that they start outlives the run."""

from wakeful.sandbox.process.running import Exit, Launch, Peer, Sink, StartError, run, spawn

__all__ = ["Exit", "Launch", "Peer", "Sink", "StartError", "run", "spawn"]
