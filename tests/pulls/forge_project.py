"""A project on a forge, with `deliver = "pr"`, on a test's stack."""

import json

from tests.support.project import Project


class ForgeProject(Project):
    def __init__(self, stack, hosted, folder):
        self.hosted = hosted
        settings = {"forge": hosted.kind, "forge_url": hosted.address.root, "deliver": "pr"}
        self.stack = stack
        self.set_forge_token(hosted.token)
        super().__init__(stack, folder, remote=hosted.url, settings=settings)

    def set_forge_token(self, token, poll="3600"):
        """Send the running workers a token and a poll interval, as a later command would.

        The default interval is so long that the forge is polled only when a test calls `sync`.
        """
        self.variables = {"WAKEFUL_FORGE_TOKEN": token, "WAKEFUL_FORGE_POLL_SECONDS": poll}
        for service in (self.stack.engine, self.stack.gates):
            service.process.stdin.write(json.dumps(self.variables).encode() + b"\n")
            service.process.stdin.flush()
            # A service reads its pipe before it answers a later request, so this waits for that.
            assert service.is_ready()

    def sync(self):
        """Have the gates poll the forge, wait until work ends, and return each task's status."""
        answer = self.ask_gates("sync")
        assert answer["status"] == "done", answer
        return self.settle()

    def number(self, key):
        return self.task(key)["pull_request"]["number"]

    def pull(self, key):
        return self.hosted.pull(self.number(key))

    def head(self, key):
        return self.hosted.tip(self.task(key)["branch"])

    def merge(self, key, method="squash", **options):
        self.hosted.merge(self.number(key), method, **options)
        return self.sync()

    def read(self, branch, path):
        self.hosted.fetch()
        return self.hosted.git("show", f"origin/{branch}:{path}")

    def own_commits(self, key):
        """Return the subjects of the commits in the task's pull request, oldest first."""
        pull = self.pull(key)
        self.hosted.fetch()
        span = f"origin/{pull.base}..origin/{pull.branch}"
        return self.hosted.git("log", "--reverse", "--format=%s", span).splitlines()

    def clean_up(self):
        """Also stop the polling, since the forge may be gone or want a new token later."""
        super().clean_up()
        self.stack.sql("UPDATE projects SET forge_due = NULL WHERE id = $1", self.id)
        self.stack.sql("DELETE FROM task_sources WHERE project = $1", self.id)
