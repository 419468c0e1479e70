ALTER TABLE tasks
    -- The changes that a person has asked for, as Revisions.
    ADD revisions jsonb NOT NULL DEFAULT '{}',
    -- The task whose work this one changes, because that task's commit could not take the change.
    ADD revises bigint REFERENCES tasks ON DELETE SET NULL,
    -- The saved work that a person has read and accepted. It counts while it is `work_commit`.
    ADD accepted_commit text,
    -- Its commit, if the last rebuild found that base has it. It counts while it is `landed`.
    ADD merged_commit text;
CREATE INDEX tasks_revising ON tasks (revises) WHERE revises IS NOT NULL;

-- How many files and lines `patch` changes, as a ChangeSize.
ALTER TABLE bundles ADD size jsonb;

ALTER TABLE requests
    DROP CONSTRAINT requests_kind_check,
    ADD CONSTRAINT requests_kind_check
        CHECK (kind IN ('check', 'sync', 'merge', 'revert', 'revise')),
    -- The key of the task that carries out a revision.
    ADD task text;
