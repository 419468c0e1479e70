"""Services and servers die, freeze and come back."""

import shutil
import signal

import nats
import pytest

from tests.support.audit import audit, worktree_processes

SLOW = '[ "$R" != 1 ] || { work; setsid sleep 600 & pass coder; }'

pytestmark = pytest.mark.crash


@pytest.fixture
def working(project):
    """A project in which `slow` is mid-round with a file written, and `next` is waiting."""
    project.scripts.hold("coder")
    project.add("slow", SLOW)
    project.add("next")
    project.activate(max_consecutive_blocked=1)
    project.until_reached("coder")
    return project


@pytest.fixture
def in_review(project):
    project.scripts.hold("tests")
    project.add_many(2)
    project.activate()
    project.until_reached("tests")
    return project


def test_a_wake_published_while_no_engine_runs_is_handled_with_the_sweep_off(stack, project):
    project.run()
    project.until_wakes_are_handled()
    stack.engine.kill()
    project.add("waiting")
    project.wait(lambda: not stack.sql("SELECT FROM outbox"))
    stack.drain.kill()
    stack.engine.start(WAKEFUL_SWEEP_SECONDS="off")
    project.until("waiting", "in_review")


def test_a_verdict_given_while_no_engine_runs_frees_the_agent(stack, in_review):
    stack.engine.kill()
    in_review.scripts.release()
    in_review.until("t0", "done")
    assert in_review.agent()["state"] == "awaiting_gate"
    stack.engine.start()
    assert in_review.settle() == {"t0": "done", "t1": "done"}
    audit(in_review)


@pytest.mark.extended
def test_an_interrupted_review_runs_again_and_its_tests_die_with_the_gates(stack, in_review):
    stack.gates.kill()
    in_review.wait(lambda: not worktree_processes(in_review))
    stack.engine.restart()
    assert in_review.agent()["state"] == "awaiting_gate"
    in_review.scripts.release()
    stack.gates.start()
    assert in_review.settle() == {"t0": "done", "t1": "done"}
    assert len(in_review.scripts.rounds()) == 2
    audit(in_review)


def test_an_interrupted_round_blocks_its_task_with_its_work_saved(stack, working):
    stack.engine.kill()
    working.wait(lambda: not worktree_processes(working))
    stack.engine.start()
    assert working.settle() == {"slow": "blocked", "next": "done"}
    task = working.task("slow")
    assert task["blocked"]["origin"] == "infra"
    assert "interrupted" in task["blocked"]["reason"]
    assert task["saved_commit"][:10] in task["blocked"]["reason"]
    assert "+slow" in working.diff("slow")
    audit(working)


@pytest.mark.extended
def test_on_interrupt_retry_goes_on_from_the_saved_work_once(stack, working):
    working.set(on_interrupt="retry")
    working.scripts.write("slow", "test -e slow.txt && pass again")
    working.scripts.hold("again")
    stack.engine.kill()
    stack.engine.start()
    working.until_reached("again")
    assert "retried once" in working.events("task.requeued")[0]["data"]["message"]
    stack.engine.kill()
    stack.engine.start()
    assert working.settle() == {"slow": "blocked", "next": "done"}


@pytest.mark.extended
def test_another_host_rescues_the_round_and_its_own_host_saves_the_files_later(stack, working):
    stack.replica("engine").start()
    stack.engine.kill()
    assert working.settle() == {"slow": "blocked", "next": "done"}
    assert str(stack.engine.workspace) in working.task("slow")["blocked"]["reason"]
    assert working.diff("slow") == ""
    stack.engine.start()
    working.wait(lambda: "+slow" in working.diff("slow"))
    working.post("tasks/slow/unblock")
    working.settle()
    assert working.repository.files() == {"slow.txt", "next.txt"}


def test_a_requested_stop_saves_the_work_and_returns_the_task_to_todo(stack, working):
    assert stack.engine.stop() == 0
    assert working.statuses() == {"slow": "todo", "next": "todo"}
    assert "+slow" in working.diff("slow")
    assert (working.agent()["state"], len(working.events("task.requeued"))) == ("idle", 1)
    assert not worktree_processes(working)
    stack.engine.start()
    assert working.settle() == {"slow": "done", "next": "done"}
    audit(working)


def test_a_frozen_engine_that_lost_its_lease_submits_nothing(stack, working):
    stack.replica("engine").start()
    working.scripts.write("slow", "echo second > second.txt; pass second")
    working.scripts.hold("second")
    stack.engine.signal(signal.SIGSTOP)
    working.until("slow", "blocked")
    working.post("tasks/slow/unblock", fresh=True)
    working.until_reached("second")

    working.scripts.release("coder")
    stack.engine.signal(signal.SIGCONT)
    working.wait(lambda: working.task("slow")["history"][0]["commit"])
    assert working.task("slow")["status"] == "in_progress"
    working.scripts.release()
    working.settle()
    assert working.repository.files() == {"second.txt", "next.txt"}
    audit(working)


@pytest.mark.extended
def test_frozen_gates_that_lost_their_lease_give_no_verdict(stack, in_review):
    stack.gates.signal(signal.SIGSTOP)
    in_review.scripts.release()
    stack.replica("gates").start()
    assert in_review.settle() == {"t0": "done", "t1": "done"}
    before = in_review.events()
    stack.gates.signal(signal.SIGCONT)
    assert stack.gates.stop() == 0
    assert in_review.events() == before
    audit(in_review)


def test_an_outage_of_postgres_does_not_cost_a_healthy_round(stack, working):
    stack.replica("engine").start()
    # The owner comes back last, long after its lease has run out.
    stack.engine.signal(signal.SIGSTOP)
    stack.sql("UPDATE leases SET expires_at = now() + interval '1 hour'")
    stack.postgres.kill()
    stack.postgres.start()
    stack.sql("UPDATE leases SET expires_at = now() - interval '1 hour'")
    stack.engine.signal(signal.SIGCONT)
    working.wait(lambda: stack.sql("SELECT FROM leases WHERE expires_at > now()"))
    working.scripts.release()
    working.wait(stack.api.is_ready)
    assert working.settle() == {"slow": "done", "next": "done"}
    assert len(working.scripts.rounds()) == 2
    audit(working)


def test_a_round_that_ends_while_postgres_is_down_is_submitted_on_its_return(stack, working):
    stack.postgres.stop()
    working.scripts.release()
    working.wait(lambda: not worktree_processes(working))
    assert not stack.engine.is_ready()
    assert working.request("GET").status_code == 503
    stack.postgres.start()
    working.wait(stack.api.is_ready)
    assert working.settle() == {"slow": "done", "next": "done"}
    assert all(service.running for service in stack.services)


def test_nothing_is_lost_while_nats_is_down(stack, project):
    project.run()
    stack.nats.kill()
    project.add("one")
    assert stack.sql("SELECT FROM outbox")
    stack.nats.start()
    assert project.settle() == {"one": "done"}


def test_wiping_jetstream_loses_nothing(stack, in_review):
    stack.engine.stop()
    in_review.scripts.release()
    in_review.until("t0", "done")
    in_review.wait(lambda: not stack.sql("SELECT FROM outbox"))
    stack.nats.kill()
    shutil.rmtree(stack.nats.store)
    stack.nats.start()
    stack.engine.start(WAKEFUL_SWEEP_SECONDS="3600")
    assert in_review.settle() == {"t0": "done", "t1": "done"}


def test_a_deleted_consumer_is_made_again(stack, project):
    async def delete():
        async with await nats.connect(stack.nats.url) as client:
            await client.jetstream().delete_consumer("wakeful-agents", "engine")

    stack.wait_on(delete())
    project.add("one")
    assert project.run() == {"one": "done"}
