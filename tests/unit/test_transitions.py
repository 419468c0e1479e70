"""The pure state machine, under repeated, late and reordered messages."""

from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import UUID

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from msgspec.structs import replace

from wakeful.domain import round_results
from wakeful.domain.model import (
    Agent,
    AwaitingGate,
    Idle,
    IdleTripped,
    Limits,
    Paused,
    Snapshot,
    Submission,
    Task,
    Working,
)
from wakeful.domain.transitions import agents, user_actions, verdicts
from wakeful.domain.transitions.transition import NO_CHANGE
from wakeful.foundation.errors import ConflictError
from wakeful.settings import Settings

LIMIT = 2
NOW = datetime(2030, 1, 1, tzinfo=UTC)
NAMES = st.sampled_from(["dev-main", "dev-main-2"])
KEYS = st.sampled_from(["a", "b", "c"])
ANY = st.integers(0, 1000)
ENDINGS = [
    *[round_results.Finished()] * 6,
    round_results.GaveUp("code", "no"),
    round_results.Asked("which?"),
    round_results.Outage("quota"),
    round_results.Unavailable("missing"),
    round_results.Crashed("bug"),
    round_results.Stopped("stop"),
    round_results.Interrupted("here", retry=True),
]
VERDICTS = {
    "review": [verdicts.Passed(), verdicts.Rejected("red"), verdicts.GateFailed("crash")],
    "queued": [
        verdicts.PushStored(),
        verdicts.Conflicted(["f"]),
        verdicts.Requeued("Outdated."),
        verdicts.Amended(),
    ],
    "landing": [verdicts.Landed("f" * 40), verdicts.PushAbandoned()],
}


def new_agent(name="dev-main"):
    return Agent(id=len(name), name=name, module="main", limits=Limits(LIMIT, 1, None))


class World(RuleBasedStateMachine):
    """What the funnel would store. Wakes and verdicts wait in pools, and come in any order."""

    def __init__(self):
        super().__init__()
        self.agents = {name: new_agent(name) for name in ("dev-main", "dev-main-2")}
        self.tasks = {id: Task(id=id, key=key, module="main") for id, key in enumerate("abc")}
        self.outcomes, self.events = {}, []
        self.undelivered = set(self.agents)
        self.verdicts, self.given = [], set()
        self.numbers, self.now = count(1), NOW

    def apply(self, change, by_rearm=False):
        if agent := change.agent:
            if isinstance(self.agents[agent.name].state, IdleTripped) and not by_rearm:
                assert agent.state == self.agents[agent.name].state
            self.agents[agent.name] = agent
        if task := change.task:
            assert self.tasks[task.id].status != "done"
            self.tasks[task.id] = task
        if change.ended:
            assert change.ended[0] not in self.outcomes
            self.outcomes[change.ended[0]] = change.ended[1]
        self.events += change.events
        for wake in change.wakes:
            self.undelivered |= set(self.agents) if wake.module else {wake.agent} - {None}

    def look(self, name):
        self.undelivered.discard(name)
        state = self.agents[name].state
        if isinstance(state, AwaitingGate):
            outcome = self.outcomes.get(state.attempt)
            self.apply(
                agents.resume_after_gates(self.agents[name], self.tasks[state.task], outcome)
            )
        self.apply(agents.resume(self.agents[name], self.now))
        todo = next((task for task in self.tasks.values() if task.status == "todo"), None)
        agent, attempt = self.agents[name], UUID(int=next(self.numbers))
        self.apply(agents.claim(agent, todo, attempt) if todo else agents.go_to_sleep(agent))

    @rule(name=NAMES)
    def a_wake_arrives_due_or_not(self, name):
        self.look(name)

    @rule(name=NAMES, ending=st.sampled_from(ENDINGS))
    def a_round_ends(self, name, ending):
        if isinstance(self.agents[name].state, Idle):
            self.look(name)
        agent = self.agents[name]
        if isinstance(agent.state, Working):
            task, work = (
                self.tasks[agent.state.task],
                Snapshot("0" * 40, f"{next(self.numbers):040}"),
            )
            outcome = self.outcomes.get(agent.state.attempt)
            self.apply(
                agents.end_round(
                    agent, task, ending, round=task.rounds, work=work, outcome=outcome, now=self.now
                )
            )

    @precondition(lambda self: any(task.stage for task in self.tasks.values()))
    @rule(which=ANY, choice=ANY, manual=st.booleans(), at_once=st.booleans())
    def a_gate_decides(self, which, choice, manual, at_once):
        submitted = [task for task in self.tasks.values() if task.stage]
        task = submitted[which % len(submitted)]
        options = VERDICTS[task.stage]
        rules = Settings(max_gate_corrections=1, autonomy="manual" if manual else "auto")
        self.verdicts.append((task.id, Submission.of(task), options[choice % len(options)], rules))
        if at_once:
            self.a_verdict_arrives_late_or_again(len(self.verdicts) - 1)

    @precondition(lambda self: self.verdicts)
    @rule(which=ANY)
    def a_verdict_arrives_late_or_again(self, which):
        id, submission, verdict, rules = self.verdicts[which % len(self.verdicts)]
        task = self.tasks[id]
        change = verdicts.judge(task, submission, verdict, rules)
        if task.work is None or task.work.commit != submission.commit:
            assert change == NO_CHANGE
        self.apply(change)
        assert verdicts.judge(self.tasks[id], submission, verdict, rules) == NO_CHANGE
        if isinstance(verdict, verdicts.Passed) and change != NO_CHANGE:
            self.given.add(submission.commit)

    @rule(
        key=KEYS,
        action=st.sampled_from(["unblock", "fresh", "cancel", "reopen", "approve", "deny"]),
    )
    def a_person_acts_on_a_task(self, key, action):
        task = self.tasks["abc".index(key)]
        try:
            if action in ("unblock", "fresh"):
                change = user_actions.unblock(
                    task, note=None, fresh=action == "fresh", budget_micros=None
                )
            else:
                change = (
                    user_actions.deny(task, None)
                    if action == "deny"
                    else getattr(user_actions, action)(task)
                )
        except ConflictError:
            return
        self.apply(change)

    @rule(name=NAMES, rearm=st.booleans())
    def a_person_acts_on_an_agent(self, name, rearm):
        agent = self.agents[name]
        if rearm and isinstance(agent.state, IdleTripped):
            self.apply(user_actions.rearm(agent), by_rearm=True)
        else:
            self.apply(user_actions.activate(agent, agent.limits, surplus=False))

    @precondition(lambda self: any(isinstance(a.state, Paused) for a in self.agents.values()))
    @rule()
    def time_passes(self):
        self.now += timedelta(hours=4)

    @invariant()
    def a_held_task_and_its_holder_agree(self):
        for task in self.tasks.values():
            assert task.claim or task.status != "in_progress"
            assert (task.stage is not None) == (task.status == "in_review")
            assert (task.block is not None) == (task.status == "blocked")
            if task.claim:
                state = self.agents[task.claim.agent].state
                assert (state.task, state.attempt) == (task.id, task.claim.attempt)
                assert task.claim.attempt not in self.outcomes

    @invariant()
    def an_agent_with_something_to_do_has_a_wake_on_its_way(self):
        todo = any(task.status == "todo" for task in self.tasks.values())
        for name, agent in self.agents.items():
            state = agent.state
            if isinstance(state, AwaitingGate):
                sent_back = self.tasks[state.task].status == "in_progress"
                due = state.attempt in self.outcomes or sent_back
            else:
                due = isinstance(state, Idle) and todo
            assert name in self.undelivered or not due

    @invariant()
    def only_a_commit_that_passed_lands(self):
        for task in self.tasks.values():
            if task.status in ("done", "approved") or task.stage in ("queued", "landing"):
                assert task.work.commit in self.given

    @invariant()
    def the_breaker_trips_at_its_limit(self):
        for agent in self.agents.values():
            assert agent.consecutive_blocked < LIMIT or isinstance(agent.state, IdleTripped)
            assert all(task.corrections <= 1 for task in self.tasks.values())


TestWorld = World.TestCase
TestWorld.settings = settings(
    max_examples=150, stateful_step_count=80, derandomize=True, deadline=None, database=None
)


def working(agent=None, **fields):
    task = Task(id=1, key="a", module="main", **fields)
    change = agents.claim(agent or new_agent(), task, UUID(int=1))
    return change.agent, change.task


def end(agent, task, ending, now=NOW):
    work = Snapshot("0" * 40, "1" * 40)
    return agents.end_round(agent, task, ending, round=1, work=work, outcome=None, now=now)


def submitted(**fields):
    change = end(
        *working(replace(new_agent(), consecutive_blocked=1), **fields), round_results.Finished()
    )
    return change.agent, change.task


def judge(task, verdict):
    return verdicts.judge(task, Submission.of(task), verdict, Settings())


@pytest.mark.parametrize("ending", ENDINGS[6:], ids=lambda ending: type(ending).__name__)
def test_only_giving_up_and_crashing_count_toward_the_breaker(ending):
    change = end(*working(replace(new_agent(), consecutive_blocked=1)), ending)
    counts = isinstance(ending, round_results.GaveUp | round_results.Crashed)
    assert change.agent.consecutive_blocked == 1 + counts
    assert change.task.work is not None


def test_changes_requested_write_no_gate_resolved():
    _, task = submitted()
    wakes = judge(task, verdicts.Rejected("red")).wakes
    assert [(wake.kind, wake.agent) for wake in wakes] == [("task.changes_requested", "dev-main")]


@pytest.mark.parametrize(("before", "status"), [(4, "in_progress"), (5, "blocked")])
def test_a_conflict_blocks_after_five_and_never_counts(before, status):
    _, task = submitted(conflicts=before)
    change = judge(task, verdicts.Conflicted(["a.py"]))
    assert (change.task.status, change.task.corrections) == (status, 0)
    assert not (change.ended and change.ended[1].counts)


def test_a_cancel_leaves_the_count_as_it_was():
    agent, task = submitted()
    cancelled = user_actions.cancel(task)
    freed = agents.resume_after_gates(agent, cancelled.task, cancelled.ended[1]).agent
    assert (freed.state, freed.consecutive_blocked) == (Idle(), 1)


def test_noop_writes_no_wake():
    assert end(*working(), round_results.SmokeTested()).wakes == ()


def test_pauses_with_no_stated_reset_grow():
    agent, now, delays = new_agent(), NOW, []
    for _ in range(5):
        paused = end(*working(agent), round_results.Outage("down"), now).agent
        assert agents.resume(paused, paused.state.until - timedelta(seconds=1)) == NO_CHANGE
        delays.append((paused.state.until - now).total_seconds())
        now = paused.state.until
        agent = agents.resume(paused, now).agent
    assert delays == [30, 30, 60, 120, 240]


def test_late_files_are_not_adopted_by_a_task_that_went_on_without_them():
    agent, task = working()
    ending = round_results.Interrupted("elsewhere", retry=False)
    blocked = agents.end_round(agent, task, ending, round=1, work=None, outcome=None, now=NOW).task
    late = Snapshot("0" * 40, "2" * 40)
    assert agents.salvage(blocked, 1, late).task.work == late
    fresh = user_actions.unblock(blocked, note=None, fresh=True, budget_micros=None).task
    assert agents.salvage(fresh, 1, late) == NO_CHANGE
