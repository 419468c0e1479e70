"""What a service tells an operator: logs and metrics."""
