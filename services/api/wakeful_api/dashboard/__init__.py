"""The web dashboard. Its pages only read: every button and form sends a request to /v1."""
