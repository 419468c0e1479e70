ALTER TABLE projects
    -- Local clones, and other URLs, by which commands find a project that is on a forge.
    ADD aliases text[] NOT NULL DEFAULT '{}',
    -- When the gates next look at the forge. '-infinity': a run must not end before they have.
    ADD forge_due timestamptz,
    ADD forge_away_since timestamptz;

ALTER TABLE tasks
    -- Its branch is on the forge, and is neither merged nor closed.
    ADD published boolean NOT NULL DEFAULT false,
    -- Its issue or pull request has yet to hear that it is blocked, cancelled or done.
    ADD untold boolean NOT NULL DEFAULT false;
CREATE INDEX tasks_untold ON tasks (project) WHERE untold;

ALTER TABLE requests ADD url text;

-- The columns are the fields of wakeful.store.pulls.Pull.
CREATE TABLE pulls (
    task bigint PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    position bigint GENERATED ALWAYS AS IDENTITY,
    branch text NOT NULL,
    state text NOT NULL CHECK (state IN ('open', 'closed', 'merged')),
    marker uuid NOT NULL,
    number bigint,
    url text,
    also_after bigint[] NOT NULL,
    revision jsonb,
    pushing jsonb,
    inside jsonb,
    merged_head text,
    pushed_at timestamptz,
    fits_base text,
    shown text,
    heard text[] NOT NULL,
    must_change boolean NOT NULL,
    unsettled boolean NOT NULL,
    problem text,
    UNIQUE (project, branch),
    CHECK ((number IS NULL) = (url IS NULL))
);
CREATE INDEX pulls_open ON pulls (project, position) WHERE state = 'open';
