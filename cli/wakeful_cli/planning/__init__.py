"""Has the coder write a backlog for a goal, or say what is unclear in one.

The coder runs here, in the user's own command, and not in an engine: there is no task yet, and the
result is a file for the user. Only its cost goes to the api.
"""
