-- What people have said about a task, which its page shows.
CREATE INDEX events_with_notes ON events (project, task, id) WHERE type IN (
    'task.unblocked', 'task.revision_requested', 'task.reviewed', 'approval.granted',
    'approval.denied');
