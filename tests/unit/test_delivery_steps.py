"""The pure decisions of delivery: the next step, backoff, and what news from the forge means."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

import msgspec
import pytest
from msgspec.structs import replace

from wakeful.domain import delivery
from wakeful.domain.delivery import PendingWork
from wakeful.domain.model import POLL_AT_ONCE, ForgePolling, Project, Snapshot
from wakeful.domain.pulls import BranchPush, Revision, StartPoint, StoredPull
from wakeful.domain.target import PendingPush
from wakeful.domain.transitions import projects, verdicts
from wakeful.forges import CiResult, PullRequest
from wakeful.settings import Layers
from wakeful_gates.delivery.pull_requests.feedback import CI_TIMEOUT, find_own_failures
from wakeful_gates.delivery.pull_requests.lifecycle import classify_ending

NOW = datetime(2030, 1, 1, tzinfo=UTC)
INTERVAL = timedelta(seconds=30)
LOCAL = Project(id=UUID(int=1), name="shop", remote="/shop", layers=Layers())
HOSTED = replace(
    LOCAL,
    remote="https://git.test/owner/shop",
    layers=Layers().patch({"deliver": "pr"}),
    polling=ForgePolling(NOW + INTERVAL),
)
DUE = replace(HOSTED, polling=ForgePolling(NOW))
BACKING_OFF = replace(HOSTED, polling=ForgePolling(NOW + INTERVAL, unavailable_since=NOW))


def pending(kinds):
    return PendingWork(**dict.fromkeys(kinds.split(), True))


@pytest.mark.parametrize(
    ("project", "work", "step"),
    [
        (DUE, "target_push request queued_task", "complete_push"),
        (DUE, "request queued_task", "answer_request"),
        (DUE, "queued_task", "poll_forge"),
        (HOSTED, "queued_task forge_update", "poll_forge"),
        (HOSTED, "queued_task", "deliver_task"),
        (HOSTED, "review pull_request", "finished"),
        (LOCAL, "forge_update", "finished"),
        (replace(HOSTED, landing_waits="Refused."), "forge_update", "finished"),
        (BACKING_OFF, "target_push queued_task forge_update", "wait"),
        (BACKING_OFF, "request queued_task", "answer_request"),
    ],
)
def test_steps_come_in_order_and_only_a_request_interrupts_a_backoff(project, work, step):
    assert delivery.next_step(project, pending(work), NOW, only_requests=False) == step


def test_a_replica_for_requests_only_neither_polls_nor_delivers():
    state = (DUE, pending("queued_task"), NOW)
    assert delivery.next_step(*state, only_requests=True) == "wait"
    assert not delivery.should_start(*state, only_requests=True)
    assert delivery.should_start(DUE, pending("request"), NOW, only_requests=True)


def test_a_failed_landing_is_retried_by_the_timer_and_holds_up_no_run():
    stuck, work = projects.delivery_failed(LOCAL, "Refused.").project, pending("queued_task")
    assert not delivery.should_start(stuck, work, NOW, only_requests=False)
    assert delivery.should_retry(stuck, work, NOW)
    assert not delivery.keeps_run_going(stuck, work)
    assert delivery.keeps_run_going(projects.delivery_resumed(stuck).project, work)
    assert projects.delivery_failed(stuck, "Refused.").events == ()


def test_a_run_waits_for_a_poll_that_was_asked_for_and_not_for_a_routine_one():
    assert not delivery.keeps_run_going(DUE, PendingWork())
    activated = projects.activate(HOSTED).project
    assert activated.polling.next_poll == POLL_AT_ONCE
    assert delivery.keeps_run_going(activated, PendingWork())


def test_an_outage_is_announced_once_with_growing_delays_and_pauses_after_six_hours():
    project, now, delays, events = HOSTED, NOW, [], []
    while project.paused is None:
        transition = projects.forge_unavailable(project, now, INTERVAL, "Down.", None)
        project, events = transition.project, [*events, *transition.events]
        delays.append((project.polling.next_poll - now).total_seconds())
        failed_at, now = now, project.polling.next_poll
    assert (delays[0], delays[-1], delays) == (5, 600, sorted(delays))
    assert timedelta(hours=6) <= failed_at - NOW < timedelta(hours=6, minutes=10)
    assert [event.type for event in events] == ["forge.waiting", "project.paused"]

    back = projects.forge_polled(project, now, INTERVAL)
    assert [event.type for event in back.events] == ["forge.back"]
    assert (back.project.landing_waits, back.project.paused) == (None, project.paused)


@pytest.mark.parametrize(("asked", "waited"), [(900, 900), (1e30, 6 * 3600)])
def test_a_forge_that_names_a_delay_is_obeyed_for_up_to_six_hours(asked, waited):
    project = projects.forge_unavailable(HOSTED, NOW, INTERVAL, "Slow down.", asked).project
    assert project.polling.next_poll == NOW + timedelta(seconds=waited)


def test_a_refused_token_pauses_the_project_at_once():
    project = projects.token_refused(HOSTED, NOW, INTERVAL, "Expired.").project
    assert (project.paused, project.landing_waits) == ("Expired.", "Expired.")
    assert project.polling.next_poll == NOW + 10 * INTERVAL


def test_only_gate_faults_in_a_row_pause_the_project():
    def after(*given):
        project = LOCAL
        for verdict in given:
            project = projects.count_gate_faults(project, verdict).project or project
        return project.paused

    fault = verdicts.GateFailed("No disk.")
    assert after(fault, fault, verdicts.Rejected("Red."), fault, fault) is None
    assert "No disk." in after(fault, fault, verdicts.Requeued("Later."), fault)


def test_a_target_that_is_behind_is_polled_without_keeping_the_run_going():
    behind = projects.rebase_failed(LOCAL, "Conflict.").project
    assert behind.paused is None
    assert projects.rebase_failed(behind, "Conflict.").events == ()
    poll, rebuild = PendingWork(base_poll=True), PendingWork(rebuild=True, base_poll=True)
    assert delivery.should_retry(behind, poll, NOW)
    assert not delivery.should_retry(replace(behind, paused="By hand."), poll, NOW)
    assert (delivery.keeps_run_going(behind, poll), delivery.keeps_run_going(behind, rebuild)) == (
        False,
        True,
    )


def test_a_project_is_polled_exactly_while_it_has_a_forge():
    assert delivery.with_polling(replace(HOSTED, polling=None), NOW) == DUE
    assert delivery.with_polling(replace(BACKING_OFF, layers=Layers()), NOW).polling is None


@pytest.mark.parametrize(
    ("state", "base", "ending"),
    [
        ("merged", "main", "merged"),
        ("merged", "wakeful/task/a", "merged_elsewhere"),
        ("closed", "wakeful/task/a", "closed"),
        ("closed", "wakeful/task/deleted", "base_deleted"),
    ],
)
def test_an_ended_pull_request_is_classified_by_the_branch_it_was_aimed_at(state, base, ending):
    ended = PullRequest(number=1, url="", state=state, title="", body="", base=base, head="")
    assert classify_ending(ended, ["main", "wakeful/task/a"], "main") == ending


@pytest.mark.parametrize(
    ("on_parent", "age", "blamed", "waits"),
    [
        ("success", timedelta(0), True, False),
        ("failure", timedelta(0), False, False),
        ("pending", timedelta(0), False, True),
        ("pending", CI_TIMEOUT, True, False),
    ],
)
def test_a_ci_job_counts_against_a_task_unless_it_fails_below_it(on_parent, age, blamed, waits):
    failed = [CiResult(name="tests (pull_request)", state="failure")]
    parent = [CiResult(name="tests (push)", state=on_parent)]
    assert find_own_failures(failed, parent, age) == (failed if blamed else [], waits)


def test_pushes_that_an_earlier_release_stored_are_read_whole():
    """These keys are in users' databases, whatever the fields are called."""
    revision = {"head": "h", "round": 1, "results": [], "by_hand": True, "empty": True}
    revision |= {"footing": {"commit": "c", "parent": 2, "holds": {"2": "p"}}}
    revision |= {"had": {"base": "b", "commit": "w"}}
    stored = msgspec.json.encode({"revision": revision, "expected": None})
    assert msgspec.json.decode(stored, type=BranchPush).revision == Revision(
        head="h",
        start_point=StartPoint("c", 2, {2: "p"}),
        round=1,
        results=[],
        empty=True,
        last_change=Snapshot("b", "w"),
        has_human_commits=True,
    )
    landing = {"target": "t", "expected": None, "commit": "c", "built_on": "b", "task": 2}
    push = msgspec.convert(landing | {"beneath": [[1, "a"]]}, PendingPush)
    assert push.tasks == [(1, "a"), (2, "c")]
    columns = "task branch state marker number url also_after revision pushing inside merged_head"
    columns += " pushed_at fits_base shown heard must_change unsettled problem"
    assert set(columns.split()) <= set(StoredPull.__struct_encode_fields__)
