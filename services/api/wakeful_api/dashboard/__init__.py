"""The web dashboard. Its pages only read, and each change that a user makes is a request to /v1."""
