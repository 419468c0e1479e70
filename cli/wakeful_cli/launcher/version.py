"""Names the installed version, so that a command can tell whether the stack runs the same one."""

from importlib.resources import files


def installed_version() -> str:
    """Return the version and its last migration, which can change between two releases."""
    # Imported late, because it is slow and a command that starts its own stack does not need it.
    from importlib.metadata import version

    migrations = files("wakeful").joinpath("db", "migrations").iterdir()
    return f"{version('wakeful')}+{max(script.name for script in migrations)}"
