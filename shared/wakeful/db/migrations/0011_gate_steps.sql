-- The steps of the check that a review or a delivery is running, so that users can follow it.
ALTER TABLE leases ADD steps jsonb;
