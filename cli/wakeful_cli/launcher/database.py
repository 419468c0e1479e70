"""Opens the local stack's database directly, for backups and restores."""

from collections.abc import Iterator
from contextlib import contextmanager

from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.foundation.locks import try_lock
from wakeful.settings import environment
from wakeful_cli.launcher.client import attach, home_errors
from wakeful_cli.launcher.home import Home
from wakeful_cli.launcher.postgres import without_tls


@contextmanager
def open_for_backup() -> Iterator[str]:
    """Yield the database's URL, whether the stack is running or not.

    If it is not, only Postgres is started and nothing is migrated, so that a backup can be taken
    before an upgrade.
    """
    home = Home(environment.home())
    if not (home.postgres.data.exists() or home.child("supervisor").pid):
        raise NotFoundError(f"{home.path} has no database. WAKEFUL_HOME chooses the folder.")
    with _postgres_only(home) as url:
        if url:
            yield url
            return
    with attach("api", any_version=True) as stack:
        assert stack.database_url
        url = stack.database_url
        yield without_tls(url) if home.postgres.pid else url


@contextmanager
def open_for_restore() -> Iterator[str]:
    """Yield the database's URL. The stack must be down, and cannot start during the block."""
    with _postgres_only(Home(environment.home())) as url:
        if not url:
            raise ConflictError("The stack is running. Stop it first, with `wakeful down`.")
        yield url


@contextmanager
def _postgres_only(home: Home) -> Iterator[str | None]:
    """Lock the home, run only Postgres, and yield its URL. Yield None if the home is in use."""
    with home_errors(home):
        home.make()
    with try_lock(home.lock) as lock:
        if lock is None:
            yield None
            return
        try:
            with home_errors(home):
                home.stop_leftovers()
                home.postgres.start()
            yield without_tls(home.postgres.url)
        finally:
            home.postgres.stop()
