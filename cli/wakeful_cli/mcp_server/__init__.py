"""The Model Context Protocol server, through which the user's own agent reaches a project."""
