"""Where a task starts: on a stack of pull requests, or beside an earlier target."""
