ALTER TABLE tasks
    -- NAME or NAME:MODEL, if the task has a coder of its own.
    ADD coder text,
    -- Its rounds go to the `escalate` coder.
    ADD escalated boolean NOT NULL DEFAULT false;

-- Rounds from before this migration have none of these.
ALTER TABLE rounds ADD coder text, ADD model text, ADD provider text;

-- A provider that failed the last time that it was tried.
CREATE TABLE outages (
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    provider text NOT NULL,
    reason text NOT NULL,
    since timestamptz NOT NULL,
    -- When it is tried again, or NULL if a person must act first.
    until timestamptz,
    -- `until` is a guess, so one agent tries before the others do.
    needs_trial boolean NOT NULL,
    PRIMARY KEY (project, provider)
);
