"""The diagrams in architecture.md have the transitions that the machine makes, and no others.

Every transition of a task or an agent is called, with every kind of argument, in every state that
can be reached from a new agent and a new task.
"""

import importlib
import inspect
import itertools
import pkgutil
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import get_args
from uuid import UUID

import pytest
from msgspec.structs import replace

from tests.release import manual
from tests.support.source import source_modules
from wakeful.domain import round_results, transitions
from wakeful.domain.doubts import Doubts
from wakeful.domain.gate_results import Finding
from wakeful.domain.model import (
    Agent,
    AgentState,
    CoderReport,
    Concerns,
    Limits,
    Rework,
    Snapshot,
    Status,
    Submission,
    Task,
)
from wakeful.domain.pulls import StoredPull
from wakeful.domain.transitions import verdicts
from wakeful.foundation.errors import ConflictError
from wakeful.settings import Settings

NOW = datetime(2030, 1, 1, tzinfo=UTC)
WORK, LIMITS = Snapshot("0" * 40, "1" * 40), Limits(1, 1, None)
INNER = {"finish_task", "send_back_or_block"}
"""Only other transitions call these, after they have checked the state."""

ENDINGS = [
    round_results.Finished(),
    round_results.SentBack("Half done."),
    round_results.GaveUp("code", "No."),
    round_results.Asked("Which?"),
    round_results.Outage("Down."),
    round_results.ForgeDown("Down."),
    round_results.Unavailable("Missing."),
    round_results.Crashed("A bug."),
    round_results.Stopped("Ctrl-C."),
    round_results.Interrupted("Here.", retry=True),
    round_results.Interrupted("Here.", retry=False),
    round_results.SmokeTested(),
]
SEND_BACK = [verdicts.Rejected("Red."), verdicts.Conflicted(["a.py"])]
VERDICTS = [
    *SEND_BACK,
    verdicts.Passed(),
    verdicts.Passed(Doubts(holds=(Finding("A test is lost."),))),
    verdicts.GateFailed("A crash."),
    verdicts.OutOfReviewBudget("No money."),
    verdicts.Requeued("Outdated."),
    verdicts.Amended(),
    verdicts.Yielded(2, "b", ["a.py"]),
    verdicts.ReviewerDown(round_results.Outage("Down."), NOW),
    verdicts.ReviewerDown(round_results.Outage("Down for days.", 10**6), NOW),
    verdicts.PushRefused("Too big.", WORK.base),
    verdicts.Undeliverable("Too big."),
    verdicts.PushStored(),
    verdicts.PushAbandoned(),
    verdicts.Landed(WORK.commit),
    verdicts.Reworked(),
    verdicts.BranchPushed(),
]
BY_TYPE = {bool: [False, True], verdicts.Verdict: VERDICTS, verdicts.SendBackVerdict: SEND_BACK}
BY_NAME = {
    "ending": ENDINGS,
    "settings": [
        Settings(),
        Settings(autonomy="manual", max_gate_corrections=0),
        Settings(max_gate_corrections=0, escalate="claude"),
    ],
    "until": [None, NOW],
    "now": [NOW, NOW + timedelta(days=1)],
    "held_back": [None, "budget"],
    "attempt": [UUID(int=1)],
    "limits": [LIMITS],
    "work": [WORK],
    "commit": [WORK.commit],
    "onto": [WORK.base],
    "round": [1],
    "report": [None],
    "pull": [StoredPull(task=1, branch="wakeful/task/a")],
    "budget_micros": [None],
    "allow": [()],
    **{name: ["Words."] for name in ("note", "message", "reason")},
}


def entry_points():
    for found in pkgutil.iter_modules(transitions.__path__):
        module = importlib.import_module(f"{transitions.__name__}.{found.name}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            own = function.__module__ == module.__name__ and found.name != "task_steps"
            parameters = inspect.signature(function).parameters
            is_entry = own and not name.startswith("_") and name not in INNER
            if is_entry and parameters.keys() & {"task", "agent"}:
                yield function, parameters


def changes(functions, agent, task, outcome):
    state = {"agent": [agent], "task": [task], "outcome": [outcome]}
    state["submission"] = [Submission.of(task)] if task.stage else []
    pools = BY_NAME | state
    for function, parameters in functions:
        values = [BY_TYPE.get(p.annotation) or pools[name] for name, p in parameters.items()]
        for chosen in itertools.product(*values):
            with suppress(ConflictError):
                yield function(**dict(zip(parameters, chosen, strict=True)))


def without_history(agent, task, outcome):
    """Drop counters and reasons, so that there are few states."""
    state = agent.state
    if name_of(agent) == "paused":
        state = replace(state, until=NOW + timedelta(hours=1))
    elif name_of(agent) == "idle_tripped":
        state = replace(state, reason="")
    fresh = Task(id=1, key="a", module="main", rounds=1, work=WORK)
    kept = {name: getattr(task, name) for name in ("status", "claim", "stage")}
    kept["rework"] = task.rework and Rework(WORK.base, True, WORK, CoderReport(), Concerns())
    return (
        Agent(id=1, name=agent.name, module="main", limits=LIMITS, state=state),
        replace(fresh, **kept, block=task.block and replace(task.block, reason="")),
        replace(outcome, reason="") if outcome and hasattr(state, "attempt") else None,
    )


def name_of(agent):
    return agent.state.__struct_config__.tag


@pytest.fixture(scope="module")
def made():
    """The transitions of agents, and those of tasks."""
    agent = Agent(id=1, name="dev-main", module="main", limits=LIMITS)
    task = Task(id=1, key="a", module="main")
    of_agents, of_tasks = {("[*]", name_of(agent))}, {("[*]", task.status)}
    functions, seen, unseen = list(entry_points()), set(), {without_history(agent, task, None)}
    while unseen:
        seen.add(world := unseen.pop())
        agent, task, outcome = world
        for change in changes(functions, *world):
            next_agent, next_task = change.agent or agent, change.task or task
            of_agents.add((name_of(agent), name_of(next_agent)))
            of_tasks.add((task.status, next_task.status))
            ended = change.ended[1] if change.ended else outcome
            unseen |= {without_history(next_agent, next_task, ended)} - seen
    return [{(a, b) for a, b in edges if a != b} for edges in (of_agents, of_tasks)]


def drawn(diagram):
    """An arrow from a box stands for one from each state in it."""
    boxes = re.findall(r"state (\w+) \{(.*?)\}", diagram, re.DOTALL)
    inside = {box: set(re.findall(r"\w+", re.sub(":.*", "", body))) for box, body in boxes}
    arrows = re.findall(r"(\S+) --> (\w+)", diagram)
    return {(start, end) for source, end in arrows for start in inside.get(source, [source])}


def test_the_diagrams_are_the_machines_transitions(made):
    of_agents, of_tasks = map(drawn, manual.blocks(manual.page("architecture"), "mermaid"))
    assert of_agents == made[0]
    assert of_tasks == made[1]


def test_every_state_is_reached_and_every_ending_and_verdict_is_tried(made):
    tags = {state.__struct_config__.tag for state in get_args(AgentState)}
    assert [{end for _, end in edges} for edges in made] == [tags, set(get_args(Status))]
    assert set(map(type, ENDINGS)) == set(get_args(round_results.RoundResult))
    stored = {
        ending.__struct_config__.tag for ending in ENDINGS if ending != round_results.SmokeTested()
    }
    assert stored == set(get_args(round_results.EndingName))
    assert set(map(type, VERDICTS)) == set(get_args(verdicts.Verdict))


def names_used_in(folder):
    inside = [nodes for path, nodes in source_modules().items() if path.is_relative_to(folder)]
    nodes = itertools.chain(*inside)
    return {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}


def test_only_other_transitions_call_an_inner_transition():
    # Without the first line, renaming one of them would turn this test off.
    assert names_used_in("shared/wakeful/domain/transitions") >= INNER
    assert names_used_in("services").isdisjoint(INNER)
