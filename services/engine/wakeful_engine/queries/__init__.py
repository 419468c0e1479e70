"""The SQL that only the engine runs. Queries that services share are in `wakeful.db`."""
