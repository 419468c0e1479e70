"""The `wakeful` command: an HTTP client of the api, and the launcher of the local stack."""
