"""The local stack's database by itself, for work that the services must take no part in."""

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
    """Its URL. A stack that is down is not migrated, so that this can precede an upgrade."""
    home = Home(environment.home())
    if not (home.postgres.data.exists() or home.child("supervisor").pid):
        raise NotFoundError(f"{home.path} has no database. WAKEFUL_HOME chooses the folder.")
    with _postgres_only(home) as url:
        if url:
            yield url
            return
    with attach("api") as stack:
        assert stack.database_url
        url = stack.database_url
        yield without_tls(url) if home.postgres.pid else url


@contextmanager
def open_for_restore() -> Iterator[str]:
    """Its URL. Until the block ends, other commands wait."""
    with _postgres_only(Home(environment.home())) as url:
        if not url:
            raise ConflictError("The stack is running. Stop it first, with `wakeful down`.")
        yield url


@contextmanager
def _postgres_only(home: Home) -> Iterator[str | None]:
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
