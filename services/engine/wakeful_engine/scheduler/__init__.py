"""Handles wakes: frees agents whose attempts have ended, and claims tasks for idle agents."""
