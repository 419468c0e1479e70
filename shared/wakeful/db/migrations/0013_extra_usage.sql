-- The part of a prepaid cost that was billed after all, because the subscription had reached its limit.
ALTER TABLE costs ADD extra bigint NOT NULL DEFAULT 0 CHECK (extra >= 0);
-- The real money in a cost, which is all that a default budget counts.
ALTER TABLE costs ADD paid bigint NOT NULL
    GENERATED ALWAYS AS (CASE WHEN prepaid THEN least(extra, micros) ELSE micros END) STORED;

CREATE OR REPLACE FUNCTION add_up_spending() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.micros > 0 THEN
        UPDATE spending SET micros = micros - OLD.micros, paid = paid - OLD.paid
        WHERE project = OLD.project AND hour = date_trunc('hour', OLD.at, 'UTC');
    END IF;
    IF NEW.micros > 0 THEN
        INSERT INTO spending
        VALUES (NEW.project, date_trunc('hour', NEW.at, 'UTC'), NEW.micros, NEW.paid)
        ON CONFLICT (project, hour) DO UPDATE
        SET micros = spending.micros + excluded.micros, paid = spending.paid + excluded.paid;
    END IF;
    RETURN NULL;
END
$$;
