"""What the drain publishes, and what the engine and the gates do with a message."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import asyncpg
import pytest


def wake_agent(project, wire, agent="dev-main"):
    body = {"v": 1, "kind": "agent.woken", "project": project.name, "agent": agent}
    wire.publish(f"wakeful.agent.{project.name}.{agent}", body)


def wake_gates(project, wire):
    body = {"v": 1, "kind": "task.submitted", "project": project.name}
    wire.publish(f"wakeful.gate.{project.name}", body)


def wait_until_drained(project):
    project.wait(lambda: not project.stack.sql("SELECT FROM outbox"))


def wait_until_acknowledged(project, name):
    def backlog():
        consumers = project.stack.http.get(f"{project.stack.api.url}/v1/bus").json()["consumers"]
        return [c["lag"] + c["unacknowledged"] for c in consumers if c["name"] == name]

    project.wait(lambda: backlog() == [0])


def test_the_drain_wakes_every_agent_of_the_module_whatever_its_state(stack, project, wire):
    project.add("other", module="other")
    project.activate(agents=2)
    stack.sql("DELETE FROM outbox")
    trip_breakers = (
        "UPDATE agents SET state = 'idle_tripped', looking = NULL, reason = 'x' WHERE project = $1"
    )
    stack.sql(trip_breakers, project.id)
    project.add("one")
    stack.sql("DELETE FROM outbox WHERE kind = 'agent.woken'")
    stack.drain.start()
    wait_until_drained(project)

    common = {"v": 1, "kind": "task.became_claimable", "project": project.name}
    assert wire.stored("wakeful-agents", f"wakeful.agent.{project.name}.>") == [
        (f"wakeful.agent.{project.name}.{agent}", common | {"agent": agent})
        for agent in ("dev-main", "dev-main-2")
    ]
    ((_, body),) = wire.stored("wakeful-events", f"wakeful.event.{project.name}.task.created")
    assert (body["task"], body["event"]) == ("one", project.events("task.created")[-1]["id"])


def test_the_drain_misses_no_row_whose_id_commits_late(stack, project, wire):
    stack.drain.start()
    slow = stack.wait_on(asyncpg.connect(stack.postgres.url))
    insert = "INSERT INTO outbox (project, kind, agent) VALUES ($1, 'agent.woken', $2)"
    stack.wait_on(slow.execute("BEGIN"))
    stack.wait_on(slow.execute(insert, project.name, "early"))
    stack.sql(insert, project.name, "late")
    wait_until_drained(project)
    stack.wait_on(slow.execute("COMMIT"))
    stack.wait_on(slow.close())
    wait_until_drained(project)
    stored = wire.stored("wakeful-agents", f"wakeful.agent.{project.name}.>")
    assert [body["agent"] for _, body in stored] == ["late", "early"]


def test_the_drain_sends_notifications_and_reports_those_that_fail(stack, project):
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.set(notify=[f"json://127.0.0.1:{server.server_port}/hook", "nonsense://"])
        stack.run_only()
        project.add("ask", """result '{"question": "Which port?"}'""")
        project.add("approve", """work; result '{"cost_micros": 1000000}'""")
        project.add("trip", "exit 1")
        project.add("unpaid", module="other", after=["ask"])
        project.run(autonomy="manual", max_consecutive_blocked=1)
        project.add("dear", module="third")
        project.settle()
        project.set(daily_budget=1)
        project.post("tasks/ask/cancel")
        project.add("unaffordable", module="fourth")
        project.settle()
        project.post("finish")
        project.settle()
        server.shutdown()

    subjects = {message["title"].partition(": ")[2] for message in received}
    assert subjects == {
        "a coder has a question",
        "an approval is waiting",
        "an agent has stopped",
        "the daily budget is reached",
        "the run has finished",
    }
    assert received[0]["message"] == "ask: Which port?"
    assert any("could not be sent" in warning for warning in project.get("report")["warnings"])


def test_the_engine_runs_one_round_however_often_it_is_woken(stack, project, wire):
    project.add_many(2)
    project.activate()
    stack.engine.start()
    for agent in ("dev-main", "ghost", "dev-main", "dev-main"):
        wake_agent(project, wire, agent)
    project.until("t0", "in_review")
    wake_agent(project, wire)
    wait_until_acknowledged(project, "engine")
    assert len(project.scripts.rounds()) == 1
    query = "SELECT FROM outbox WHERE project = $1 AND kind = 'task.submitted'"
    assert len(stack.sql(query, project.name)) == 1
    assert project.repository.tip() is None


def test_a_claim_that_skips_a_locked_row_is_tried_again(stack, project, wire):
    project.add("held")
    project.activate()
    stack.engine.start()
    editor = stack.wait_on(asyncpg.connect(stack.postgres.url))
    stack.wait_on(editor.execute("BEGIN"))
    stack.wait_on(editor.execute("SELECT FROM tasks WHERE project = $1 FOR KEY SHARE", project.id))
    wake_agent(project, wire)
    committed = """SELECT FROM pg_stat_activity
                   WHERE application_name = 'wakeful-engine' AND query LIKE 'COMMIT%'"""
    project.wait(lambda: stack.sql(committed))
    assert project.task("held")["status"] == "todo"
    stack.wait_on(editor.close())
    project.until("held", "in_review")


def test_a_failed_claim_leaves_the_agent_idle_and_is_retried(stack, project, wire):
    project.add("one")
    project.activate()
    stack.sql("ALTER TABLE rounds ADD CONSTRAINT broken CHECK (false) NOT VALID")
    try:
        stack.engine.start(WAKEFUL_SWEEP_SECONDS="0.2")
        project.wait(lambda: "broken" in stack.engine.log.read_text())
        assert (project.agent()["state"], project.events("task.claimed")) == ("idle", [])
    finally:
        stack.sql("ALTER TABLE rounds DROP CONSTRAINT broken")
    project.until("one", "in_review")


def test_a_message_that_can_never_be_handled_is_set_aside_and_blocks_no_other(stack, project, wire):
    project.add("one")
    project.activate()
    stack.engine.start()
    subject = f"wakeful.agent.{project.name}.dev-main"
    nameless = {"v": 1, "kind": "agent.woken", "project": project.name}
    for body in (b"\xff\x00 not json", nameless | {"v": 2}, nameless):
        wire.publish(subject, body)
    wake_agent(project, wire)
    project.until("one", "in_review")
    wait_until_acknowledged(project, "engine")
    bus = stack.http.get(f"{stack.api.url}/v1/bus").json()
    assert [aside["subject"] for aside in bus["set_aside"]].count(subject) == 3


@pytest.mark.extended
def test_the_gates_land_a_submitted_commit_and_free_no_agent_themselves(stack, project, wire):
    project.add("one")
    project.activate()
    stack.engine.start()
    wake_agent(project, wire)
    project.until("one", "in_review")
    stack.engine.stop()
    stack.gates.start()

    def done_after_a_wake():
        wake_gates(project, wire)
        return project.task("one")["status"] == "done"

    project.wait(done_after_a_wake)
    wake_gates(project, wire)
    wait_until_acknowledged(project, "gates")
    assert project.repository.landed() == ["one"]
    assert project.agent()["state"] == "awaiting_gate"
    query = "SELECT agent FROM outbox WHERE project = $1 AND kind = 'task.gate_resolved'"
    assert [row["agent"] for row in stack.sql(query, project.name)] == ["dev-main"]
