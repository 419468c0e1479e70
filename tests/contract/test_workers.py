"""The engine's and the gates' transactions, run one at a time in process against Postgres."""

import asyncio
from contextlib import asynccontextmanager

import asyncpg
import pytest

from wakeful.db import tasks
from wakeful.db.leases import LeaseLostError
from wakeful.db.output_recorder import OutputRecorder
from wakeful.domain.round_results import Finished, Stopped
from wakeful.domain.transitions import user_actions, verdicts
from wakeful.git.mirror import Bundle
from wakeful.runtime.service_context import ServiceContext
from wakeful.settings.environment import Environment
from wakeful_engine.rounds.finishing import FinishedRound, RoundFinisher
from wakeful_engine.rounds.watcher import RoundWatcher
from wakeful_engine.rounds.worktree import SavedWork
from wakeful_engine.scheduler.claims import ClaimTransaction
from wakeful_gates import submissions


class Replica:
    """Runs only the transactions that a test asks for, and never renews a lease."""

    def __init__(self, project, service):
        self.project, self.service = project, service

    @asynccontextmanager
    async def claiming(self, *agents):
        """Yield the rounds that these agents start. They are committed when the block ends."""
        claims = ClaimTransaction(self.service, set())
        async with self.service.transaction(
            self.project.name, woken=agents, lock_project=False
        ) as tx:
            await claims.advance_agents(tx)
            yield claims.started_rounds

    async def claim(self, *agents):
        async with self.claiming(*agents) as started:
            return started

    async def submit(self, rounds):
        """End the rounds together. Return None for each, or the error that it raised."""
        finisher = RoundFinisher(self.service)

        def commit(started):
            saved = SavedWork(Bundle(f"{started.task.id:040x}", "0" * 40, b""), b"")
            return finisher.finish(
                FinishedRound(started.lease, started.record, Finished(), saved),
                recorder_with_output(started),
            )

        return await asyncio.gather(*map(commit, rounds), return_exceptions=True)

    async def apply_verdict(self, task, verdict):
        async with self.service.transaction(self.project.id, lock_project=True) as tx:
            assert await submissions.apply_verdict(
                tx, await submissions.load_submitted(tx, task.id), verdict
            )


@pytest.fixture
def replica(stack, project, tmp_path):
    async def open():
        urls = {"database_url": stack.postgres.url, "nats_url": stack.nats.url}
        return ServiceContext(
            "test", Environment(**urls, workspace=tmp_path / "host", lease_seconds=600)
        )

    service = stack.wait_on(open())
    yield Replica(project, service)
    stack.wait_on(service.close())
    # Otherwise the services of a later test would pick up this test's unfinished work.
    stack.sql("DELETE FROM projects WHERE id = $1", project.id)


def add_tasks_and_agents(project, count, **settings):
    """Add that many tasks and as many agents, and return the agents' names."""
    project.add_many(count)
    project.activate(agents=count, **settings)
    return [agent["name"] for agent in project.get("agents")]


def recorder_with_output(started):
    recorder = OutputRecorder(
        started.record.id, started.task.id, started.record.number, started.record.attempt
    )
    recorder.write("Said.\n")
    recorder.spent(1000)
    return recorder


def steal_lease(stack, lease):
    stack.sql("UPDATE leases SET token = gen_random_uuid() WHERE token = $1", lease.token)


def stored_state(project, key):
    events = [event for event in project.events() if event["task"] == key]
    return project.task(key), project.get(f"tasks/{key}/logs"), events


async def cancel(tx):
    await tx.apply(user_actions.cancel(await tasks.lock(tx.db, tx.project.id, "t0")))


class Outage:
    """Makes Postgres drop the first few connections that are passed to `disrupt`."""

    def __init__(self, connections):
        self.remaining = connections

    async def disrupt(self, db):
        if self.remaining:
            self.remaining -= 1
            await db.execute("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)")


def test_a_job_that_lost_its_lease_writes_nothing_not_even_its_output(stack, project, replica):
    (started,) = stack.wait_on(replica.claim(*add_tasks_and_agents(project, 1)))
    database, recorder = replica.service.under_lease(started.lease), recorder_with_output(started)
    steal_lease(stack, started.lease)
    before = stored_state(project, "t0")
    with pytest.raises(LeaseLostError):
        stack.wait_on(database.write(cancel, lock_project=True, recorders=[recorder]))
    with pytest.raises(LeaseLostError):
        stack.wait_on(database.flush_and_read(recorder, lambda tx: tx.db.execute("SELECT")))
    assert stored_state(project, "t0") == before


def test_a_round_that_lost_its_lease_submits_nothing_and_one_that_ends_with_it_does(
    stack, project, replica
):
    lost, held = stack.wait_on(replica.claim(*add_tasks_and_agents(project, 2)))
    steal_lease(stack, lost.lease)
    before = stored_state(project, lost.task.key)
    error, result = stack.wait_on(replica.submit([lost, held]))
    assert stored_state(project, lost.task.key) == before
    assert isinstance(error, LeaseLostError)
    assert (result, project.task(held.task.key)["status"]) == (None, "in_review")


def test_rounds_that_are_watched_together_do_not_disturb_each_other(stack, project, replica):
    rounds = stack.wait_on(replica.claim(*add_tasks_and_agents(project, 4)))
    rounds.sort(key=lambda started: started.task.key)
    recorders = list(map(recorder_with_output, rounds))
    project.post("tasks/t0/cancel")
    steal_lease(stack, rounds[1].lease)
    recorders[2].spent(-1)

    async def watch():
        watcher = RoundWatcher(replica.service.database)
        watches = [
            asyncio.create_task(watcher.watch(r.lease, r.record.attempt, recorder, lambda: None))
            for r, recorder in zip(rounds, recorders, strict=True)
        ]
        await asyncio.sleep(0)
        for step in (watcher.store_output, watcher.store_output, watcher.stop_cancelled):
            await step()
        await asyncio.wait([watches[0], watches[2]])
        for running in watches:
            running.cancel()
        return [type(end) for end in await asyncio.gather(*watches, return_exceptions=True)]

    ran_on = asyncio.CancelledError
    assert stack.wait_on(watch()) == [Stopped, ran_on, asyncpg.CheckViolationError, ran_on]
    stored = [stored_state(project, f"t{number}") for number in range(4)]
    assert [str(logs).count("Said.") for _, logs, _ in stored] == [1, 0, 0, 1]
    assert [task["cost_micros"] or 0 for task, _, _ in stored] == [1000, 0, 0, 1000]


def test_a_jobs_read_outlasts_an_outage_of_postgres(stack, replica):
    outage = Outage(2)

    async def query(db):
        await outage.disrupt(db)
        return await db.fetchval("SELECT 'answered'")

    assert stack.wait_on(replica.service.database.read(query)) == "answered"


def test_a_jobs_write_outlasts_an_outage_of_postgres_and_is_stored_once(stack, project, replica):
    (started,) = stack.wait_on(replica.claim(*add_tasks_and_agents(project, 1)))
    outage = Outage(2)

    async def action(tx):
        await cancel(tx)
        await outage.disrupt(tx.db)

    stack.wait_on(
        replica.service.under_lease(started.lease).write(
            action, lock_project=True, recorders=[recorder_with_output(started)]
        )
    )
    task, logs, _ = stored_state(project, "t0")
    assert (task["status"], task["cost_micros"]) == ("cancelled", 1000)
    assert str(logs).count("Said.") == len(project.events("task.cancelled")) == 1


def test_claims_in_two_transactions_at_once_do_not_pass_the_daily_budget(stack, project, replica):
    one, other = add_tasks_and_agents(project, 2, task_budget=1, daily_budget=1)

    async def race():
        async with replica.claiming(one) as first, replica.service.database.connection() as db:
            second = asyncio.create_task(replica.claim(other))
            while not (second.done() or await db.fetch("SELECT FROM pg_locks WHERE NOT granted")):
                await asyncio.sleep(0.01)
        return first + await second

    assert [started.reservation.whole.micros for started in stack.wait_on(race())] == [1_000_000]
    assert project.statuses() == {"t0": "in_progress", "t1": "todo"}


@pytest.mark.parametrize(
    "real_verdict", [verdicts.Passed(), verdicts.Rejected("No.")], ids=["passed", "rejected"]
)
def test_only_three_gate_faults_in_a_row_pause_the_project(stack, project, replica, real_verdict):
    rounds = stack.wait_on(replica.claim(*add_tasks_and_agents(project, 6)))
    assert not any(stack.wait_on(replica.submit(rounds)))
    fault, paused = verdicts.GateFailed("The scanner crashed."), []
    for started, verdict in zip(
        rounds, [fault, fault, real_verdict, fault, fault, fault], strict=True
    ):
        stack.wait_on(replica.apply_verdict(started.task, verdict))
        paused.append(bool(project.events("project.paused")))
    assert paused == [False] * 5 + [True]
