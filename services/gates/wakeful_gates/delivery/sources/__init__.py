"""Polls the sources of a project's issues: imports them, reports progress and reads answers."""
