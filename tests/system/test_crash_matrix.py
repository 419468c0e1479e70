"""Nothing is lost when a service gets SIGKILL just before or just after a named step.

The steps are every commit, publish, acknowledgement and push.
"""

import signal
from typing import get_args

import httpx
import pytest

from tests.support.audit import audit
from tests.support.tiers import extended
from tests.system.test_planning import PLAN, start_planning, write_plan
from wakeful.foundation.failpoints import Failpoint

IN_THE_LOOP = [
    *(("drain", step) for step in ("publish", "drain")),
    *(("engine", step) for step in ("claim", "end_round", "next_round", "finish_task")),
    *(
        ("gates", step)
        for step in ("take_lease", "verdict", "store_landing", "push", "settle_landing")
    ),
    *((service, "acknowledge") for service in ("engine", "gates")),
]
IN_A_REBUILD = ["store_landing", "push", "settle_landing", "answer"]
both_sides = pytest.mark.parametrize("side", ["after", *extended("before")])

pytestmark = pytest.mark.crash


def restart_to_crash_at(service, step, side):
    service.stop()
    service.launch(WAKEFUL_CRASH_AT=f"{step}.{side}")


def restart_after_crash(project, service):
    """Wait for the service to kill itself at its failpoint, and start it again."""
    project.wait(lambda: not service.running)
    assert service.process.returncode == -signal.SIGKILL
    service.start()


def test_the_matrix_has_every_named_point():
    covered = {step for _, step in IN_THE_LOOP} | {*IN_A_REBUILD, "import", "rescue", "salvage"}
    covered |= {"planning_cost", "save_plan"}
    assert covered == set(get_args(Failpoint))


@both_sides
@pytest.mark.parametrize(("name", "step"), IN_THE_LOOP)
@pytest.mark.sampled
def test_a_crash_in_the_loop_loses_nothing(stack, project, name, step, side):
    service = getattr(stack, name)
    project.add("first", 'work; if [ "$R" = 1 ]; then touch a.bad; else rm -f a.bad; fi')
    project.add("second", after=["first"])
    project.until_wakes_are_handled()
    restart_to_crash_at(service, step, side)
    project.activate(on_interrupt="retry")
    restart_after_crash(project, service)
    assert project.settle() == {"first": "done", "second": "done"}
    assert project.repository.files() == {"first.txt", "second.txt"}
    assert len(project.events("task.done")) == 2
    audit(project)


@both_sides
@pytest.mark.parametrize("step", [*extended(*IN_A_REBUILD[:-1]), IN_A_REBUILD[-1]])
@pytest.mark.extended
def test_a_crash_in_a_revert_leaves_git_and_the_database_agreed(stack, project, step, side):
    project.add_many(2)
    project.run()
    restart_to_crash_at(stack.gates, step, side)
    id = project.post("tasks/t0/revert")["id"]
    restart_after_crash(project, stack.gates)
    assert project.settle() == {"t0": "reverted", "t1": "done"}
    assert project.get(f"requests/{id}")["status"] == "done"
    audit(project)


@pytest.mark.parametrize(
    ("step", "side", "fits"),
    [
        ("push", "after", True),
        pytest.param("answer", "after", True, marks=pytest.mark.extended),
        pytest.param("verdict", "after", False, marks=pytest.mark.extended),
    ],
)
def test_a_crash_in_a_revision_neither_drops_nor_repeats_it(stack, project, step, side, fits):
    project.add("first", 'echo "round $R" > first.txt')
    project.add("second", "work" if fits else "echo later > first.txt", after=["first"])
    project.scripts.write("first-revision", "echo 'round 2' > first.txt")
    project.run()
    restart_to_crash_at(stack.gates, step, side)
    project.post("tasks/first/revise", note="Do it again.")
    restart_after_crash(project, stack.gates)
    assert set(project.settle().values()) == {"done"}
    assert project.repository.landed() == ["first", "second", *([] if fits else ["first-revision"])]
    assert project.repository.git("show", "wakeful/integration:first.txt") == "round 2"
    assert len(project.events("task.revision_requested")) == 1
    audit(project)


@both_sides
@pytest.mark.parametrize("step", ["rescue", "salvage"])
@pytest.mark.sampled
def test_a_crash_in_recovery_loses_nothing(stack, project, step, side):
    project.scripts.hold("coder")
    project.add("slow", "work; pass coder")
    project.activate()
    project.until_reached("coder")
    stack.engine.kill()
    if step == "salvage":
        elsewhere = stack.replica("engine")
        elsewhere.start()
        project.until("slow", "blocked")
    restart_to_crash_at(stack.engine, step, side)
    restart_after_crash(project, stack.engine)
    project.wait(lambda: "+slow" in project.diff("slow"))
    assert project.settle() == {"slow": "blocked"}
    assert len(project.events("task.blocked")) == 1
    audit(project)


@both_sides
def test_an_import_commits_with_its_events_and_wakes_or_not_at_all(stack, project, side):
    project.run()
    project.until_wakes_are_handled()
    stack.drain.stop()
    stack.api.restart(WAKEFUL_CRASH_AT=f"import.{side}")
    backlog = {"source": "TODO.md", "tasks": [{"key": "one", "title": "One"}]}
    with pytest.raises(httpx.TransportError):
        project.post("import", backlog=backlog)
    restart_after_crash(project, stack.api)
    wakes = stack.sql("SELECT FROM outbox WHERE kind = 'task.became_claimable'")
    stored = (len(project.statuses()), len(project.events("task.created")), len(wakes))
    assert stored == ((0, 0, 0) if side == "before" else (1, 1, 1))

    stack.drain.start()
    project.post("import", backlog=backlog)
    assert project.settle() == {"one": "done"}
    audit(project)


@both_sides
@pytest.mark.extended
def test_a_crash_in_planning_keeps_the_plan_and_counts_its_cost_once(stack, project, side):
    write_plan(project, PLAN, """result '{"cost_micros": 70000}'""")
    stack.api.restart(WAKEFUL_CRASH_AT=f"planning_cost.{side}")
    planning = start_planning(project, WAKEFUL_CRASH_AT=f"save_plan.{side}")
    restart_after_crash(project, stack.api)
    output = planning.communicate(timeout=200)[0]
    assert planning.returncode == -signal.SIGKILL, output
    saved = {path.name: path.read_text() for path in project.repository.path.glob("PLAN*")}
    assert saved == {"PLAN.draft.md" if side == "before" else "PLAN.md": PLAN}
    assert (project.get()["cost_micros"], project.statuses()) == (70000, {})
