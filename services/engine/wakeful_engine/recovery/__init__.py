"""Ends the rounds of dead engines, and cleans up worktrees."""
