CREATE TABLE projects (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL UNIQUE,
    remote text NOT NULL UNIQUE,
    layers jsonb NOT NULL,
    default_branch text,
    paused text,
    gate_faults integer NOT NULL DEFAULT 0,
    landing_waits text,
    warnings text[] NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE stories (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    key text NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    ready boolean NOT NULL,
    -- A promotion outlasts a file that still calls the story a draft.
    promoted boolean NOT NULL DEFAULT false,
    source text,
    file_key text,
    UNIQUE (project, key)
);

CREATE TABLE tasks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    key text NOT NULL,

    title text NOT NULL,
    description text NOT NULL,
    module text NOT NULL,
    story bigint REFERENCES stories ON DELETE CASCADE,
    priority smallint NOT NULL,
    position bigint NOT NULL,
    check_command text,
    allow text[] NOT NULL,
    -- The file that it came from, its key there, and a digest of what the file said of it.
    source text,
    file_key text,
    digest text,
    -- Where the file last had it, and the description there if that has changed since it was added.
    place text NOT NULL DEFAULT '',
    file_description text,
    -- Its story is ready and all that it comes after is done. Changed under the project's lock.
    ready boolean NOT NULL,

    status text NOT NULL DEFAULT 'todo' CHECK (status IN (
        'todo', 'in_progress', 'in_review', 'approved', 'done', 'blocked', 'cancelled', 'reverted'
    )),
    agent text,
    attempt uuid,
    stage text CHECK (stage IN ('review', 'queued', 'landing')),
    block_origin text CHECK (block_origin IN ('code', 'model', 'policy', 'infra')),
    block_reason text,
    question boolean NOT NULL DEFAULT false,
    rounds integer NOT NULL DEFAULT 0,
    corrections integer NOT NULL DEFAULT 0,
    conflicts integer NOT NULL DEFAULT 0,
    interruptions integer NOT NULL DEFAULT 0,
    work_base text,
    work_commit text,
    unsaved_round integer,
    feedback text,
    note text,
    budget_micros bigint,
    landed text,
    left_file boolean NOT NULL DEFAULT false,
    changed_at timestamptz NOT NULL DEFAULT now(),

    UNIQUE (project, key),
    CHECK ((agent IS NULL) = (attempt IS NULL)),
    CHECK (status <> 'in_progress' OR attempt IS NOT NULL),
    CHECK (status IN ('in_progress', 'in_review') OR attempt IS NULL),
    CHECK ((status = 'in_review') = (stage IS NOT NULL)),
    CHECK ((status = 'blocked') = (block_origin IS NOT NULL)),
    CHECK ((status = 'blocked') = (block_reason IS NOT NULL)),
    CHECK ((status = 'done') = (landed IS NOT NULL)),
    CHECK ((work_base IS NULL) = (work_commit IS NULL)),
    CHECK (status NOT IN ('in_review', 'approved') OR work_commit IS NOT NULL)
);
CREATE INDEX tasks_claimable ON tasks (project, module, priority, position)
    WHERE status = 'todo' AND ready;
CREATE INDEX tasks_submitted ON tasks (project, stage, changed_at) WHERE stage IS NOT NULL;
CREATE INDEX tasks_in_order ON tasks (project, position, id);
CREATE INDEX tasks_of_story ON tasks (story) WHERE story IS NOT NULL;

CREATE TABLE dependencies (
    task bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    after bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    PRIMARY KEY (task, after)
);
CREATE INDEX dependents ON dependencies (after);

CREATE TABLE attempts (
    id uuid PRIMARY KEY,
    task bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    agent text NOT NULL,
    -- What it may spend of the budgets that a person gave; NULL is unlimited.
    -- `partial`: the day could not cover the task's budget.
    reserved_micros bigint,
    partial boolean NOT NULL,
    -- The same of the default budgets, which count no prepaid cost.
    paid_micros bigint,
    paid_partial boolean NOT NULL DEFAULT false,
    started_at timestamptz NOT NULL DEFAULT now(),
    ended_at timestamptz,
    outcome text CHECK (outcome IN ('done', 'approved', 'blocked', 'cancelled', 'released')),
    reason text,
    counts boolean,
    CHECK (num_nulls(ended_at, outcome, reason, counts) IN (0, 4))
);
CREATE INDEX attempts_of_task ON attempts (task);
CREATE UNIQUE INDEX one_open_attempt ON attempts (task) WHERE outcome IS NULL;

CREATE TABLE agents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    name text NOT NULL,
    module text NOT NULL,
    ordinal integer NOT NULL,
    -- Added by `parallelize`, and so not subject to the `agents` setting.
    by_hand boolean NOT NULL,
    surplus boolean NOT NULL DEFAULT false,
    max_consecutive_blocked integer,
    max_gate_corrections integer,
    task_budget_micros bigint,

    state text NOT NULL DEFAULT 'idle'
        CHECK (state IN ('idle', 'working', 'awaiting_gate', 'idle_tripped', 'paused')),
    task bigint,
    attempt uuid,
    looking boolean DEFAULT true,
    held_back text CHECK (held_back IN ('until', 'budget', 'reserved')),
    reason text,
    paused_until timestamptz,
    consecutive_blocked integer NOT NULL DEFAULT 0 CHECK (consecutive_blocked >= 0),
    outage_since timestamptz,
    noop_due boolean NOT NULL DEFAULT true,

    UNIQUE (project, name),
    UNIQUE (project, module, ordinal),
    CHECK ((state IN ('working', 'awaiting_gate')) = (task IS NOT NULL)),
    CHECK ((task IS NULL) = (attempt IS NULL)),
    CHECK ((state = 'idle') = (looking IS NOT NULL)),
    CHECK (state = 'idle' OR held_back IS NULL),
    CHECK ((state IN ('idle_tripped', 'paused')) = (reason IS NOT NULL)),
    CHECK ((state = 'paused') = (paused_until IS NOT NULL))
);

CREATE TABLE rounds (
    -- The token of the lease under which it began.
    id uuid PRIMARY KEY,
    attempt uuid NOT NULL REFERENCES attempts ON DELETE CASCADE,
    task bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    number integer NOT NULL,
    host text NOT NULL,
    worktree text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    ended_at timestamptz,
    ending text,
    -- Its files, once they are saved.
    commit text
);
CREATE INDEX rounds_of_task ON rounds (task, started_at);
CREATE INDEX rounds_of_attempt ON rounds (attempt);
CREATE UNIQUE INDEX one_open_round ON rounds (attempt) WHERE ended_at IS NULL;

-- What a round or a review cost. One that reported nothing has no row.
CREATE TABLE costs (
    id uuid PRIMARY KEY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    task bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    attempt uuid,
    micros bigint NOT NULL CHECK (micros >= 0),
    at timestamptz NOT NULL DEFAULT now(),
    -- A subscription covered it.
    prepaid boolean NOT NULL DEFAULT false
);
CREATE INDEX costs_of_day ON costs (project, at);
CREATE INDEX costs_of_task ON costs (task);

CREATE TABLE logs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    round integer NOT NULL,
    writer uuid NOT NULL,
    part integer NOT NULL,
    text text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (writer, part)
);
CREATE INDEX logs_of_task ON logs (task, id);

CREATE TABLE bundles (
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    commit text NOT NULL,
    prerequisite text NOT NULL,
    data bytea NOT NULL,
    -- A round's change as a diff, since the api runs no git. A landing has none.
    patch bytea,
    PRIMARY KEY (project, commit)
);

CREATE TABLE verdicts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    round integer NOT NULL,
    commit text NOT NULL,
    passed boolean NOT NULL,
    results jsonb NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX verdicts_of_task ON verdicts (task, id);

CREATE TABLE baselines (
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    key text NOT NULL,
    value bytea NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project, key)
);

CREATE TABLE approvals (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    task bigint NOT NULL REFERENCES tasks ON DELETE CASCADE,
    commit text NOT NULL,
    status text NOT NULL DEFAULT 'waiting'
        CHECK (status IN ('waiting', 'approved', 'denied', 'withdrawn')),
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX approvals_of_task ON approvals (task);
CREATE UNIQUE INDEX one_waiting_approval ON approvals (task) WHERE status = 'waiting';

-- What people ask of the gates.
CREATE TABLE requests (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('check', 'sync', 'merge', 'revert')),
    arguments jsonb NOT NULL,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'done', 'failed')),
    message text,
    warnings text[] NOT NULL DEFAULT '{}',
    commit text,
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX requests_pending ON requests (project, id) WHERE status = 'pending';

-- Where each target last stood, and on which commit of base.
CREATE TABLE targets (
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    name text NOT NULL,
    built_on text NOT NULL,
    tip text NOT NULL,
    PRIMARY KEY (project, name)
);

-- A push that may or may not have happened. A project has at most one.
CREATE TABLE landings (
    project uuid PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    landing jsonb NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE leases (
    kind text NOT NULL CHECK (kind IN ('round', 'review', 'landing')),
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- The agent of a round, the task of a review; zero for landing.
    subject bigint NOT NULL,
    token uuid NOT NULL UNIQUE,
    host text NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (project, kind, subject)
);

-- No foreign key: the log outlives its project.
CREATE TABLE events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project uuid NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    type text NOT NULL,
    actor text NOT NULL,
    agent text,
    task text,
    data jsonb NOT NULL
);
CREATE INDEX events_of_project ON events (project, id);

CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '%', TG_ARGV[0];
END
$$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION refuse('The event log is append-only.');
CREATE TRIGGER written_once BEFORE UPDATE ON attempts
    FOR EACH ROW WHEN (OLD.outcome IS NOT NULL)
    EXECUTE FUNCTION refuse('An attempt''s outcome is written once.');

CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uid uuid NOT NULL DEFAULT gen_random_uuid(),
    project text NOT NULL,
    kind text NOT NULL,
    agent text,
    module text,
    task text,
    event bigint
);

CREATE INDEX outbox_in_order ON outbox ((event IS NOT NULL), id);

CREATE TABLE notifications (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    url text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    tries integer NOT NULL DEFAULT 0,
    failed boolean NOT NULL DEFAULT false,
    due_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE set_aside (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    subject text NOT NULL,
    body text NOT NULL,
    reason text NOT NULL
);
