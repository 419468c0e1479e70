"""The programs that edit files for an agent. Each turns one `Job` into one ending."""

from wakeful.coders.factory import as_reviewer, choose
from wakeful.coders.protocol import Coder, Job, new_job

__all__ = ["Coder", "Job", "as_reviewer", "choose", "new_job"]
