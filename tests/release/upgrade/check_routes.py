"""Every route of a release's api answers today as it did in that release."""

import json

import pytest

from tests.release.upgrade.answers import differences, keep
from tests.release.upgrade.shopkeeper import client
from tests.support.waiting import until

pytestmark = pytest.mark.stack

PROJECT = "/v1/projects/{project}"
_LISTS = ("stories", "tasks", "agents", "approvals", "events", "backlogs")


class Transcript:
    """Sends requests, and keeps each answer and the route that gave it."""

    def __init__(self, http):
        self.http, self.answers, self.routes = http, {}, set()

    def send(self, method, route, body=None, query=None, **names):
        url = route.format(project="shop", **names)
        response = self.http.request(method, url, json=body, params=query)
        kind = response.headers.get("content-type", "").partition(";")[0]
        answer = response.json() if kind.endswith("json") else response.text
        self.routes.add((method.lower(), route))
        self.answers[f"{len(self.answers)} {method} {url}"] = {
            "http": response.status_code,
            "content-type": kind,
            "links": list(response.links),
            "body": answer,
        }
        return answer

    def post(self, route, body=None, **names):
        return self.send("POST", f"{PROJECT}/{route}", body, **names)

    def ask_gates(self, route, body=None, **names):
        request = self.post(route, body, **names)
        url = f"/v1/projects/shop/requests/{request['id']}"
        until(lambda: self.http.get(url).json()["status"] != request["status"])
        self.settle()
        self.send("GET", f"{PROJECT}/requests/{{id}}", id=request["id"])

    def settle(self):
        until(lambda: not self.http.get("/v1/projects/shop").json()["busy"])


def test_a_releases_routes_answer_as_they_did(new_user, release, today, tmp_path):
    transcripts, descriptions = [], []
    for name, version in (("release", release), ("today", today)):
        user = new_user(f"{name}/shop", version, f"{name}/home")
        stack = user.run_json("up", "--detach")
        with client(stack["api_url"], stack["token"]) as http:
            descriptions.append(http.get("/openapi.json").json())
            transcripts.append(api := Transcript(http))
            operate(api)
            work(api, user)
            read(api)
            steer(api)
        user.run("down")
        api.answers = keep(api.answers, tmp_path / name)

    old, new = transcripts
    paths = descriptions[0]["paths"]
    assert old.routes == {(method, path) for path in paths for method in paths[path]}
    assert not (found := list(differences("api", old.answers, new.answers))), "\n".join(found)


def operate(api):
    for route in ("/healthz", "/readyz", "/metrics", "/v1/bus"):
        api.send("GET", route)
    api.send("POST", "/v1/tokens", {"name": "ci", "read_only": True})
    api.send("GET", "/v1/tokens")
    api.send("DELETE", "/v1/tokens/{name}", name="ci")
    api.send("POST", "/v1/sign-in-codes")


def work(api, user):
    user.scripts.write("stuck", "echo half > stuck.txt; exit 1")
    settings = user.scripts.settings | {"max_consecutive_blocked": 1}
    project = {"name": "shop", "repo": str(user.repository.path), "settings": settings}
    api.send("POST", "/v1/projects", project)
    api.ask_gates("check")
    tasks = [{"key": "one", "title": "One"}, {"key": "two", "title": "Two", "after": ["one"]}]
    api.post("import", {"backlog": {"source": "TODO.md", "tasks": tasks}})
    api.post("stories", {"key": "later", "title": "Later", "ready": False})
    for title in ("Three", "Four"):
        api.post("tasks", {"title": title, "story": "later"})
    api.post("tasks", {"title": "Stuck", "module": "hard"})
    api.send("POST", f"{PROJECT}/activate", {"task_budget_micros": 4000000}, {"afresh": "true"})
    api.settle()
    api.send("PATCH", PROJECT, {"autonomy": "manual", "until": None})
    api.post("stories/{story}/promote", story="later")
    api.settle()


def read(api):
    for route in ("/v1/projects", PROJECT, f"{PROJECT}/report"):
        api.send("GET", route)
    for name in _LISTS:
        api.send("GET", f"{PROJECT}/{name}")
    api.send("GET", f"{PROJECT}/tasks", query={"limit": 1})
    api.send("GET", f"{PROJECT}/tasks", query={"status": "blocked"})
    for key in ("one", "stuck", "nothing"):
        for part in ("", "/diff", "/logs"):
            api.send("GET", f"{PROJECT}/tasks/{{key}}{part}", key=key)
    feed = {"Accept": "text/event-stream", "Last-Event-ID": "1"}
    with api.http.stream("GET", "/v1/projects/shop/events", headers=feed) as response:
        line = next(line for line in response.iter_lines() if line.startswith("data:"))
        api.answers["feed"] = json.loads(line.removeprefix("data:"))


def steer(api):
    api.post("pause", {"reason": "Morning."})
    api.post("tasks", {"title": "Five", "colour": "red"})
    api.post("tasks/{key}/cancel", key="one")
    api.post("tasks/{key}/unblock", {"note": "Go on.", "fresh": True}, key="stuck")
    api.post("tasks/{key}/cancel", key="stuck")
    api.post("agents/{agent}/rearm", agent="dev-hard")
    api.post("approvals/{id}/deny", {"note": "No."}, id=2)
    api.post("activate")
    api.settle()
    api.post("approvals/{id}/approve", id=1)
    api.settle()
    api.ask_gates("tasks/{key}/revert", {"cascade": True}, key="two")
    api.ask_gates("merge")
    api.ask_gates("sync", {"reset": False})
    api.post("finish")
    api.post("pause")
    api.post("tasks/{key}/reopen", key="two")
    api.post("modules/{module}/parallelize", module="main")
    api.settle()
    api.send("DELETE", PROJECT)
