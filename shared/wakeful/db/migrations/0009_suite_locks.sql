-- Until when the project's tests run one at a time, because two runs clashed, as over a port.
ALTER TABLE projects ADD clash_until timestamptz;
-- Whether there is more evidence of that clash than one flaky test would give.
ALTER TABLE projects ADD clash_confirmed boolean NOT NULL DEFAULT false;

-- The jobs that hold or await the lock on a project's tests, in the order in which they asked.
CREATE TABLE suite_locks (
    id uuid PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- No foreign key: a takeover changes the lease's token, and that ends the row's claim.
    lease uuid NOT NULL,
    mode text NOT NULL CHECK (mode IN ('coder', 'shared', 'alone', 'exclusive')),
    held boolean NOT NULL DEFAULT false,
    -- Whether another job has held the lock at the same time. It is not kept up for a coder.
    overlapped boolean NOT NULL DEFAULT false
);
CREATE INDEX ON suite_locks (project, mode);
