"""The web dashboard. Its pages only read, and a change is a request to /v1 or to `forms`."""
