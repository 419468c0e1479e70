"""The lock on a project's tests, as jobs on different hosts take it through Postgres."""

from uuid import uuid4

import pytest

from wakeful.db import leases, suite_locks
from wakeful.db.connection import Database
from wakeful.db.leases import Lease


class Queue:
    """Each name is a job with a lease of its own."""

    def __init__(self, stack, project, database):
        self.stack, self.project, self.database = stack, project, database
        self.leases = {}

    def take(self, name, mode):
        if name not in self.leases:
            self.leases[name] = Lease(self.project.id, "review", len(self.leases), uuid4())
            self._run(lambda db: leases.take(db, self.leases[name], name, 600))
        lease = self.leases[name]
        return self._run(lambda db: suite_locks.try_take(db, lease.token, lease, mode))

    def release(self, name):
        """Return whether the job overlapped another."""
        return self._run(lambda db: suite_locks.release(db, self.leases[name].token))

    def clash(self, certain):
        self._run(lambda db: suite_locks.record_clash(db, self.project.id, certain=certain))

    def is_confirmed(self):
        return self._run(lambda db: suite_locks.has_confirmed_clash(db, self.project.id))

    def runs_side_by_side(self):
        together = self.take("a", "shared") and self.take("b", "shared")
        self.release("a"), self.release("b")
        return together

    def _run(self, query):
        return self.stack.wait_on(self.database.read(query))


@pytest.fixture
def queue(stack, project):
    async def open():
        return Database(stack.postgres.url, service="test", idle_timeout=60)

    database = stack.wait_on(open())
    yield Queue(stack, project, database)
    stack.wait_on(database.close())
    stack.sql("DELETE FROM projects WHERE id = $1", project.id)


def test_repeat_waits_for_earlier_runs_and_later_ones_wait_for_it(queue):
    assert queue.take("a", "shared") and queue.take("b", "shared")
    assert not queue.take("repeat", "alone")
    assert not queue.take("later", "shared")

    assert queue.release("a") and queue.release("b")

    assert not queue.take("later", "shared")
    assert queue.take("repeat", "alone")
    assert not queue.release("repeat")
    assert queue.take("later", "shared")


def test_only_an_exclusive_run_waits_for_coders_and_holds_them_back(queue):
    assert queue.take("repeat", "alone") and queue.take("coder", "coder")
    assert queue.release("repeat")
    assert not queue.take("last", "exclusive")
    assert not queue.take("next coder", "coder")

    queue.release("coder")

    assert queue.take("last", "exclusive")
    assert not queue.release("last")
    assert queue.take("next coder", "coder")


@pytest.mark.parametrize("end", ["expires_at = now()", "token = gen_random_uuid()"])
def test_job_that_dies_holds_the_lock_only_as_long_as_its_lease(queue, stack, end):
    assert queue.take("dead", "exclusive")
    assert not queue.take("next", "shared")

    stack.sql(f"UPDATE leases SET {end} WHERE token = $1", queue.leases["dead"].token)

    assert queue.take("next", "shared")


@pytest.mark.parametrize("certain", [False, True])
def test_only_a_certain_clash_holds_coders_back_and_outlasts_a_day(queue, stack, certain):
    queue.clash(certain)
    assert not queue.runs_side_by_side()
    assert queue.is_confirmed() == certain

    backdate = "UPDATE projects SET clash_until = clash_until - interval '25 hours' WHERE id = $1"
    stack.sql(backdate, queue.project.id)

    assert queue.runs_side_by_side() != certain


def test_second_clash_confirms_the_first_until_a_new_run_forgets_both(queue, project):
    queue.clash(certain=False)
    queue.clash(certain=False)
    assert queue.is_confirmed()

    project.activate()

    assert queue.runs_side_by_side()
    assert "one at a time" not in str(project.get("report")["warnings"])
    queue.clash(certain=False)
    assert not queue.is_confirmed()
