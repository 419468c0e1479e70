"""What the four services share: start-up and shutdown, loops, leases, the bus and telemetry."""
