"""One project of the soak: its backlog, its user, and the check of the night's result."""

import shlex

from tests.soak import guarantees
from tests.soak.backlog import HOT_FILE, Backlog
from tests.soak.injector import draw
from tests.soak.maintainer import Maintainer
from tests.soak.stoppages import Stoppages
from tests.soak.user import TARGET
from tests.support import audit

_STATUSES = "SELECT key, status, revises, proposed_by FROM tasks WHERE project = $1"
_FINISHED = """
    SELECT count(DISTINCT task) FROM events WHERE project = $1
    AND (type IN ('task.done', 'pr.published') OR data::text LIKE '%Hopeless%')"""
_WAITING = "SELECT count(*) FROM tasks WHERE project = $1 AND status = 'todo' AND ready"


class Workload:
    """The part that both deliveries share. The user acts twice for each task."""

    def __init__(self, project, backlog, user, random, full_disks, on_interrupt):
        self.project, self.backlog, self.user = project, backlog, user
        self.stoppages = Stoppages(project, on_interrupt == "retry", full_disks)
        self.actions = []
        kinds = draw(random, user.WEIGHTS, 2 * len(backlog.tasks))
        self._turns = [(kind, random.random()) for kind in kinds]
        self._drafts = list(backlog.stories)
        fallback = shlex.join(["sh", str(project.scripts.folder / "coder"), "fallback"])
        self._settings = {
            "agents": 2,
            "review": "coder",
            "fallback": [f"command:{fallback}"],
            "on_interrupt": on_interrupt,
        }
        project.post("import", backlog=backlog.as_import())
        self._start_run()

    def take_turn(self):
        """Promote a story if few tasks wait, and have the user act. Return whether more is to come.

        Each finished task allows three actions, so that they meet both landed and running work.
        """
        if self._drafts and self.project.stack.sql(_WAITING, self.project.id)[0][0] < 2:
            self.project.post(f"stories/{self._drafts[0]}/promote")
            del self._drafts[0]
        if self._turns and len(self.actions) < 3 * self.count_finished():
            action, chance = self._turns.pop()
            self.actions.append(action)
            self.user.act(action, chance)
        return bool(self._drafts or self._turns)

    def count_finished(self):
        return self.project.stack.sql(_FINISHED, self.project.id)[0][0]

    def count_flaky_failures(self):
        return len(list((self.project.scripts.folder / "flaked").iterdir()))

    def _check_statuses(self):
        rows = self.project.stack.sql(_STATUSES, self.project.id)
        expected = dict.fromkeys(self.backlog.kinds, "done")
        expected |= dict.fromkeys(self.backlog.of_kind("hopeless"), "blocked")
        expected |= {row["key"]: "done" for row in rows if row["revises"]}
        expected |= {f"proposed-by-{key}": "todo" for key in self.backlog.of_kind("proposing")}
        found = {row["key"]: row["status"] for row in rows}
        assert found == expected, set(found.items()) ^ set(expected.items())

    def _check_content(self, branch, asked):
        """Check that the branch has each line of every task, note and user exactly once."""
        git, backlog = self.user.git, self.backlog
        done = [key for key, kind in backlog.kinds.items() if kind != "hopeless"]
        wanted = [(f"{key}.txt", key) for key in done] + self.user.lines
        wanted += [(HOT_FILE, key) for key in backlog.of_kind("hot")]
        wanted += [(name, "Done") for name in asked]
        listing = git("grep", "-e", "", branch, "--", "*.txt", "*.md", ":!README.md")
        found = [tuple(line.split(":", 2)[1:]) for line in listing.splitlines()]
        assert sorted(found) == sorted(wanted), set(found) ^ set(wanted) or found
        assert ".bad" not in git("ls-tree", "--name-only", branch)
        for key in backlog.of_kind("held"):
            assert "obsolete" not in git("show", f"{branch}:test_{key}.py"), key

    def _start_run(self):
        """Take the steps that `wakeful run` takes."""
        checked = self.project.ask_gates("check", **self._settings)
        assert checked["status"] == "done", checked["message"]
        self.project.activate(**self._settings)
        prepared = self.project.ask_gates("prepare", check=checked["id"])
        assert prepared["status"] == "done", prepared["message"]


class BranchWorkload(Workload):
    def __init__(self, project, user_class, random, tasks, **options):
        backlog = Backlog(project.scripts, random, tasks)
        project.repository.commit(backlog.first_files())
        super().__init__(project, backlog, user_class(project), random, **options)

    def check(self):
        """Check the night's result, and that it can be merged with all that the user committed."""
        project = self.project
        self._check_statuses()
        if project.ask_gates("merge")["status"] == "failed":
            # The user's commit came after the last landing, so only another run finds its conflict.
            self._start_run()
            project.wait(lambda: not (self.user.attend() or project.get()["busy"]))
            self._check_statuses()
        merged = project.ask_gates("merge")
        assert merged["status"] == "done", merged["message"]
        self.user.git("merge-base", "--is-ancestor", "main", TARGET)
        self._check_content(TARGET, guarantees.accepted_notes(project, self.user))
        audit.audit(project)
        guarantees.check_history(project, self.backlog, self.user)


class PullRequestWorkload(Workload):
    def __init__(self, project, hosted, random, tasks, **options):
        backlog, self._hosted = Backlog(project.scripts, random, tasks), hosted
        hosted.commit("main", backlog.first_files())
        super().__init__(project, backlog, Maintainer(project, hosted), random, **options)

    def check(self):
        """Check that each done task came into base by one pull request of its own."""
        project = self.project
        self._check_statuses()
        done = [key for key, status in project.statuses().items() if status == "done"]
        pulls = sorted((pull.branch, pull.state) for pull in self._hosted.pulls())
        assert pulls == sorted((f"wakeful/task/{key}", "merged") for key in done), pulls
        assert set(self._hosted.branches()) == {"main", *(branch for branch, _ in pulls)}
        notes = guarantees.accepted_notes(project, self.user)
        self._check_content("main", [*notes, *self.user.reviews.values()])
        audit.audit_work(project, self._hosted.bare)
        guarantees.check_history(project, self.backlog, self.user)
