-- The sum of `costs` for each hour, so that a claim need not add up the whole day's.
CREATE TABLE spending (
    project uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    hour timestamptz NOT NULL,
    micros numeric NOT NULL,
    -- The part of it that was not prepaid.
    paid numeric NOT NULL,
    PRIMARY KEY (project, hour)
);

CREATE FUNCTION add_up_spending() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.micros > 0 THEN
        UPDATE spending
        SET micros = micros - OLD.micros, paid = paid - OLD.micros * (NOT OLD.prepaid)::int
        WHERE project = OLD.project AND hour = date_trunc('hour', OLD.at, 'UTC');
    END IF;
    IF NEW.micros > 0 THEN
        INSERT INTO spending VALUES (NEW.project, date_trunc('hour', NEW.at, 'UTC'),
                                     NEW.micros, NEW.micros * (NOT NEW.prepaid)::int)
        ON CONFLICT (project, hour) DO UPDATE
        SET micros = spending.micros + excluded.micros, paid = spending.paid + excluded.paid;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER add_up AFTER INSERT OR UPDATE OR DELETE ON costs
    FOR EACH ROW EXECUTE FUNCTION add_up_spending();

INSERT INTO spending
SELECT project, date_trunc('hour', at, 'UTC'), sum(micros), sum(micros * (NOT prepaid)::int)
FROM costs GROUP BY 1, 2;

-- Engines ask for these twice a second.
CREATE INDEX agents_due ON agents (paused_until)
    WHERE paused_until IS NOT NULL OR held_back = 'reserved';

-- A prompt lists what landed last in its story.
CREATE INDEX tasks_done_in_story ON tasks (story, changed_at)
    WHERE status = 'done' AND story IS NOT NULL;
