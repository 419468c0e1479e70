"""Stores the tasks of a backlog, and matches them with those already stored."""
