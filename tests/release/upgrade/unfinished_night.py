"""Has a release leave two projects in one home, with tasks in every state."""

from typing import get_args

from tests.release.night import BACKLOG, CODERS
from tests.support.waiting import until
from wakeful.domain.model import Status

SHOP = {
    "parse": "done",
    "cache": "blocked",
    "rank": "blocked",
    "describe": "todo",
    "colour": "cancelled",
    "export": "todo",
    "undo": "reverted",
    "rename": "approved",
    "slow": "in_progress",
    "sort": "in_review",
}
TEAM = {"issue-1": "approved", "issue-2": "approved", "issue-3": "todo"}
_LISTS = ("stories", "tasks", "agents", "approvals", "events", "backlogs")


class UnfinishedNight:
    """`shop` delivers to a branch, and `team` to pull requests. The night ends in a power cut.

    Shortly before that, the api's `answers` are noted and the `backup` is made.
    """

    def __init__(self, shop, team, hosted):
        self.shop, self.team, self.hosted = shop, team, hosted
        self.backup = shop.folder / "night.dump"
        self._open_pull_requests()
        self._finish_and_block_tasks()
        self.tokens = self._add_tokens()
        self._leave_tasks_under_way()
        assert (shop.statuses(), team.statuses()) == (SHOP, TEAM)
        assert set(SHOP.values()) == set(get_args(Status))
        with shop.api() as http:
            self.answers = read_everything(http)
        shop.run("backup", str(self.backup))
        shop.lose_power()
        shop.scripts.release()

    def _open_pull_requests(self):
        team, hosted = self.team, self.hosted
        hosted.adopt(team.repository)
        team.variables["WAKEFUL_FORGE_TOKEN"] = hosted.token
        for title, body in (("Offer", ""), ("Accept", "Depends on #1"), ("Deliver", "")):
            hosted.create_issue(title, body, ["wakeful"])
        team.interrupt("issue-3", "--issues", "wakeful", "--deliver", "pr", "--forge", "gitea")
        team.run("sync")
        assert [pull.state for pull in hosted.pulls()] == ["open", "open"]

    def _finish_and_block_tasks(self):
        shop = self.shop
        for key, script in CODERS.items():
            shop.scripts.write(key, script)
        shop.write("TODO.md", BACKLOG)
        shop.run("task", "import", "TODO.md")
        with shop.api():
            shop.run("task", "cancel", "colour")
            shop.run("task", "add", "Undo")
            shop.run("run", status=1)
            shop.run("task", "revert", "undo")

    def _add_tokens(self):
        with self.shop.api():
            tokens = {
                name: self.shop.run_json("token", "add", name, *flags)["token"]
                for name, *flags in (["ci"], ["wall", "--read-only"], ["revoked"])
            }
            self.shop.run("token", "revoke", "revoked")
        return tokens

    def _leave_tasks_under_way(self):
        shop = self.shop
        with shop.api():
            shop.run("project", "set", "autonomy=manual")
            shop.run("task", "add", "Rename")
            shop.run("task", "add", "Slow")
            shop.interrupt("slow")
            shop.run("task", "add", "Sort", "--module", "lists")
        shop.scripts.hold("slow")
        shop.scripts.hold("review")
        shop.start("run")
        until(lambda: shop.scripts.reached("slow") and shop.scripts.reached("review"))


def read_everything(http):
    """Return the api's answers about every token, project and task, by route."""

    def get(route):
        response = http.get(f"/v1/{route}").raise_for_status()
        return response.text if route.endswith("/diff") else response.json()

    routes = ["tokens"]
    for project in (f"projects/{each['name']}" for each in get("projects")):
        routes += [project, *(f"{project}/{name}" for name in _LISTS)]
        for task in get(f"{project}/tasks"):
            routes += [f"{project}/tasks/{task['key']}{part}" for part in ("", "/diff", "/logs")]
    return {route: get(route) for route in routes}
