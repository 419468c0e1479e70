"""The programs that edit files for an agent. Each turns one `CoderJob` into one ending."""

from wakeful.coders.factory import as_reviewer, choose
from wakeful.coders.protocol import Coder, CoderJob, new_job

__all__ = ["Coder", "CoderJob", "as_reviewer", "choose", "new_job"]
