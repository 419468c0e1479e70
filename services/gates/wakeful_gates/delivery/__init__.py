"""Delivers the tasks that have passed, on the target branch or as pull requests."""
