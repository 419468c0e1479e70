"""The ordinary things that a project's user does during the night, and takes back a while later."""

import time

TARGET = "wakeful/integration"
HOT_FILE = "CHANGELOG.md"
WEIGHTS = {
    "commit_green": 4,
    "commit_red": 3,
    "commit_conflict": 3,
    "commit_to_hot_file": 1,
    "check_out_target": 3,
    "move_folder": 2,
    "reviewer_outage": 2,
    "reviewer_crash": 2,
}
LONGEST_SECONDS = 30
"""How long a state lasts at most. A project's turn comes about this often, so states overlap."""


class User:
    def __init__(self, project):
        self.lines = []
        """Each file and line that the user has committed to base, and not taken back."""
        self._project, self._repository = project, project.repository
        self._registered = str(project.repository.path)
        self._actions = 0
        self._due = {}

    def act(self, kind, chance):
        """Do one thing. `chance` is between 0 and 1, and picks a task or a duration."""
        self._actions += 1
        if undo := getattr(self, f"_{kind}")(chance):
            self._due[undo] = time.monotonic() + chance * LONGEST_SECONDS

    def undo(self, *, everything=False):
        """Take back what has lasted long enough. A step that raises is tried again next time."""
        for step, due in list(self._due.items()):
            if everything or time.monotonic() >= due:
                step()
                self._due.pop(step, None)

    def _commit_green(self, _):
        self._commit_line(f"notes/{self._actions}.md")

    def _commit_conflict(self, chance):
        """Write the file of a task that has landed."""
        landed = self._repository.landed() or ["t0"]
        self._commit_line(f"{landed[int(chance * len(landed))]}.txt")

    def _commit_to_hot_file(self, _):
        self._commit_line(HOT_FILE)

    def _commit_red(self, _):
        self._commit({"mine.bad": f"{self._actions}\n"})
        return self._fix_base

    def _fix_base(self):
        self._commit({"mine.bad": None})

    def _check_out_target(self, _):
        if self._repository.tip():
            self._repository.git("switch", "--quiet", "--force", TARGET)
        return self._switch_back

    def _switch_back(self):
        self._repository.git("switch", "--quiet", "--force", "main")

    def _move_folder(self, _):
        path = self._repository.path
        self._repository.path = path.rename(path.with_name(f"moved {self._actions}"))
        return self._report_move

    def _report_move(self):
        """Do what `wakeful run` does at once, or any command in the new folder does later."""
        self._project.post("move", old=self._registered, new=str(self._repository.path))
        self._registered = str(self._repository.path)

    def _reviewer_outage(self, _):
        (self._project.scripts.folder / "reviewer-down").touch()
        return self._end_outage

    def _end_outage(self):
        (self._project.scripts.folder / "reviewer-down").unlink()

    def _reviewer_crash(self, _):
        (self._project.scripts.folder / "reviewer-crashes").touch()

    def _commit_line(self, name):
        self._switch_back()
        path, line = self._repository.path / name, f"The user's line {self._actions}"
        self._commit({name: f"{path.read_text() if path.exists() else ''}{line}\n"})
        self.lines.append((name, line))

    def _commit(self, files):
        self._switch_back()
        self._repository.commit(files)
