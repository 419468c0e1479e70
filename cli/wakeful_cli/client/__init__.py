"""What commands work on: the api, the project and the local repository."""
