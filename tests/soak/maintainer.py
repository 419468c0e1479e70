"""The user of a project on a forge, who reviews and merges its pull requests during the night."""

from collections import Counter
from typing import ClassVar

from tests.soak.user import User

_READY = """
    SELECT key FROM tasks WHERE project = $1 AND status = 'approved'
    AND NOT EXISTS (SELECT FROM approvals WHERE task = tasks.id AND status = 'waiting')"""
_METHODS = ("squash", "merge", "rebase")


class Maintainer(User):
    WEIGHTS: ClassVar = User.WEIGHTS | {"request_changes": 4}

    def __init__(self, project, hosted):
        super().__init__(project, hosted.bare_git)
        self.reviews = {}
        """The file that the review of each pull request asks for."""
        self._hosted, self._will_review = hosted, False

    def attend(self, *, everything=False):
        """Also review or merge one pull request that is ready."""
        waits = super().attend(everything=everything)
        opened = [pull for pull in self._hosted.pulls() if pull.state == "open"]
        twice = [name for name, n in Counter(pull.branch for pull in opened).items() if n > 1]
        assert not twice, f"{twice} have several open pull requests."
        ready = {key for (key,) in self._project.stack.sql(_READY, self._project.id)}
        for pull in opened:
            key = pull.branch.removeprefix("wakeful/task/")
            with self._hosted.lock:
                if key in ready and self._is_ready(pull.number) and self._decide(pull, key):
                    break
        # A merged task stays `approved` until the next poll.
        return waits or bool(opened or ready)

    def _is_ready(self, number):
        self._hosted.follow_branches()
        pull = self._hosted.requests[number]
        if (name := self.reviews.get(number)) and not self.git("ls-tree", pull.head, "--", name):
            return False
        state, _ = self._hosted.statuses(pull.head).get("wakeful/qa", (None, None))
        return (pull.state, pull.base, state) == ("open", "main", "success")

    def _decide(self, pull, key):
        if self._will_review and pull.number not in self.reviews:
            self._will_review = False
            name = self.reviews[pull.number] = f"asked-{key.partition('-')[0]}-0{pull.number}.md"
            self._hosted.request_changes(pull.number, f"Write {name} too.")
            return True
        self.check_base()
        try:
            self._base = self._hosted.merge(pull.number, _METHODS[pull.number % len(_METHODS)])
        except AssertionError as refusal:
            if "CONFLICT" not in str(refusal):
                raise
            # A forge would not offer this merge. Wakeful must notice, and send the task back.
            if "could not apply" in str(refusal):
                self._hosted.git("rebase", "--abort")
            self._hosted.git("reset", "--quiet", "--hard")
            return False
        return True

    def _request_changes(self, _):
        self._will_review = True

    def _commit_to_base(self, files):
        return self._hosted.commit("main", files)
