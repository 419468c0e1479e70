"""What Postgres itself enforces, and the funnel and leases on top of it."""

import asyncio
from datetime import timedelta
from uuid import uuid4

import asyncpg
import pytest
from msgspec.structs import replace

from wakeful.db import leases, tasks
from wakeful.db.clock import read_server_times
from wakeful.db.connection import Database
from wakeful.db.leases import Lease, LeaseLostError
from wakeful.db.migrate import migrate
from wakeful.db.unit_of_work import transaction
from wakeful.domain.transitions import user_actions
from wakeful.domain.transitions.transition import Event, Transition
from wakeful.foundation.errors import InvalidError
from wakeful.runtime import lease_manager
from wakeful.runtime.lease_manager import LeaseManager


@pytest.fixture
def database(stack):
    async def open():
        return Database(stack.postgres.url, service="test", idle_timeout=60)

    database = stack.wait_on(open())
    yield database
    stack.wait_on(database.close())


@pytest.fixture
def lease(stack, project):
    lease = Lease(project.id, "round", 0, uuid4())
    insert = "INSERT INTO leases VALUES ('round', $1, 0, $2, 'here', now() - interval '1 day')"
    stack.sql(insert, project.id, lease.token)
    yield lease
    stack.sql("DELETE FROM leases WHERE project = $1", project.id)


def written(project):
    outbox = project.stack.sql("SELECT id FROM outbox WHERE project = $1", project.name)
    return project.statuses(), project.events(), outbox


@pytest.mark.parametrize(
    "statement", ["UPDATE events SET actor = ''", "DELETE FROM events", "TRUNCATE events"]
)
def test_the_event_log_is_append_only(stack, statement):
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        stack.sql(statement)


@pytest.mark.parametrize(
    "change", ["state = 'awaiting_gate', looking = NULL", "task = 1", "reason = 'x'"]
)
def test_a_half_set_agent_cannot_be_stored(stack, project, change):
    project.activate()
    with pytest.raises(asyncpg.CheckViolationError):
        stack.sql(f"UPDATE agents SET {change} WHERE project = $1", project.id)


@pytest.mark.parametrize("table", ["tasks", "events", "outbox"])
def test_state_events_and_outbox_commit_together_or_not_at_all(stack, project, database, table):
    project.add("one")
    before = written(project)
    # A deferred trigger fails the commit itself, after everything has been written.
    stack.sql(
        f"""CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT OR UPDATE ON {table} INITIALLY DEFERRED
           FOR EACH ROW EXECUTE FUNCTION refuse('The commit fails.')"""
    )

    async def cancel():
        async with transaction(database, project.name, "user", lock_project=True) as tx:
            await tx.apply(user_actions.cancel(await tasks.lock(tx.db, project.id, "one")))

    try:
        with pytest.raises(asyncpg.RaiseError):
            stack.wait_on(cancel())
    finally:
        stack.sql(f"DROP TRIGGER at_commit ON {table}")
    assert written(project) == before
    stack.wait_on(cancel())
    assert all(now != then for now, then in zip(written(project), before, strict=True))


async def take_over(db, project):
    _, now = await read_server_times(db)
    return await leases.take_over(db, ["round"], project.name, "there", 1, now)


def test_a_process_that_lost_its_lease_writes_nothing(stack, project, database, lease):
    project.add("one")
    before = written(project)

    async def lose_and_write():
        async with database.connection() as db:
            assert await take_over(db, project)
            assert await leases.renew(db, [lease.token], 1) == {lease.token}
        async with transaction(
            database, project.name, "engine", lease=lease.token, lock_project=True
        ) as tx:
            await tx.apply(user_actions.cancel(await tasks.lock(tx.db, project.id, "one")))

    with pytest.raises(LeaseLostError):
        stack.wait_on(lose_and_write())
    assert written(project) == before


def test_a_transaction_that_is_cancelled_is_rolled_back_quietly(stack, project, database, caplog):
    project.add("one")
    before = written(project)

    async def cancel_and_stall():
        async with asyncio.timeout(None) as limit:
            async with transaction(database, project.name, "user", lock_project=True) as tx:
                await tx.apply(user_actions.cancel(await tasks.lock(tx.db, project.id, "one")))
                limit.reschedule(asyncio.get_running_loop().time() + 0.05)
                await tx.db.execute("SELECT pg_sleep(60)")

    with pytest.raises(TimeoutError):
        stack.wait_on(cancel_and_stall())
    assert written(project) == before
    assert caplog.records == []


def test_an_event_gets_its_id_only_once_the_projects_earlier_ones_are_committed(
    stack, project, database
):
    async def story():
        async def record():
            async with transaction(database, project.name, "engine", lock_project=False) as tx:
                tx.record(Event("dev.idle", "Later."))

        last_id = "SELECT last_value FROM events_id_seq"
        async with database.connection() as db, db.transaction():
            lock = "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))"
            await db.execute(lock, str(project.id))
            before, recording = await db.fetchval(last_id), asyncio.create_task(record())
            while not await db.fetch("SELECT FROM pg_locks WHERE NOT granted"):
                assert not recording.done()
            assert await db.fetchval(last_id) == before
        await recording

    stack.wait_on(story())
    assert len(project.events("dev.idle")) == 1


def test_a_lease_cannot_be_taken_during_a_write_and_its_owner_may_renew_late(
    stack, project, database, lease
):
    async def rescue_attempts():
        async with database.connection() as db:
            async with transaction(
                database, project.name, "engine", lease=lease.token, lock_project=True
            ):
                during = await take_over(db, project)
            gone = await leases.renew(db, [lease.token], 3600)
            return during, gone, await take_over(db, project)

    assert stack.wait_on(rescue_attempts()) == ([], set(), [])


def test_a_rescuer_first_waits_one_lease_of_unbroken_contact(stack, project, database, lease):
    rescuer = LeaseManager(database, "there", 3600)

    def look(first_minutes_ago, last_minutes_ago):
        ((started, first, last),) = stack.sql(
            """SELECT pg_postmaster_start_time(), now() - make_interval(mins => $1),
                      now() - make_interval(mins => $2)""",
            first_minutes_ago,
            last_minutes_ago,
        )
        rescuer._contact = (started, first, last)
        return stack.wait_on(rescuer.take_over_expired(["round"], project.name))

    assert look(59, 0) == []
    assert look(600, 45) == []
    assert len(look(61, 0)) == 1


def test_a_process_that_stalls_just_after_checking_its_contact_takes_no_lease(
    stack, project, database, lease, monkeypatch
):
    rescuer = LeaseManager(database, "here", 3600)
    ((started, now),) = stack.sql("SELECT pg_postmaster_start_time(), now()")
    rescuer._contact = (started, now - timedelta(hours=2), now)

    async def read_and_stall_until_expired(db):
        times = await read_server_times(db)
        await leases.renew(db, [lease.token], 0)
        return times

    with monkeypatch.context() as patch:
        patch.setattr(lease_manager, "read_server_times", read_and_stall_until_expired)
        assert stack.wait_on(rescuer.take_over_expired(["round"], project.name)) == []
    assert len(stack.wait_on(rescuer.take_over_expired(["round"], project.name))) == 1


def test_two_dependencies_that_finish_at_once_free_their_dependent(stack, project, database):
    project.add_many(2)
    project.add("both", after=["t0", "t1"], module="last")
    stack.sql("DELETE FROM outbox")

    async def finish(key):
        async with transaction(database, project.name, "gates", lock_project=True) as tx:
            task = await tasks.lock(tx.db, project.id, key)
            await tx.apply(Transition(task=replace(task, status="done", landed="abc")))
            await asyncio.sleep(0.1)

    async def both():
        await asyncio.gather(finish("t0"), finish("t1"))

    stack.wait_on(both())
    assert [row["module"] for row in stack.sql("SELECT module FROM outbox")] == ["last"]


def test_migrations_run_once_among_rivals_and_refuse_a_newer_database(stack):
    stack.sql("CREATE DATABASE blank")
    url = stack.postgres.url.rpartition("/")[0] + "/blank"

    async def story():
        applied = await asyncio.gather(*(migrate(url) for _ in range(3)))
        assert sorted(map(bool, applied)) == [False, False, True]
        connection = await asyncpg.connect(url)
        await connection.execute("INSERT INTO migrations VALUES ('9999_future.sql')")
        await connection.close()
        with pytest.raises(InvalidError, match="newer"):
            await migrate(url)

    stack.wait_on(story())


def test_retention_drops_old_logs_and_rounds_but_keeps_each_tasks_latest_work(
    stack, project, database
):
    from wakeful_drain.queries.retention import delete_old_rows

    stack.run_only()
    project.add("old", 'echo said; work; [ "$R" = 1 ] && touch a.bad || rm a.bad')
    project.add("blocked", "echo said; work; exit 1")
    project.run()
    stack.sql(
        "UPDATE tasks SET changed_at = now() - interval '31 days' WHERE project = $1", project.id
    )
    patches = "SELECT FROM bundles WHERE project = $1 AND patch IS NOT NULL"
    assert len(stack.sql(patches, project.id)) == 3
    stack.wait_on(delete_old_rows(database))
    assert len(stack.sql(patches, project.id)) == 2
    assert "+old" in project.diff("old") and "+blocked" in project.diff("blocked")
    assert not project.get("tasks/old/logs") and project.get("tasks/blocked/logs")
