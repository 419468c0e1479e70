"""A seeded backlog, its scripted coder, and a user who unblocks what a fault has stopped."""

from tests.support.audit import audit
from tests.support.project import Project

# Each round writes a marker file and logs that, so the check can find the file in the saved work.
_MARK = 'mkdir -p marks && echo "$R" > "marks/$K.$R" && echo "$K $R" >> "$C/marked" || exit 1\n'
_KINDS = {
    "plain": (80, "sleep 0.3; work"),
    "slow": (5, "work; sleep 3"),
    "corrected": (8, 'work; if [ "$R" = 1 ]; then touch "$K.bad"; else rm -f "$K.bad"; fi'),
    "contended": (5, 'work; { grep -v "^[<=>]" README.md; echo "$K"; } > t && mv t README.md'),
    "hopeless": (2, "echo Hopeless; exit 1"),
}


class Workload:
    def __init__(self, stack, folder, control, random, *, tasks, batches):
        self.project = Project(stack, folder, control=control)
        self.kinds, self.unblocked, self.rearmed = {}, 0, 0
        backlog = []
        for number in range(tasks):
            key = f"t{number}"
            (kind,) = random.choices(list(_KINDS), [weight for weight, _ in _KINDS.values()])
            earlier = [k for k in list(self.kinds)[-8:] if self.kinds[k] != "hopeless"]
            after = random.sample(earlier, min(len(earlier), random.choice([0, 0, 0, 1, 2])))
            story, module = f"s{number * batches // tasks}", random.choice(["main", "main", "web"])
            backlog.append(
                {"key": key, "title": key, "after": after, "story": story, "module": module}
            )
            self.project.scripts.write(key, _MARK + _KINDS[kind][1])
            self.kinds[key] = kind
        stories = [{"key": f"s{n}", "title": f"s{n}", "ready": False} for n in range(batches)]
        settings = {"agents": 2, "on_interrupt": random.choice(["block", "retry"])}
        self.project.post(
            "import",
            backlog={"source": "soak", "tasks": backlog, "stories": stories},
            activate=settings,
        )

    def undo_stoppages(self):
        """Unblock, rearm and reactivate as a user would. Return whether anything was stopped."""
        project, before = self.project, self.unblocked + self.rearmed
        for task in project.get("tasks", status="blocked"):
            if "Hopeless" not in task["blocked"]["reason"]:
                self.unblocked += project.request("POST", f"tasks/{task['key']}/unblock").is_success
        for agent in project.get("agents"):
            if agent["state"] == "idle_tripped":
                self.rearmed += project.request("POST", f"agents/{agent['name']}/rearm").is_success
        view = project.get()
        if view["status"] == "paused":
            project.post("activate", **{name: view["settings"][name] for name in view["origins"]})
        waits = view["status"] == "paused" or view["landing_waits"]
        return bool(waits) or self.unblocked + self.rearmed > before

    def check(self):
        project = self.project
        expected = {
            key: "blocked" if kind == "hopeless" else "done" for key, kind in self.kinds.items()
        }
        assert project.statuses() == expected
        files = project.repository.files()
        assert {f"{key}.txt" for key in expected if expected[key] == "done"} <= files
        assert not [name for name in files if name.endswith(".bad")]
        project.wait(lambda: not self._marks_not_saved())
        audit(project)

    def _marks_not_saved(self):
        rows = self.project.stack.sql(
            """SELECT key, number FROM rounds r JOIN tasks t ON t.id = r.task
               JOIN bundles b ON b.project = t.project AND b.commit = r.commit
               WHERE t.project = $1 AND 0 < position(
                   convert_to('b/marks/' || key || '.' || number, 'UTF8') IN patch)""",
            self.project.id,
        )
        marked = (self.project.scripts.folder / "marked").read_text().splitlines()
        return set(marked) - {f"{key} {number}" for key, number in rows}
