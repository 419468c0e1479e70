"""Coders are the programs that edit files for an agent.

Each one implements the `Coder` protocol: it takes a `CoderJob` and returns a `CoderResult`. There
are four kinds: presets for known programs such as Claude Code, the builtin tool loop, any Agent
Client Protocol agent, and any shell command. `choose_coder` picks one from the settings.
"""

from wakeful.coders.factory import as_reviewer, choose_coder
from wakeful.coders.protocol import Coder, CoderJob, new_job

__all__ = ["Coder", "CoderJob", "as_reviewer", "choose_coder", "new_job"]
