"""Runs other people's programs within limits, so that no process outlives the run."""

from wakeful.sandbox.process.limits import CommandLimits
from wakeful.sandbox.process.running import (
    Exit,
    Launch,
    Peer,
    Sink,
    StartError,
    describe_ending,
    run,
    spawn,
)

__all__ = [
    "CommandLimits",
    "Exit",
    "Launch",
    "Peer",
    "Sink",
    "StartError",
    "describe_ending",
    "run",
    "spawn",
]
