"""Runs other people's programs so that none of their processes outlives its run."""

from wakeful.sandbox.process.running import Exit, Launch, Peer, Sink, StartError, run, spawn

__all__ = ["Exit", "Launch", "Peer", "Sink", "StartError", "run", "spawn"]
