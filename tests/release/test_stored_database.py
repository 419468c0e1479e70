"""Each release's database opens in this version, gives the same answers, and can be worked on."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.release import RELEASES, interface, manual, night
from tests.release.compatibility import lost
from tests.support.audit import audit
from tests.support.stack import Stack
from wakeful_cli.launcher.port import Port

pytestmark = pytest.mark.stack


@pytest.fixture(params=RELEASES, ids=lambda copy: copy.name)
def stored(request, tmp_path):
    (tmp_path / "stack").mkdir()
    # The recording holds no NATS messages, so the sweep has to find the work.
    stack = Stack(tmp_path / "stack", sweep=1, fork=True, fsync=False)
    no_forge = Port()
    try:
        stack.start([])
        yield night.StoredProject(stack, tmp_path, request.param, no_forge.address)
    finally:
        stack.close()


def test_a_released_database_is_migrated_read_whole_and_worked_on(stored):
    stored.stack.run_only(["api"])
    applied = {row["name"] for row in stored.stack.sql("SELECT name FROM migrations")}
    assert applied == set(interface.migrations())
    check_answers_are_unchanged(stored)

    workers = (stored.stack.drain, stored.stack.engine, stored.stack.gates)
    for worker in workers:
        worker.launch(WAKEFUL_ONLY_PROJECT=stored.name)
    imported = night.import_backlog(stored, stored.recorded["backlog"])
    assert (imported["added"], imported["updated"], imported["cancelled"]) == ([], [], [])
    check_work_continues(stored)
    if stored.version == "0.1.0":
        assert author(stored) == "Wakeful"
    else:
        check_holds_and_revisions_continue(stored)
    audit(stored)

    assert {event["type"] for event in stored.events()} <= set(interface.event_types())
    assert served_metrics(stored.stack) == set(manual.metrics())


def check_answers_are_unchanged(stored):
    stack, recorded = stored.stack, stored.recorded["answers"]
    current = {route: night.get_answer(stack, route) for route in recorded}
    assert list(lost("GET", recorded, current)) == []
    for project in night.get_answer(stack, "projects"):
        tasks = night.get_answer(stack, f"projects/{project['name']}/report")["tasks"]
        assert list(lost("report", recorded[f"projects/{project['name']}/tasks"], tasks)) == []
    as_ci = {"Authorization": f"Bearer {stored.recorded['token']}"}
    assert stored.request("GET", headers=as_ci).status_code == 200


def check_work_continues(stored):
    stored.until("sort", "approved")
    stored.set(autonomy="auto")
    for approval in stored.get("approvals", status="waiting"):
        stored.post(f"approvals/{approval['id']}/approve")
    stored.scripts.write("cache", "echo whole >> cache.txt")
    stored.post("tasks/cache/unblock")
    stored.post("tasks/rank/unblock", note="By score.")

    undone = {key: status for key, status in stored.settle().items() if status != "done"}
    waiting = {} if stored.version == "0.1.0" else {"label": "blocked", "translate": "todo"}
    assert undone == {"colour": "cancelled", "export": "todo", **waiting}
    assert stored.repository.git("show", "wakeful/integration:cache.txt") == "half\nwhole"
    assert "By date, or by score?\nThe answer: By score." in stored.scripts.prompt("rank", 2)
    assert sorted(key for key, *_ in stored.scripts.rounds()) == ["cache", "describe", "rank"]


def check_holds_and_revisions_continue(stored):
    stored.scripts.write("label", "echo crimson >> label.txt")
    stored.post("tasks/label/unblock", note="Crimson.")
    statuses = stored.settle()
    assert [statuses[key] for key in ("label", "remove", "translate")] == ["done", "done", "todo"]
    git = stored.repository.git
    assert git("show", "wakeful/integration:label.txt") == "label\nbold\nred\ncrimson"
    assert "Make it red." in stored.scripts.prompt("label", 4)
    assert "test_obsolete" not in git("show", "wakeful/integration:test_shop.py")
    assert [flag["kind"] for flag in stored.task("flag")["flags"]] == ["unreadable-result"]


def author(stored):
    return stored.repository.git("log", "-1", "--format=%an", "wakeful/integration")


def served_metrics(stack):
    texts = [stack.http.get(f"{service.url}/metrics").text for service in stack.services]
    return {
        f"{family.name}_total" if family.type == "counter" else family.name
        for text in texts
        for family in text_string_to_metric_families(text)
        if family.name.startswith("wakeful_")
    }
