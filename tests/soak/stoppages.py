"""Notices whenever a project needs a person, helps it on, and says whether that was to be expected.

The manual names four causes: a full disk, an interrupted round with `on_interrupt = "block"`, a
retry that is interrupted too, and too many blocks or holds in a row. Any other fails the soak.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta

FULL_DISK = "a full disk"
STREAK = "a breaker that holds and blocks had tripped"
_DISK_AFTERMATH = timedelta(seconds=15)
_BLOCKED = """
    SELECT key, block_reason, changed_at, interruptions, ending, started_at FROM tasks t
    LEFT JOIN rounds r ON r.task = t.id AND r.number = t.rounds
    WHERE project = $1 AND status = 'blocked' AND block_reason NOT LIKE '%Hopeless%'"""
_TRIPPED = "SELECT name, reason FROM agents WHERE project = $1 AND state = 'idle_tripped'"


class Stoppages:
    def __init__(self, project, retries, full_disks):
        """`full_disks` is kept up to date with when each filling of the disk began and ended."""
        self.expected, self.unexpected = Counter(), []
        self._project, self._retries, self._full_disks = project, retries, full_disks
        self._known = set()

    def undo(self):
        """Unblock, rearm and reactivate. Return whether the project is busy or held up."""
        project, found = self._project, {}
        blocked = project.stack.sql(_BLOCKED, project.id)
        for task in blocked:
            what = f"{task['key']} was blocked at {task['changed_at']}: {task['block_reason']}"
            found[what] = self._explain_block(task)
        tripped = project.stack.sql(_TRIPPED, project.id)
        for name, reason in tripped:
            # Each block is judged by itself, and the audit checks how the breaker counted them.
            cause = STREAK if "blocked or held" in reason else self._explain_now()
            found[f"{name} tripped: {reason}"] = cause
        view = project.get()
        if view["status"] == "paused":
            found[f"It was paused: {view['reason']}"] = self._explain_now()
        # This is where `wakeful run` would have exited, with work under way.
        if not view["busy"] and view["counts"].keys() & {"in_progress", "in_review"}:
            # Other faults can put off the retry that clears this reason.
            is_full = "No space left on device" in (view["landing_waits"] or "")
            cause = FULL_DISK if is_full else self._explain_now()
            found[f"The run ended: {view['landing_waits']}"] = cause
        self._record(found)

        for task in blocked:
            project.request("POST", f"tasks/{task['key']}/unblock")
        for name, _ in tripped:
            project.request("POST", f"agents/{name}/rearm")
        if view["status"] == "paused":
            project.post("activate", **{name: view["settings"][name] for name in view["origins"]})
        return bool(found or view["landing_waits"] or view["cannot_follow"] or view["busy"])

    def _record(self, found):
        """Count each stoppage once, although a fault may keep it from being undone at once."""
        for what, cause in found.items():
            if what in self._known:
                continue
            if cause:
                self.expected[cause] += 1
            else:
                self.unexpected.append(f"{self._project.name}: {what}")
                print(f"UNEXPECTED: {self.unexpected[-1]}", flush=True)
        self._known = set(found)

    def _explain_block(self, task):
        if task["ending"] == "interrupted" and not self._retries:
            return 'an interruption, with on_interrupt = "block"'
        if task["ending"] == "interrupted" and task["interruptions"] > 1:
            return "a retry that was interrupted too"
        return self._full_disk_during(task["started_at"] or task["changed_at"], task["changed_at"])

    def _explain_now(self):
        now = datetime.now(UTC)
        return self._full_disk_during(now - _DISK_AFTERMATH, now)

    def _full_disk_during(self, start, end):
        overlaps = any(start <= ended and began <= end for began, ended in self._full_disks)
        return FULL_DISK if overlaps else None
