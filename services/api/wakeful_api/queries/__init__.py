"""Reads state from Postgres in the shapes of `wakeful.schemas.api`."""
