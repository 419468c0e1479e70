"""The api service: it validates users' requests, and serves the state that is in Postgres."""
