-- A landed task that is worked on again keeps its commit until the result replaces it.
ALTER TABLE tasks ADD rework jsonb;
DO $$ BEGIN
    EXECUTE format('ALTER TABLE tasks DROP CONSTRAINT %I', (
        SELECT conname FROM pg_constraint
        WHERE conrelid = 'tasks'::regclass AND pg_get_constraintdef(oid) LIKE '%landed%'));
END $$;
ALTER TABLE tasks
    ADD CHECK ((status = 'done' OR rework IS NOT NULL) = (landed IS NOT NULL)),
    ADD CHECK (rework IS NULL OR status NOT IN ('cancelled', 'reverted'));
CREATE INDEX tasks_reworked ON tasks (project) WHERE rework IS NOT NULL;

-- When the gates next see whether the target must be rebuilt, and a digest of the inputs of a
-- rebuild that failed. '-infinity' means at once, and a run does not end before that.
ALTER TABLE targets ADD rebuild_due timestamptz, ADD failed_inputs text;
