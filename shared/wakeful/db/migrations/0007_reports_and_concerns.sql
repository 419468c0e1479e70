ALTER TABLE tasks
    -- What the coder said about its work, as a CoderReport.
    ADD report jsonb NOT NULL DEFAULT '{}',
    -- The gates' flags and hold, as Concerns.
    ADD concerns jsonb NOT NULL DEFAULT '{}';
