"""The table in docs/measurements.md: each row through the real services, beside its peer."""
