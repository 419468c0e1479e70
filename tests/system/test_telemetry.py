"""What an operator sees of the running services: health, metrics and logs."""

import json
from importlib.metadata import version

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.stack import TOKEN
from tests.support.waiting import until


def get(stack, service, path, token=TOKEN):
    request = stack.http.build_request("GET", f"{service.url}{path}")
    del request.headers["Authorization"]
    if token is not None:
        request.headers["Authorization"] = f"Bearer {token}"
    return stack.http.send(request)


def scrape(stack, service, token=TOKEN):
    """Return each sample's value, keyed by its name without `wakeful_` and its labels' values."""
    response = get(stack, service, "/metrics", token)
    assert response.status_code == 200, response.text
    return {
        " ".join([sample.name.removeprefix("wakeful_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def test_metrics_count_states_spend_and_wakes(stack, project):
    workers = (stack.engine, stack.gates)
    before = [scrape(stack, worker)["wake_latency_seconds_count"] for worker in workers]
    project.add("good", "work; result '{\"cost_micros\": 1250000}'")
    project.add("bad", "exit 1")
    project.run(max_consecutive_blocked=1)

    seen, name = scrape(stack, stack.api), project.name
    assert [seen[f"tasks {name} {status}"] for status in ("done", "blocked", "todo")] == [1, 1, 0]
    assert [seen[f"agents {name} {state}"] for state in ("idle_tripped", "working")] == [1, 0]
    assert seen[f"spend_dollars_total {name}"] == seen[f"daily_spend_dollars {name}"] == 1.25
    assert scrape(stack, stack.drain)["outbox_published_total"] > 0
    for worker, count in zip(workers, before, strict=True):
        seen = scrape(stack, worker)
        assert seen["wake_latency_seconds_count"] > count
        assert seen["wake_latency_seconds_sum"] > 0


def test_metrics_show_where_messages_are_stuck(stack, project):
    stack.run_only(["api"])
    project.add("one")
    project.activate()
    stack.sql("UPDATE outbox SET at = at - interval '1 hour'")
    seen = scrape(stack, stack.api)
    assert seen["outbox_depth"] == len(stack.sql("SELECT FROM outbox")) > 0
    assert seen["outbox_age_seconds"] >= 3600

    stack.drain.start()
    until(lambda: scrape(stack, stack.api)["outbox_depth"] == 0)
    assert scrape(stack, stack.api)["consumer_lag engine"] > 0
    stack.engine.start()
    until(lambda: scrape(stack, stack.engine)["wake_latency_seconds_sum"] >= 3600)


@pytest.mark.parametrize("token", [None, "wrong"])
def test_metrics_need_a_token_and_health_needs_none(stack, token):
    for service in stack.services:
        answers = [get(stack, service, path, token) for path in ("/healthz", "/readyz", "/metrics")]
        assert [answer.status_code for answer in answers] == [200, 200, 401]
        assert "wakeful_" not in answers[-1].text


def test_a_read_only_token_scrapes_every_service_until_it_is_revoked(stack):
    tokens = f"{stack.api.url}/v1/tokens"
    token = stack.http.post(tokens, json={"name": "scraper", "read_only": True}).json()["token"]
    for service in stack.services:
        assert scrape(stack, service, token)[f"info {service.name} {version('wakeful')}"] == 1
    assert stack.http.delete(f"{tokens}/scraper").is_success
    assert {get(stack, s, "/metrics", token).status_code for s in stack.services} == {401}


def test_services_are_alive_and_scraped_while_both_servers_are_down(stack):
    stack.gates.stop()
    stack.nats.stop()
    stack.postgres.stop()
    stack.gates.launch()
    until(lambda: not stack.engine.is_ready() and not stack.drain.is_ready())
    until(lambda: answers(stack, stack.gates))
    for service in stack.services:
        assert get(stack, service, "/healthz").status_code == 200
        assert get(stack, service, "/readyz").status_code == 503
        seen = scrape(stack, service)
        assert (seen["postgres_up"], seen["nats_up"]) == (0, 0)
        assert "outbox_depth" not in seen


def answers(stack, service):
    try:
        return get(stack, service, "/healthz")
    except httpx.TransportError:
        return None


def test_one_task_can_be_followed_through_the_logs(stack, project):
    project.add("traced", "echo a coder says private-words; work")
    assert project.run() == {"traced": "done"}
    ((attempt,),) = stack.sql(
        "SELECT a.id FROM attempts a JOIN tasks t ON t.id = task WHERE project = $1", project.id
    )

    def task_log():
        lines = [
            json.loads(line) for s in stack.services for line in s.log.read_text().splitlines()
        ]
        ours = [x for x in lines if (x.get("project"), x.get("task")) == (project.name, "traced")]
        return {line["event"]: line for line in ours}

    logged = until(lambda: "task.done" in task_log() and task_log())
    assert logged["task.created"]["service"] == "api"
    for event, service in (("task.claimed", "engine"), ("task.done", "gates")):
        line = logged[event]
        assert (line["service"], line["agent"]) == (service, "dev-main")
        assert line["attempt"] == str(attempt)
    assert "private-words" not in stack.logs()
