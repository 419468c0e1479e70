"""A seeded backlog with its scripted coder, reviewer and tests, and the check of its result."""

import json

from tests.soak.stoppages import Stoppages
from tests.soak.user import HOT_FILE, TARGET, User
from tests.support.audit import audit
from tests.support.project import Project

_APPROVAL = {"points": [{"point": "Works", "met": True, "why": "Read it."}], "verdict": "approve"}
_REVIEWER = f"""
if [ -n "$WAKEFUL_REVIEW_FILE" ]; then
    [ -e "$C/reviewer-down" ] && result '{{"retry_after_seconds": 2}}' && exit 75
    rm "$C/reviewer-crashes" 2> /dev/null && exit 1
    echo '{json.dumps(_APPROVAL)}' > "$WAKEFUL_REVIEW_FILE"
    exit
fi
"""
# Each round writes a marker file and logs that, so the check can find the file in the saved work.
# `sign FILE` keeps both sides of any conflict in the file, and adds the task's key if it is absent.
_CODER = """
mkdir -p marks && echo "$R" > "marks/$K.$R" && echo "$K $R" >> "$C/marked" || exit 1
sign() {
    touch "$1" && { grep -v "^[<=>]" "$1"; grep -qx "$K" "$1" || echo "$K"; } > "$K.new" || exit 1
    mv "$K.new" "$1" || exit 1
}
work() { sign "$K.txt"; }
"""
_KINDS = {
    "plain": (70, "sleep 0.3; work"),
    "slow": (5, "work; sleep 3"),
    "corrected": (8, 'work; if [ "$R" = 1 ]; then touch "$K.bad"; else rm -f "$K.bad"; fi'),
    "hot": (15, f"work; sign {HOT_FILE}"),
    "hopeless": (2, "echo Hopeless; exit 1"),
}
# About one tree in ten fails the first time that it is tested, with no per-test results.
_FLAKY_TESTS = """
tree=$(ls -R | cksum | cut -d " " -f 1)
[ $((tree % 10)) = 0 ] && mkdir "$C/flaked/$tree" 2> /dev/null && echo Unlucky && exit 1
"""


class Workload:
    def __init__(self, stack, folder, control, random, *, tasks, batches, retries, full_disks):
        self.project = project = Project(stack, folder, control=control)
        self.user, self.stoppages = User(project), Stoppages(project, retries, full_disks)
        self.kinds, backlog = {}, []
        for number in range(tasks):
            key = f"t{number}"
            (kind,) = random.choices(list(_KINDS), [weight for weight, _ in _KINDS.values()])
            earlier = [k for k in list(self.kinds)[-8:] if self.kinds[k] != "hopeless"]
            after = random.sample(earlier, min(len(earlier), random.choice([0, 0, 0, 1, 2])))
            story, module = f"s{number * batches // tasks}", random.choice(["main", "main", "web"])
            backlog.append(
                {"key": key, "title": key, "after": after, "story": story, "module": module}
            )
            project.scripts.write(key, _REVIEWER + _CODER + _KINDS[kind][1])
            self.kinds[key] = kind
        (control / "flaked").mkdir()
        project.scripts.write("tests", _FLAKY_TESTS)
        stories = [{"key": f"s{n}", "title": f"s{n}", "ready": False} for n in range(batches)]
        project.post("import", backlog={"source": "soak", "tasks": backlog, "stories": stories})
        on_interrupt = "retry" if retries else "block"
        self._settings = {"agents": 2, "review": "coder", "on_interrupt": on_interrupt}
        self._start_run()

    def count_flaky_failures(self):
        return len(list((self.project.scripts.folder / "flaked").iterdir()))

    def check(self):
        """Check the night's result, and that it can be merged with all that the user committed."""
        project = self.project
        expected = {
            key: "blocked" if kind == "hopeless" else "done" for key, kind in self.kinds.items()
        }
        assert project.statuses() == expected
        if project.ask_gates("merge")["status"] == "failed":
            # The user's commit came after the last landing, so only another run finds its conflict.
            self._start_run()
            assert project.settle() == expected
        merged = project.ask_gates("merge")
        assert merged["status"] == "done", merged["message"]
        project.repository.git("merge-base", "--is-ancestor", "main", TARGET)

        done = [key for key in expected if expected[key] == "done"]
        wanted = [(f"{key}.txt", key) for key in done] + self.user.lines
        wanted += [(HOT_FILE, key) for key in done if self.kinds[key] == "hot"]
        listing = project.repository.git(
            "grep", "-e", "", TARGET, "--", "*.txt", "*.md", ":!README.md"
        )
        found = [tuple(line.split(":", 2)[1:]) for line in listing.splitlines()]
        assert sorted(found) == sorted(wanted), set(found) ^ set(wanted)
        assert not [name for name in project.repository.files() if name.endswith(".bad")]
        project.wait(lambda: not self._marks_not_saved())
        audit(project)

    def _start_run(self):
        """Take the steps that `wakeful run` takes."""
        checked = self.project.ask_gates("check", **self._settings)
        assert checked["status"] == "done", checked["message"]
        self.project.activate(**self._settings)
        prepared = self.project.ask_gates("prepare", check=checked["id"])
        assert prepared["status"] == "done", prepared["message"]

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
