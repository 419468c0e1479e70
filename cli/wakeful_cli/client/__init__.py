"""How commands reach the api, a project and the user's repository."""
