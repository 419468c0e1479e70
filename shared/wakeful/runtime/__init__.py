"""What the four services have in common: a process's life, its loops and its leases."""
