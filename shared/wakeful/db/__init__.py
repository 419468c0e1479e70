"""Postgres: the migrations, the unit of work, and the queries that services share, by table."""
