"""Postgres: the funnel through which state changes, and the SQL that services share, by table."""
