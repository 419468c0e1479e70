"""Everything that moves the target: landing tasks, following base, and reverting.

The lander calls it, under the project's landing lease.
"""
