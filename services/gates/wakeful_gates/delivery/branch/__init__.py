"""Delivers tasks as commits on the target, and keeps the target built on the current base."""
