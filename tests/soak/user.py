"""The ordinary things that a project's user does during the night, and takes back a while later."""

import time
from typing import ClassVar

from tests.soak.backlog import HOT_FILE

TARGET = "wakeful/integration"
LONGEST_SECONDS = 20
"""How long a state lasts at most."""


class User:
    """What every user does, however the work is delivered. `git` runs where the branches are."""

    WEIGHTS: ClassVar = {"commit_green": 3, "revise": 5, "reviewer_outage": 1, "reviewer_crash": 1}

    def __init__(self, project, git):
        self.lines = []
        """Each file and line that the user has committed to base, and not taken back."""
        self.notes = {}
        """The file that each revision asks for, and whether the api confirmed the request."""
        self._project, self.git = project, git
        self._actions = 0
        self._due = {}
        self._base = git("rev-parse", "main")

    def act(self, kind, chance):
        """Do one thing. `chance` is between 0 and 1, and picks a task or a duration."""
        self._actions += 1
        if undo := getattr(self, f"_{kind}")(chance):
            self._due[undo] = time.monotonic() + chance * LONGEST_SECONDS

    def attend(self, *, everything=False):
        """Approve holds, and take back what has lasted long enough. Return whether work waits.

        A step that raises is tried again next time.
        """
        for step, due in list(self._due.items()):
            if everything or time.monotonic() >= due:
                step()
                self._due.pop(step, None)
        query = "SELECT id FROM approvals WHERE project = $1 AND status = 'waiting'"
        waiting = self._project.stack.sql(query, self._project.id)
        for (id,) in waiting:
            self._project.request("POST", f"approvals/{id}/approve", json={})
        return bool(waiting)

    def check_base(self):
        assert self.git("rev-parse", "main") == self._base, "Base moved, and no person moved it."

    def _commit_green(self, _):
        self._commit_line(f"notes/{self._actions}.md")

    def _revise(self, chance):
        query = """SELECT key FROM tasks WHERE project = $1 AND status IN ('done', 'approved')
                   AND revises IS NULL ORDER BY changed_at DESC LIMIT 4"""
        if keys := self._project.stack.sql(query, self._project.id):
            (key,) = keys[int(chance * len(keys))]
            name = f"asked-{key}-{self._actions}.md"
            self.notes[name] = False
            body = {"note": f"Write {name} too."}
            answer = self._project.request("POST", f"tasks/{key}/revise", json=body)
            self.notes[name] = answer.is_success

    def _reviewer_outage(self, _):
        (self._project.scripts.folder / "reviewer-down").touch()
        return self._end_outage

    def _end_outage(self):
        (self._project.scripts.folder / "reviewer-down").unlink()

    def _reviewer_crash(self, _):
        (self._project.scripts.folder / "reviewer-crashes").touch()

    def _commit_line(self, name):
        exists = self.git("ls-tree", "main", "--", name)
        before = self.git("show", f"main:{name}") + "\n" if exists else ""
        line = f"The user's line {self._actions}"
        self._commit({name: f"{before}{line}\n"})
        self.lines.append((name, line))

    def _commit(self, files):
        self.check_base()
        self._base = self._commit_to_base(files)


class BranchUser(User):
    """The user of a project whose work lands on the target."""

    WEIGHTS: ClassVar = User.WEIGHTS | {
        "commit_red": 2,
        "commit_conflict": 3,
        "commit_to_hot_file": 1,
    }

    def __init__(self, project):
        super().__init__(project, project.repository.git)
        self._repository = project.repository

    def _commit_conflict(self, chance):
        """Write the file of a task that has landed."""
        landed = [key for key in self._repository.landed() if "-" not in key] or ["t0"]
        self._commit_line(f"{landed[int(chance * len(landed))]}.txt")

    def _commit_to_hot_file(self, _):
        self._commit_line(HOT_FILE)

    def _commit_red(self, _):
        self._commit({"mine.bad": f"{self._actions}\n"})
        return self._fix_base

    def _fix_base(self):
        self._commit({"mine.bad": None})

    def _switch_back(self):
        self.git("switch", "--quiet", "--force", "main")

    def _commit_to_base(self, files):
        self._switch_back()
        return self._repository.commit(files)


class FolderUser(BranchUser):
    """A user whose own folder is the remote."""

    WEIGHTS: ClassVar = BranchUser.WEIGHTS | {"check_out_target": 3, "move_folder": 2}

    def _check_out_target(self, _):
        if self._repository.tip():
            self.git("switch", "--quiet", "--force", TARGET)
        return self._switch_back

    def _move_folder(self, _):
        path = self._repository.path
        self._repository.path = path.rename(path.with_name(f"moved {self._actions}"))
        return self._report_move

    def _report_move(self):
        """Do what `wakeful run` does at once, or any command in the new folder does later."""
        body = {"old": self._project.get()["repo"], "new": str(self._repository.path)}
        # An earlier try whose answer was lost may arrive at any time, so only the result counts.
        answer = self._project.request("POST", "move", json=body)
        if self._project.get()["repo"] != body["new"]:
            raise ConnectionError(answer.text)
