"""Notices whenever a project needs a person, helps it on, and says whether that was to be expected.

The manual names three causes: a full disk, an interrupted round with `on_interrupt = "block"`, and
a retry that is interrupted too. Any other fails the soak.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta

FULL_DISK = "a full disk"
_DISK_AFTERMATH = timedelta(seconds=15)
_LAST_ROUNDS = """
    SELECT ending, started_at, changed_at FROM rounds r JOIN tasks t ON t.id = r.task
    WHERE project = $1 AND key = $2 ORDER BY number DESC LIMIT 2"""


class Stoppages:
    def __init__(self, project, retries, full_disks):
        """`full_disks` is kept up to date with when each filling of the disk began and ended."""
        self.expected, self.unexpected = Counter(), []
        self._project, self._retries, self._full_disks = project, retries, full_disks
        self._had_ended = False

    def undo(self):
        """Unblock, rearm and reactivate. Return whether the project was, or still is, held up."""
        project, found = self._project, []
        for task in project.get("tasks", status="blocked"):
            key, reason = task["key"], task["blocked"]["reason"]
            if "Hopeless" not in reason:
                cause = self._explain_block(key)
                if project.request("POST", f"tasks/{key}/unblock").is_success:
                    found.append((cause, f"{key} was blocked: {reason}"))
        for agent in project.get("agents"):
            name, is_tripped = agent["name"], agent["state"] == "idle_tripped"
            if is_tripped and project.request("POST", f"agents/{name}/rearm").is_success:
                found.append((self._explain_now(), f"{name} tripped: {agent['reason']}"))
        view = project.get()
        if view["status"] == "paused":
            project.post("activate", **{name: view["settings"][name] for name in view["origins"]})
            found.append((self._explain_now(), f"It was paused: {view['reason']}"))
        # This is where `wakeful run` would have exited, with work under way.
        has_ended = not view["busy"] and bool(view["counts"].keys() & {"in_progress", "in_review"})
        if has_ended and not self._had_ended:
            found.append((self._explain_now(), f"The run ended: {view['landing_waits']}"))
        self._had_ended = has_ended

        for cause, what in found:
            if cause:
                self.expected[cause] += 1
            else:
                self.unexpected.append(f"{project.name}: {what}")
                print(f"UNEXPECTED: {self.unexpected[-1]}", flush=True)
        return bool(found or view["landing_waits"] or view["cannot_follow"])

    def _explain_block(self, key):
        rounds = self._project.stack.sql(_LAST_ROUNDS, self._project.id, key)
        endings = [row["ending"] for row in rounds]
        if not self._retries and endings[0] == "interrupted":
            return 'an interruption, with on_interrupt = "block"'
        if endings == ["interrupted", "interrupted"]:
            return "a retry that was interrupted too"
        return self._full_disk_during(rounds[0]["started_at"], rounds[0]["changed_at"])

    def _explain_now(self):
        now = datetime.now(UTC)
        return self._full_disk_during(now - _DISK_AFTERMATH, now)

    def _full_disk_during(self, start, end):
        overlaps = any(start <= ended and began <= end for began, ended in self._full_disks)
        return FULL_DISK if overlaps else None
