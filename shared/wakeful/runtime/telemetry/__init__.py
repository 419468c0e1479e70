"""The logs and metrics by which an operator monitors a service."""
