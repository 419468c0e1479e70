"""What a service tells an operator: logs, health and metrics."""
