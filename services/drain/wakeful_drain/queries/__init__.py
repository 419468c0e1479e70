"""The SQL that only the drain runs. Queries that services share are in `wakeful.db`."""
