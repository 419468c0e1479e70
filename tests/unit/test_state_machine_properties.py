"""The whole state machine, under repeated, late and reordered messages, and a failing forge."""

from datetime import timedelta
from itertools import count
from uuid import UUID

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from msgspec.structs import replace

from tests.unit.test_doubts import HELD, WARNED
from tests.unit.test_transitions import FAILURES, LIMIT, NOW, new_agent
from wakeful.domain import delivery, round_results
from wakeful.domain.delivery import PendingWork
from wakeful.domain.model import (
    POLL_AT_ONCE,
    AwaitingGate,
    Idle,
    IdleTripped,
    Project,
    Snapshot,
    Submission,
    Task,
    Working,
)
from wakeful.domain.pulls import Revision, StartPoint, StoredPull
from wakeful.domain.transitions import agents, projects, pull_requests, user_actions, verdicts
from wakeful.domain.transitions.transition import NO_CHANGE
from wakeful.foundation.errors import ConflictError
from wakeful.settings import Layers, Settings

NAMES = st.sampled_from(["dev-main", "dev-main-2"])
KEYS = st.sampled_from(["a", "b", "c"])
ANY = st.integers(0, 1000)
ENDINGS = [*[round_results.Finished()] * 12, round_results.SentBack("Half done."), *FAILURES]
VERDICTS = {
    "review": [
        verdicts.Passed(),
        verdicts.Rejected("red"),
        verdicts.GateFailed("crash"),
        verdicts.Passed(WARNED),
        verdicts.Passed(HELD),
        verdicts.Rejected("red", doubts=HELD),
    ],
    "queued": [
        verdicts.PushStored(),
        verdicts.Conflicted(["f"]),
        verdicts.Requeued("Outdated."),
        verdicts.Amended(),
    ],
    "landing": [verdicts.Landed("f" * 40), verdicts.PushAbandoned()],
}


POLL_INTERVAL = timedelta(seconds=30)
WORKING_STEPS = ("complete_push", "answer_request", "poll_forge", "deliver_task")


class World(RuleBasedStateMachine):
    """What Postgres would store. Wakes and verdicts wait in pools, and arrive in any order."""

    def __init__(self):
        super().__init__()
        self.agents = {name: new_agent(name) for name in ("dev-main", "dev-main-2")}
        self.tasks = {
            id: Task(id=id, key=key, module="main", from_issue=key == "a")
            for id, key in enumerate("abc")
        }
        self.outcomes, self.events = {}, []
        self.undelivered = set(self.agents)
        self.verdicts, self.given, self.held = [], set(), set()
        self.numbers, self.now = count(1), NOW
        self.pulls, self.request, self.forge_fault = {}, False, None

    @initialize(deliver=st.sampled_from(["pr", "branch"]), head_start=st.sampled_from([2, 0, 1]))
    def a_project_on_a_forge_is_registered(self, deliver, head_start):
        layers = Layers().patch({"deliver": deliver, "forge": "gitea"})
        project = Project(id=UUID(int=0), name="shop", remote="https://git.test/a/b", layers=layers)
        self.project, self.opens_pulls = delivery.with_polling(project, NOW), deliver == "pr"
        for _ in range(head_start):
            self.an_agents_task_passes("dev-main", delivered=True)

    def apply(self, transition, by_rearm=False, by_activation=False):
        if project := transition.project:
            assert project.paused or not self.project.paused or by_activation
            self.project = project
        if agent := transition.agent:
            if isinstance(self.agents[agent.name].state, IdleTripped) and not by_rearm:
                assert agent.state == self.agents[agent.name].state
            self.agents[agent.name] = agent
        if task := transition.task:
            before = self.tasks[task.id]
            if before.status == "done":
                flags = {"published": task.published, "needs_forge_update": task.needs_forge_update}
                assert task == replace(before, **flags)
            if task.status != before.status:
                is_news = task.status in ("blocked", "cancelled", "done")
                assert task.needs_forge_update == (before.published and is_news)
            self.tasks[task.id] = task
        if transition.ended:
            assert transition.ended[0] not in self.outcomes
            self.outcomes[transition.ended[0]] = transition.ended[1]
        self.events += transition.events
        for wake in transition.wakes:
            self.undelivered |= set(self.agents) if wake.module else {wake.agent} - {None}

    def wake(self, name):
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
        self.wake(name)

    @rule(name=NAMES, ending=st.sampled_from(ENDINGS))
    def a_round_ends(self, name, ending):
        if isinstance(self.agents[name].state, Idle):
            self.wake(name)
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

    def judgeable(self):
        """With pull requests, only the delivery worker takes a task past the review."""
        stages = ["review"] if self.opens_pulls else VERDICTS
        return [task for task in self.tasks.values() if task.stage in stages]

    @precondition(lambda self: self.judgeable())
    @rule(which=ANY, choice=ANY, manual=st.booleans(), at_once=st.booleans())
    def a_gate_decides(self, which, choice, manual, at_once):
        submitted = self.judgeable()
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
        transition = verdicts.apply(task, submission, verdict, rules)
        if task.work is None or task.work.commit != submission.commit:
            assert transition == NO_CHANGE
        self.apply(transition)
        if transition != NO_CHANGE:
            self.apply(projects.count_gate_faults(self.project, verdict))
        assert verdicts.apply(self.tasks[id], submission, verdict, rules) == NO_CHANGE
        if isinstance(verdict, verdicts.Passed) and transition != NO_CHANGE:
            self.given.add(submission.commit)
            if verdict.doubts.holds:
                self.held.add(submission.commit)

    @rule(
        key=KEYS,
        action=st.sampled_from(["unblock", "fresh", "cancel", "reopen", "approve", "deny"]),
    )
    def a_person_acts_on_a_task(self, key, action):
        task = self.tasks["abc".index(key)]
        try:
            if action in ("unblock", "fresh"):
                transition = user_actions.unblock(
                    task, note=None, fresh=action == "fresh", budget_micros=None
                )
            else:
                transition = (
                    user_actions.deny(task, None)
                    if action == "deny"
                    else getattr(user_actions, action)(task)
                )
        except ConflictError:
            return
        if action == "approve":
            self.held.discard(task.work.commit)
        self.apply(transition)

    @rule(name=NAMES, rearm=st.booleans())
    def a_person_acts_on_an_agent(self, name, rearm):
        agent = self.agents[name]
        if rearm and isinstance(agent.state, IdleTripped):
            self.apply(user_actions.rearm(agent), by_rearm=True)
        else:
            self.apply(user_actions.activate(agent, agent.limits, surplus=False))

    @rule(seconds=st.sampled_from([1, 60, 4 * 3600]))
    def time_passes(self, seconds):
        self.now += timedelta(seconds=seconds)

    @rule(name=NAMES, delivered=st.booleans())
    def an_agents_task_passes(self, name, delivered):
        """A short cut, without which few runs would get as far as a pull request."""
        self.wake(name)
        self.a_round_ends(name, round_results.Finished())
        task = self.tasks.get(getattr(self.agents[name].state, "task", None))
        if task and task.stage == "review":
            self.verdicts.append((task.id, Submission.of(task), verdicts.Passed(), Settings()))
            self.a_verdict_arrives_late_or_again(len(self.verdicts) - 1)
        if delivered:
            self.the_delivery_worker_runs(steps=4, git_fails=False)

    @rule(fault=st.sampled_from([None, None, None, None, "outage", "rate limit", "token"]))
    def the_forge_fails_or_recovers(self, fault):
        self.forge_fault = fault

    @rule(activates=st.booleans())
    def a_person_gives_a_command(self, activates):
        if activates:
            self.apply(projects.activate(self.project), by_activation=True)
        else:
            self.request = True

    def pending(self):
        stages = {task.stage for task in self.tasks.values()}
        return PendingWork(
            review="review" in stages,
            queued_task="queued" in stages,
            target_push="landing" in stages and not self.opens_pulls,
            pull_request="landing" in stages and self.opens_pulls,
            request=self.request,
            forge_update=any(task.needs_forge_update for task in self.tasks.values()),
        )

    def next_step(self, now=None):
        return delivery.next_step(
            self.project, self.pending(), now or self.now, only_requests=False
        )

    def worker_would_start(self, now):
        facts = (self.project, self.pending(), now)
        return delivery.should_start(*facts, only_requests=False) or delivery.should_retry(*facts)

    def judge_all(self, stage, verdict):
        for task in [task for task in self.tasks.values() if task.stage == stage]:
            self.apply(verdicts.apply(task, Submission.of(task), verdict, Settings()))

    def store_pull(self, pull):
        self.pulls[pull.task] = pull
        self.apply(pull_requests.track_pull(self.tasks[pull.task], pull))
        self.apply(projects.schedule_poll(self.project, POLL_AT_ONCE))

    @rule(steps=st.integers(1, 4), git_fails=st.sampled_from([False, False, False, True]))
    def the_delivery_worker_runs(self, steps, git_fails):
        """It may crash after any step. Each step succeeds, or records its failure."""
        for _ in range(steps):
            step, facts = self.next_step(), (self.project, self.now, POLL_INTERVAL)
            if step == "finished":
                self.apply(projects.delivery_resumed(self.project))
            if step not in WORKING_STEPS:
                return
            if step == "answer_request":
                self.request = False
            elif self.forge_fault and not self.request:
                asked = 1e9 if self.forge_fault == "rate limit" else None
                outage = projects.forge_unavailable(*facts, "Down.", asked)
                refusal = projects.token_refused(*facts, "No.")
                self.apply(refusal if self.forge_fault == "token" else outage)
                assert self.next_step() == "wait"
            elif git_fails and not self.request:
                self.apply(projects.forge_polled(*facts))
                self.apply(projects.delivery_failed(self.project, "Refused."))
                state = (self.project, self.pending(), self.now)
                assert not delivery.should_start(*state, only_requests=False)
            elif step == "complete_push":
                self.judge_all("landing", verdicts.Landed("f" * 40))
            elif step == "deliver_task":
                self.store_pushes()
            else:
                self.poll_forge()

    def store_pushes(self):
        for task in [task for task in self.tasks.values() if task.stage == "queued"]:
            if self.opens_pulls:
                pull = self.pulls.get(task.id, StoredPull(task=task.id, branch=task.key))
                self.store_pull(replace(pull, state="open"))
        self.judge_all("queued", verdicts.PushStored())

    def poll_forge(self):
        for pull in [pull for pull in self.pulls.values() if pull.state == "open"]:
            task = self.tasks[pull.task]
            if task.stage == "landing":
                start, head = StartPoint(task.work.base), task.work.commit
                revision = Revision(head=head, start_point=start, round=task.rounds, results=[])
                self.apply(verdicts.apply(task, Submission.of(task), verdicts.BranchPushed(), None))
                self.store_pull(replace(pull, revision=revision))
            elif task.status == "cancelled":
                self.store_pull(replace(pull, state="closed"))
        for task in [task for task in self.tasks.values() if task.needs_forge_update]:
            self.apply(pull_requests.forge_updated(task))
        self.apply(projects.forge_polled(self.project, self.now, POLL_INTERVAL))
        assert self.next_step() != "poll_forge"

    def pushed_pulls(self):
        return [p for p in self.pulls.values() if p.revision and p.state != "merged"]

    @precondition(lambda self: self.pushed_pulls())
    @rule(which=ANY, action=st.sampled_from(["merge", "close", "review"]))
    def a_person_acts_on_a_pull_request(self, which, action):
        """A closed one is reopened instead. Hearing the same news again changes nothing."""
        pull = self.pushed_pulls()[which % len(self.pushed_pulls())]
        round, work = pull.revision.round, pull.revision.start_to_head
        review, rules = verdicts.Rejected("Please change it."), Settings(max_gate_corrections=1)
        state, decide = {
            "merge": ("merged", lambda task: pull_requests.merged(task, "e" * 40, "Merged.")),
            "close": ("closed", lambda task: pull_requests.closed(task, "Closed.")),
            "reopen": ("open", lambda task: pull_requests.reopened(task, round, "Reopened.")),
            "review": ("open", lambda t: pull_requests.send_back(t, round, work, review, rules)),
        }["reopen" if pull.state == "closed" else action]
        self.apply(decide(self.tasks[pull.task]))
        self.store_pull(replace(pull, state=state))
        assert decide(self.tasks[pull.task]) == NO_CHANGE
        assert (self.tasks[pull.task].status == "done") == (state == "merged")

    @invariant()
    def a_worker_that_is_started_has_a_step_to_take(self):
        """It wakes the gates when it stops, so it would otherwise be started in a tight loop."""
        assert not self.worker_would_start(self.now) or self.next_step() in WORKING_STEPS

    @invariant()
    def a_step_that_is_due_starts_a_worker(self):
        assert self.worker_would_start(self.now) or self.next_step() not in WORKING_STEPS

    @invariant()
    def no_backoff_lasts_for_ever(self):
        assert self.next_step(self.now + projects.LONGEST_FORGE_OUTAGE) in WORKING_STEPS

    @invariant()
    def a_run_ends_with_undelivered_work_only_if_it_says_why(self):
        is_undelivered = any(t.stage or t.needs_forge_update for t in self.tasks.values())
        if is_undelivered and not delivery.keeps_run_going(self.project, self.pending()):
            assert self.project.landing_waits

    @invariant()
    def a_task_is_published_while_its_pushed_branch_is_open(self):
        pushed = {pull.task for pull in self.pushed_pulls() if pull.state == "open"}
        assert {task.id for task in self.tasks.values() if task.published} == pushed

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
            if task.id in self.pulls and self.pulls[task.id].state == "merged":
                assert self.pulls[task.id].revision.head in self.given
            elif task.status in ("done", "approved") or task.stage in ("queued", "landing"):
                assert task.work.commit in self.given

    @invariant()
    def only_a_person_releases_a_hold_and_only_for_that_commit(self):
        for task in self.tasks.values():
            if task.stage in ("queued", "landing"):
                assert task.work.commit not in self.held
            if task.status == "in_progress" or task.stage == "review":
                assert task.removal_allowed is None

    @invariant()
    def the_breaker_trips_at_its_limit(self):
        for agent in self.agents.values():
            assert agent.consecutive_blocked < LIMIT or isinstance(agent.state, IdleTripped)
            assert all(task.corrections <= 1 for task in self.tasks.values())


TestWorld = World.TestCase
TestWorld.settings = settings(
    max_examples=150, stateful_step_count=80, derandomize=True, deadline=None, database=None
)
