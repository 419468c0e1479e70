ALTER TABLE tasks
    -- Its reviewer has an outage: since when, and when the review is tried again.
    ADD review_outage_since timestamptz,
    ADD review_due timestamptz,
    -- The task whose conflict must be resolved before this one lands.
    ADD waits_for bigint,
    -- Where the target stood when the remote refused this task's push.
    ADD refused_on text,
    ADD CHECK ((review_outage_since IS NULL) = (review_due IS NULL));

ALTER TABLE projects
    ADD run_waits boolean NOT NULL DEFAULT false,
    ADD activations integer NOT NULL DEFAULT 0;

-- A cost has no task once that task's key is reused for other work.
ALTER TABLE costs ALTER task DROP NOT NULL;
