"""The places that keep a project's tasks as issues: its forge, Linear and Jira Cloud.

Each implements the `TaskSource` protocol, and raises the errors of `wakeful.forges`.
"""

from wakeful.sources.protocol import Reply, SourceIssue, TaskSource

__all__ = ["Reply", "SourceIssue", "TaskSource"]
