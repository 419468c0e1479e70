"""The transactions of the engine and the gates, one at a time, with only Postgres behind them."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from wakeful.db import tasks
from wakeful.db.leases import LeaseLostError
from wakeful.db.output_recorder import OutputRecorder
from wakeful.domain.round_results import Finished
from wakeful.domain.transitions import user_actions, verdicts
from wakeful.git.mirror import Bundle
from wakeful.runtime.service_context import ServiceContext
from wakeful.settings.environment import Environment
from wakeful_engine.rounds.round_store import FinishedRound, RoundCommitter, SavedWork
from wakeful_engine.scheduler.claims import ClaimTransaction
from wakeful_gates.review import submitted_task


class Replica:
    """Takes the steps that a test names, and renews no lease."""

    def __init__(self, project, worker):
        self.project, self.worker = project, worker

    @asynccontextmanager
    async def claiming(self, *agents):
        """The rounds that these agents begin, which are committed when the block ends."""
        look = ClaimTransaction(self.worker, set())
        async with self.worker.transaction(
            self.project.name, woken=agents, lock_project=False
        ) as tx:
            await look.advance(tx)
            yield look.begun

    async def claim(self, *agents):
        async with self.claiming(*agents) as begun:
            return begun

    async def submit(self, rounds):
        """End the rounds together. For each, None or what it raised."""
        ends = RoundCommitter(self.worker)

        def commit(begun):
            saved = SavedWork(Bundle(f"{begun.task.id:040x}", "0" * 40, b""), b"")
            return ends.commit(
                FinishedRound(begun.lease, begun.record, Finished(), saved), printed(begun)
            )

        return await asyncio.gather(*map(commit, rounds), return_exceptions=True)

    async def give(self, task, verdict):
        async with self.worker.transaction(self.project.id, lock_project=True) as tx:
            assert await submitted_task.apply_verdict(
                tx, await submitted_task.load_submitted(tx, task.id), verdict
            )


@pytest.fixture
def replica(stack, project, tmp_path):
    async def open():
        urls = {"database_url": stack.postgres.url, "nats_url": stack.nats.url}
        return ServiceContext(
            "test", Environment(**urls, workspace=tmp_path / "host", lease_seconds=600)
        )

    worker = stack.wait_on(open())
    yield Replica(project, worker)
    stack.wait_on(worker.close())
    # The services of a later test would take up what is left half done.
    stack.sql("DELETE FROM projects WHERE id = $1", project.id)


def staff(project, count, **settings):
    """Add that many tasks, and as many agents, whose names are returned."""
    project.add_many(count)
    project.activate(agents=count, **settings)
    return [agent["name"] for agent in project.get("agents")]


def printed(begun):
    recorder = OutputRecorder(
        begun.record.id, begun.task.id, begun.record.number, begun.record.attempt
    )
    recorder.write("Said.\n")
    recorder.spent(1000)
    return recorder


def take_over(stack, lease):
    stack.sql("UPDATE leases SET token = gen_random_uuid() WHERE token = $1", lease.token)


def written(project, key):
    events = [event for event in project.events() if event["task"] == key]
    return project.task(key), project.get(f"tasks/{key}/logs"), events


async def cancel(tx):
    await tx.apply(user_actions.cancel(await tasks.lock(tx.db, tx.project.id, "t0")))


class Outage:
    """Postgres drops the first connections that it is shown."""

    def __init__(self, connections):
        self.left = connections

    async def meet(self, db):
        if self.left:
            self.left -= 1
            await db.execute("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)")


def test_a_job_that_lost_its_lease_writes_nothing_not_even_its_output(stack, project, replica):
    (begun,) = stack.wait_on(replica.claim(*staff(project, 1)))
    database, recorder = replica.worker.under_lease(begun.lease), printed(begun)
    take_over(stack, begun.lease)
    before = written(project, "t0")
    with pytest.raises(LeaseLostError):
        stack.wait_on(database.write(cancel, lock_project=True, recorders=[recorder]))
    with pytest.raises(LeaseLostError):
        stack.wait_on(database.flush_and_read(recorder, lambda tx: tx.db.execute("SELECT")))
    assert written(project, "t0") == before


def test_a_round_that_lost_its_lease_submits_nothing_and_one_that_ends_with_it_does(
    stack, project, replica
):
    lost, held = stack.wait_on(replica.claim(*staff(project, 2)))
    take_over(stack, lost.lease)
    before = written(project, lost.task.key)
    refusal, answer = stack.wait_on(replica.submit([lost, held]))
    assert written(project, lost.task.key) == before
    assert isinstance(refusal, LeaseLostError)
    assert (answer, project.task(held.task.key)["status"]) == (None, "in_review")


def test_a_jobs_read_outlasts_an_outage_of_postgres(stack, replica):
    outage = Outage(2)

    async def query(db):
        await outage.meet(db)
        return await db.fetchval("SELECT 'answered'")

    assert stack.wait_on(replica.worker.database.read(query)) == "answered"


def test_a_jobs_write_outlasts_an_outage_of_postgres_and_is_stored_once(stack, project, replica):
    (begun,) = stack.wait_on(replica.claim(*staff(project, 1)))
    outage = Outage(2)

    async def action(tx):
        await cancel(tx)
        await outage.meet(tx.db)

    stack.wait_on(
        replica.worker.under_lease(begun.lease).write(
            action, lock_project=True, recorders=[printed(begun)]
        )
    )
    task, logs, _ = written(project, "t0")
    assert (task["status"], task["cost_micros"]) == ("cancelled", 1000)
    assert str(logs).count("Said.") == len(project.events("task.cancelled")) == 1


def test_claims_in_two_transactions_at_once_do_not_pass_the_daily_budget(stack, project, replica):
    one, other = staff(project, 2, task_budget=1, daily_budget=1)

    async def race():
        async with replica.claiming(one) as first, replica.worker.database.connection() as db:
            second = asyncio.create_task(replica.claim(other))
            while not (second.done() or await db.fetch("SELECT FROM pg_locks WHERE NOT granted")):
                await asyncio.sleep(0.01)
        return first + await second

    assert [begun.reservation.whole.micros for begun in stack.wait_on(race())] == [1_000_000]
    assert project.statuses() == {"t0": "in_progress", "t1": "todo"}


@pytest.mark.parametrize(
    "judged", [verdicts.Passed(), verdicts.Rejected("No.")], ids=["passed", "rejected"]
)
def test_only_three_gate_faults_in_a_row_pause_the_project(stack, project, replica, judged):
    rounds = stack.wait_on(replica.claim(*staff(project, 6)))
    assert not any(stack.wait_on(replica.submit(rounds)))
    fault, paused = verdicts.GateFailed("The scanner crashed."), []
    for begun, verdict in zip(rounds, [fault, fault, judged, fault, fault, fault], strict=True):
        stack.wait_on(replica.give(begun.task, verdict))
        paused.append(bool(project.events("project.paused")))
    assert paused == [False] * 5 + [True]
