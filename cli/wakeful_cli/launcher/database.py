"""The local stack's database by itself, for work that the services must take no part in."""

from collections.abc import Iterator
from contextlib import contextmanager

from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.foundation.locks import try_lock
from wakeful.settings import environment
from wakeful_cli.launcher.client import attach, explained
from wakeful_cli.launcher.home import Home
from wakeful_cli.launcher.postgres import without_tls


@contextmanager
def to_read() -> Iterator[str]:
    """Its URL. A stack that is down is not migrated, so that this can precede an upgrade."""
    home = Home(environment.home())
    if not (home.postgres.data.exists() or home.child("supervisor").pid):
        raise NotFoundError(f"{home.path} has no database. WAKEFUL_HOME chooses the folder.")
    with _alone(home) as url:
        if url:
            yield url
            return
    with attach("api") as stack:
        assert stack.database_url
        url = stack.database_url
        yield without_tls(url) if home.postgres.pid else url


@contextmanager
def to_replace() -> Iterator[str]:
    """Its URL. Until the block ends, other commands wait."""
    with _alone(Home(environment.home())) as url:
        if not url:
            raise ConflictError("The stack is running. Stop it first, with `wakeful down`.")
        yield url


@contextmanager
def _alone(home: Home) -> Iterator[str | None]:
    with explained(home):
        home.make()
    with try_lock(home.lock) as lock:
        if lock is None:
            yield None
            return
        try:
            with explained(home):
                home.stop_leftovers()
                home.postgres.start()
            yield without_tls(home.postgres.url)
        finally:
            home.postgres.stop()
