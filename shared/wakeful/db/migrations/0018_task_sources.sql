-- The labels and queries from which a project has taken issues, and when each is polled.
CREATE TABLE task_sources (
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- The same as the `source` of its tasks.
    name text NOT NULL,
    -- '-infinity': a run must not end before this poll. Null: there is nothing to watch.
    due timestamptz DEFAULT '-infinity',
    failing_since timestamptz,
    -- False once it has failed in a way that a few minutes will not cure.
    run_waits boolean NOT NULL DEFAULT true,
    -- Of the backlog that was last imported.
    digest text,
    -- Those of the last poll, so that the next does not repeat them.
    warnings text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (project, name)
);

ALTER TABLE tasks
    -- The progress that its issue was last moved to.
    ADD reported text CHECK (reported IN ('started', 'review', 'done')),
    -- The `changed_at` of the status that its issue was last told.
    ADD reported_at timestamptz;

UPDATE tasks SET reported_at = changed_at, reported = CASE status WHEN 'done' THEN 'done' END
WHERE starts_with(source, 'issues:') AND NOT untold;
INSERT INTO task_sources (project, name, due)
SELECT DISTINCT project, source, now() FROM tasks WHERE starts_with(source, 'issues:');

CREATE INDEX tasks_unreported ON tasks (project)
WHERE split_part(source, ':', 1) IN ('issues', 'linear', 'jira')
    AND status NOT IN ('todo', 'cancelled', 'reverted') AND reported_at IS DISTINCT FROM changed_at;
