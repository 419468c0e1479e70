"""Runs the checks on a submitted commit, and stores the verdict."""
