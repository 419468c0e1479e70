"""The api's routes: their documentation, validation, paging and event stream."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import until

FIXED_ROUTES = """
    POST GET /    GET PATCH DELETE /{}    GET /{}/report /{}/events /{}/agents /{}/approvals
    POST /{}/activate /{}/pause /{}/sync /{}/merge /{}/import /{}/stories/{}/promote
    POST GET /{}/stories /{}/tasks    GET /{}/tasks/{} /{}/tasks/{}/diff /{}/tasks/{}/logs
    POST /{}/tasks/{}/unblock /{}/tasks/{}/cancel /{}/tasks/{}/revert /{}/agents/{}/rearm
    POST /{}/modules/{}/parallelize /{}/approvals/{}/approve /{}/approvals/{}/deny
"""


def list_documented_routes(stack):
    paths = stack.http.get(f"{stack.api.url}/openapi.json").json()["paths"]
    return {(m.upper(), re.sub(r"{\w+}", "{}", path)) for path in paths for m in paths[path]}


def assert_problem(response, status):
    """Check that the response is a problem with this status, and return its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def test_the_openapi_document_has_every_fixed_route(stack):
    promised = {
        (method, f"/v1/projects{path}".rstrip("/"))
        for methods, paths in re.findall(r"((?:[A-Z]+ )+)((?:/\S* ?)+)", FIXED_ROUTES)
        for method in methods.split()
        for path in paths.split()
    }
    assert len(promised) == 29
    assert promised <= list_documented_routes(stack)


@pytest.mark.parametrize(
    ("method", "route", "body", "status", "expected"),
    [
        ("GET", "tasks/missing", None, 404, "missing"),
        ("GET", "tasks/a%00b", None, 404, "no task"),
        ("GET", "nowhere", None, 404, "nothing at this address"),
        ("GET", "tasks?limit=0", None, 400, "limit"),
        ("GET", "tasks?status=lost", None, 400, "status"),
        ("GET", f"events?after={2**70}", None, 400, "after"),
        ("POST", "tasks", b"{", 400, ""),
        ("POST", "tasks", b'{"title": "\xff"}', 400, ""),
        ("POST", "tasks", b"[]", 400, ""),
        ("POST", "tasks", {"titel": "x"}, 400, "titel"),
        ("POST", "tasks", {"title": " "}, 400, "no title"),
        ("POST", "tasks", {"title": "a\0"}, 400, "NUL"),
        ("POST", "tasks", {"title": "x", "key": "../x"}, 400, "cannot be a key"),
        ("POST", "tasks", {"title": "x", "after": ["ghost"]}, 400, "ghost"),
        ("POST", "tasks", {"title": "x", "description": "x" * 70_000}, 400, "64 KiB"),
        ("POST", "tasks", {"title": "x", "description": "x" * 2**20}, 413, ""),
        ("POST", "tasks", {"title": "x", "story": "ghost"}, 404, "ghost"),
        ("POST", "agents/ghost/rearm", None, 404, "ghost"),
        ("POST", "approvals/999999/approve", None, 404, "999999"),
        ("POST", f"approvals/{2**70}/approve", None, 400, ""),
        ("POST", "activate", {"agents": 0}, 400, "agents"),
        ("POST", "activate", b"[1]", 400, ""),
        ("PATCH", "", {"max_gate_corections": 1}, 400, "max_gate_corrections"),
        ("PATCH", "", {"task_budget_micros": -1}, 400, "task_budget"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_problem_and_changes_nothing(
    project, method, route, body, status, expected
):
    content = json.dumps(body) if isinstance(body, dict) else body
    assert expected in assert_problem(project.request(method, route, content=content), status)
    assert project.events() == []


@pytest.mark.parametrize("repo", ["relative/path", "--upload-pack=x:y", "https://me:pw@host/a.git"])
def test_an_invalid_repository_address_is_refused(stack, repo):
    assert_problem(stack.http.post(f"{stack.api.url}/v1/projects", json={"repo": repo}), 400)


def test_registering_a_repository_again_gives_the_same_project(stack, project):
    url, repo = f"{stack.api.url}/v1/projects", str(project.repository.path)
    assert stack.http.post(url, json={"repo": f"{repo}/"}).json()["name"] == project.name
    assert [view["name"] for view in stack.http.get(url, params={"repo": repo}).json()] == [
        project.name
    ]
    assert_problem(stack.http.post(url, json={"repo": "/elsewhere", "name": project.name}), 409)


def test_a_patch_overwrites_what_activation_stored(project):
    project.set(max_consecutive_blocked=9)
    project.activate(max_consecutive_blocked=5)
    assert project.agent()["max_consecutive_blocked"] == 5
    project.set(max_consecutive_blocked="unlimited")
    assert project.agent()["max_consecutive_blocked"] is None
    project.set(max_consecutive_blocked=None)
    assert project.agent()["max_consecutive_blocked"] == 3


def test_an_action_that_the_state_forbids_is_a_409_with_no_event(project):
    project.add("one")
    project.activate()
    for route in ("unblock", "revert", "reopen"):
        assert "todo" in project.refuses(f"tasks/one/{route}")
    project.refuses("agents/dev-main/rearm")
    project.refuses("modules/ghost/parallelize")
    project.refuses("tasks", key="one", title="Again")


def test_lists_are_paged(stack, project):
    keys = project.add_many(5)
    for route, field in (("tasks", "key"), ("events", "task")):
        response, seen = project.request("GET", route, params={"limit": 2}), []
        while seen.extend(item[field] for item in response.json()) or "next" in response.links:
            response = stack.http.get(stack.api.url + response.links["next"]["url"])
        assert seen == keys


def test_the_feed_resumes_from_last_event_id_and_stays_open(stack, project):
    project.add_many(2)
    headers = {"Accept": "text/event-stream", "Last-Event-ID": str(project.events()[0]["id"])}
    url = f"{stack.api.url}/v1/projects/{project.name}/events"
    with stack.http.stream("GET", url, headers=headers) as feed:
        assert feed.headers["content-type"].startswith("text/event-stream")
        events = (json.loads(line[5:]) for line in feed.iter_lines() if line.startswith("data:"))
        assert next(events)["task"] == "t1"
        project.add("live", title="Two\n\ndata: lines")
        assert next(events)["data"]["message"] == "Two\n\ndata: lines"


def test_agents_whose_names_would_clash_get_different_ones(project):
    project.add("a", module="web")
    project.add("b", module="web-2")
    project.activate(agents=2)
    assert len({agent["name"] for agent in project.get("agents")}) == 4


@pytest.mark.extended
def test_a_request_that_a_shutdown_cuts_short_can_be_retried(stack, project):
    stack.sql("BEGIN")
    try:
        stack.sql("SELECT FROM projects WHERE id = $1 FOR UPDATE", project.id)
        with ThreadPoolExecutor() as threads:
            answer = threads.submit(project.request, "POST", "pause", json={})
            until(lambda: stack.sql("SELECT FROM pg_locks WHERE NOT granted"))
            stack.api.stop()
    finally:
        stack.sql("ROLLBACK")
    assert "stopped" in assert_problem(answer.result(), 503)
