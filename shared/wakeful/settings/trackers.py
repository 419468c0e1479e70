"""The environment variables that say where Linear and Jira are, and who Wakeful is there.

The addresses are variables too, so that no file in a repository can send a token elsewhere.
"""

import os

LINEAR_TOKEN, LINEAR_URL = "WAKEFUL_LINEAR_TOKEN", "WAKEFUL_LINEAR_URL"
JIRA_TOKEN, JIRA_URL, JIRA_EMAIL = "WAKEFUL_JIRA_TOKEN", "WAKEFUL_JIRA_URL", "WAKEFUL_JIRA_EMAIL"
TRACKER_VARIABLES = (LINEAR_TOKEN, LINEAR_URL, JIRA_TOKEN, JIRA_URL, JIRA_EMAIL)


def read_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def tracker_tokens() -> set[str]:
    """Return the trackers' tokens that are set."""
    return {read_variable(name) for name in (LINEAR_TOKEN, JIRA_TOKEN)} - {""}
