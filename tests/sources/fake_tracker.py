"""The state of a fake tracker, and what people do in it. Each subclass adds one vendor's API."""

import secrets
import threading
from types import SimpleNamespace as Record

from tests.forges.hosted import BOT, COLLABORATOR
from tests.forges.loopback import LoopbackServer, Reply

PAGE_SIZE = 2
"""A server may send fewer items than were asked for, and so every list here takes several pages."""
STATUSES = {
    "To Do": "new",
    "Blocked": "started",
    "In Progress": "started",
    "In Review": "started",
    "Won't Do": "dropped",
    "Done": "done",
}


class FakeTracker:
    """`violations` collects what did not fit the vendor's schema. Any fails the test."""

    def __init__(self):
        self.issues, self.statuses, self.violations = {}, dict(STATUSES), []
        self.token = self.valid_token = f"{self.token_prefix}{secrets.token_hex(16)}"
        self.fault, self._loses_answer = None, False
        self._lock = threading.RLock()
        self.server = LoopbackServer(self._answer)

    def _answer(self, request):
        with self._lock:
            if self.fault:
                return self.fault
            count = sum(len(issue.comments) for issue in self.issues.values())
            reply = self.answer(request)
            if self._loses_answer and sum(len(i.comments) for i in self.issues.values()) > count:
                self._loses_answer = False
                return None
            return reply

    def refuse(self, problem):
        self.violations.append(problem)
        raise Reply(400, {"errors": [{"message": str(problem)}]})

    def create(self, title, body="", labels=("wakeful",), **more):
        with self._lock:
            key = f"ENG-{len(self.issues) + 1}"
            usual = {"priority": None, "blockers": [], "related": [], "parent": None, "epic": False}
            usual |= {"status": "To Do", "rank": len(self.issues), "comments": [], "history": []}
            self.issues[key] = Record(
                key=key, title=title, body=body, labels=labels, **usual | more
            )
        return key

    def set_status(self, key, status):
        self.issues[key].status = status
        self.issues[key].history.append(status)

    def close(self, key):
        self.set_status(key, "Done")

    def is_open(self, key):
        return self.statuses[self.issues[key].status] in ("new", "started")

    def reply(self, key, text, by=COLLABORATOR):
        with self._lock:
            self.issues[key].comments.append(Record(author=by, body=text))

    def count_comments(self, key):
        return sum(comment.author == BOT for comment in self.issues[key].comments)

    def revoke(self):
        self.valid_token = "another"

    def lose_answer_to_comment(self):
        self._loses_answer = True
