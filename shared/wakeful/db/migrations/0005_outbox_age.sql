-- The funnel writes these rows last, so this is as near to the commit as a clock can be read.
ALTER TABLE outbox ADD COLUMN at timestamptz NOT NULL DEFAULT clock_timestamp();
