"""A project on a test's stack, driven through the HTTP API."""

from uuid import UUID

from tests.support.repository import Repository, Scripts
from tests.support.waiting import until


class Project:
    """Registers a new repository as a project, with scripts for its coder and its tests."""

    def __init__(self, stack, folder, branch="main", control=None, remote=None, settings=None):
        self.stack = stack
        self.repository = Repository(folder / "a repository", branch)
        self.scripts = Scripts(control or folder / "control")
        settings = self.scripts.settings | (settings or {})
        body = {"repo": remote or str(self.repository.path), "settings": settings}
        self.name = stack.http.post(f"{stack.api.url}/v1/projects", json=body).json()["name"]
        self.id: UUID = stack.sql("SELECT id FROM projects WHERE name = $1", self.name)[0]["id"]

    def request(self, method, route="", **options):
        url = f"{self.stack.api.url}/v1/projects/{self.name}/{route}"
        return self.stack.http.request(method, url.rstrip("/"), **options)

    def get(self, route="", **query):
        return _decode(self.request("GET", route, params=query))

    def post(self, route, **body):
        return _decode(self.request("POST", route, json=body))

    def set(self, **settings):
        return _decode(self.request("PATCH", json=settings))

    def refuses(self, route, **body):
        """Assert that the POST gets a 409 and records no event, and return the reason."""
        query = "SELECT count(*) FROM events WHERE project = $1 AND actor = 'user'"
        before = self.stack.sql(query, self.id)
        response = self.request("POST", route, json=body)
        assert response.status_code == 409, response.text
        assert self.stack.sql(query, self.id) == before
        return response.json()["detail"]

    def add(self, key, script=None, **fields):
        """Add a task. `script` is the shell script that the coder runs for it."""
        if script is not None:
            self.scripts.write(key, script)
        return self.post("tasks", key=key, **{"title": f"Do {key}"} | fields)

    def add_many(self, count, **fields):
        keys = [f"t{number}" for number in range(count)]
        for key in keys:
            self.add(key, **fields)
        return keys

    def activate(self, **settings):
        return self.post("activate", **settings)

    def run(self, **settings):
        """Activate the project, wait until it is no longer busy, and return each task's status."""
        self.activate(**settings)
        return self.settle()

    def settle(self):
        """Wait until the project is no longer busy, and return each task's status."""
        self.wait(lambda: not self.get()["busy"])
        return self.statuses()

    def ask_gates(self, route, **body):
        """Post a request that the gates carry out, such as `sync`, and return it once it ends."""
        id = self.post(route, **body)["id"]
        self.wait(lambda: self.get(f"requests/{id}")["status"] != "pending")
        return self.get(f"requests/{id}")

    def wait(self, condition):
        return until(condition, explain=self.explain)

    def until(self, key, status):
        """Wait until the task has this status, and return the task."""
        self.wait(lambda: self.task(key)["status"] == status)
        return self.task(key)

    def until_reached(self, name):
        """Wait until a script has run `pass NAME`."""
        self.wait(lambda: self.scripts.reached(name))

    def until_wakes_are_handled(self):
        """Wait until every message is handled, so a test can assert that they changed nothing."""

        def handled():
            bus = self.stack.http.get(f"{self.stack.api.url}/v1/bus").json()
            behind = [c for c in bus["consumers"] if c["lag"] or c["unacknowledged"]]
            return not (bus["outbox"] or bus["error"] or behind)

        self.wait(handled)

    def let_pass(self, time):
        """Backdate the outages and the agents' pauses, as if this much time had passed."""
        self.stack.sql(
            """WITH earlier AS (
                   UPDATE outages SET since = since - $2::text::interval,
                                      until = until - $2::text::interval WHERE project = $1)
               UPDATE agents SET paused_until = paused_until - $2::text::interval
               WHERE project = $1 AND state = 'paused'""",
            *(self.id, time),
        )

    def task(self, key):
        return self.get(f"tasks/{key}")

    def diff(self, key):
        return self.request("GET", f"tasks/{key}/diff").text

    def statuses(self):
        return {task["key"]: task["status"] for task in self.get("tasks", limit=5000)}

    def agent(self, name="dev-main"):
        return next(agent for agent in self.get("agents") if agent["name"] == name)

    def events(self, *types):
        return [event for event in self.get("events") if not types or event["type"] in types]

    def explain(self):
        """Return the latest events and logs, for the message of a failed assertion."""
        rows = self.stack.sql(
            "SELECT type, agent, task, data FROM events WHERE project = $1 ORDER BY id", self.id
        )
        return "\n".join([*(str(tuple(row))[:400] for row in rows[-30:]), self.stack.logs()])

    def clean_up(self):
        """Pause the project and cancel its running tasks, so they cannot disturb a later test."""
        api_works = self.stack.api.running and self.stack.postgres.pid
        # A test may have removed the project.
        paused = api_works and self.request("POST", "pause", json={}).is_success
        self.scripts.release()
        for key, status in self.statuses().items() if paused else ():
            if status in ("in_progress", "in_review"):
                self.request("POST", f"tasks/{key}/cancel")


def _decode(response):
    if response.status_code == 503:
        raise ConnectionError(response.text)
    assert response.is_success, response.text
    return response.json()
