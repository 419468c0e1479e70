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
        """As a later command does. By default the forge is looked at only when a test says so."""
        self.variables = {"WAKEFUL_FORGE_TOKEN": token, "WAKEFUL_FORGE_POLL_SECONDS": poll}
        for service in (self.stack.engine, self.stack.gates):
            service.process.stdin.write(json.dumps(self.variables).encode() + b"\n")
            service.process.stdin.flush()
            # It reads the pipe before it answers a request that came later.
            assert service.is_ready()

    def sync(self):
        """Have the gates look at the forge, and return each task's status once all has settled."""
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
        """The subjects of those that its pull request would bring, oldest first."""
        pull = self.pull(key)
        self.hosted.fetch()
        span = f"origin/{pull.base}..origin/{pull.branch}"
        return self.hosted.git("log", "--reverse", "--format=%s", span).splitlines()

    def clean_up(self):
        """Its forge may be gone, or have another token, in the stack's next test."""
        super().clean_up()
        self.stack.sql("UPDATE projects SET forge_due = NULL WHERE id = $1", self.id)
