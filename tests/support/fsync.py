"""Keeps git and Postgres from waiting for the disk, in tests that are not about crashes.

Wakeful has no setting for this, so that a user's work is always written through to the disk.
"""


def turn_git_fsync_off(set_attribute):
    """Turn fsync off for the git that Wakeful runs from this process.

    Pass `monkeypatch.setattr` to have it undone after the test, or else `setattr`.
    """
    # Imported late, because the process that services are forked from must not import Wakeful.
    from wakeful.git import command

    set_attribute(command, "_CONFIG", (*command._CONFIG, "core.fsync=none"))


def set_synchronous_commit(home, enabled):
    """Choose whether commits wait for the disk in a home whose stack is not running.

    The launcher always starts Postgres with fsync on, but it leaves this setting to the data
    folder. That folder is created here if it is missing, which also saves initdb's own sync.
    """
    from tests.support.servers import PostgresWithoutFsync

    postgres = PostgresWithoutFsync(home / "postgres")
    if not postgres.data.exists():
        home.mkdir(mode=0o700, exist_ok=True)
        postgres.start()
        postgres.stop()
    setting = "on" if enabled else "off"
    (postgres.data / "postgresql.auto.conf").write_text(f"synchronous_commit = {setting}\n")
