ALTER TABLE tasks
    -- A model wrote it, and no person is known to have read it.
    ADD unread boolean NOT NULL DEFAULT false,
    -- For a follow-up, the task whose coder proposed it.
    ADD proposed_by bigint REFERENCES tasks ON DELETE SET NULL;
CREATE INDEX follow_ups ON tasks (proposed_by) WHERE proposed_by IS NOT NULL;

-- It is the cost of a plan, and so has no task.
ALTER TABLE costs ADD planning boolean NOT NULL DEFAULT false;
