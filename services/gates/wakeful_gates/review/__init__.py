"""Runs the checks on a submitted commit, and turns their results into a verdict."""
