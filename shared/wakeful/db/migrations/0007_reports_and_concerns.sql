ALTER TABLE tasks
    -- What the coder said about its work, as a CoderReport.
    ADD report jsonb NOT NULL DEFAULT '{}',
    -- The gates' flags and hold, as Concerns.
    ADD concerns jsonb NOT NULL DEFAULT '{}',
    -- A person has let it remove tests: in the commit that they approved, or in any.
    ADD removal_allowed text CHECK (removal_allowed IN ('commit', 'task'));

-- Why the commit is held. It is null for one that waits only because autonomy is manual.
ALTER TABLE approvals ADD reason text;
