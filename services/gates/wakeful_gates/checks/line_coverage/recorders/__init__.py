"""Programs that are copied into a sandbox, and loaded by each process that the tests start."""
