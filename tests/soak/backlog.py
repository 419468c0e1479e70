"""A seeded backlog, with the scripts that stand in for its coders, its reviewer and its tests."""

import json

HOT_FILE = "CHANGELOG.md"
_APPROVAL = {"points": [{"point": "Works", "met": True, "why": "Read it."}], "verdict": "approve"}
_REVIEWER = f"""
if [ -n "$WAKEFUL_REVIEW_FILE" ]; then
    [ -e "$C/reviewer-down" ] && result '{{"retry_after_seconds": 2}}' && exit 75
    rm "$C/reviewer-crashes" 2> /dev/null && exit 1
    echo '{json.dumps(_APPROVAL)}' > "$WAKEFUL_REVIEW_FILE"
    exit
fi
"""
# Each round writes a marker file and logs that, so the audit can find the file in the saved work.
# `sign FILE` keeps both sides of any conflict in the file, and adds the task's key if it is absent.
# It writes once, so that a disk that is full for a moment cannot drop some of the lines.
# A note of the user's names a file, which the coder then writes. A fallback gets an argument.
_CODER = """
mkdir -p marks && echo "$R" > "marks/$K.$R" && echo "$K $R" >> "$C/marked" || exit 1
sign() {
    lines=$(grep -sv "^[<=>]" "$1"; grep -sqx "$K" "$1" || echo "$K")
    echo "$lines" > "$K.new" && mv "$K.new" "$1" || exit 1
}
work() { sign "$K.txt"; }
for name in $(grep -o "asked-${K%%-*}-[0-9]*.md" "$C/prompts/$K.$R"); do
    echo Done > "$name" || exit 1
done
out_of_quota() { result '{"retry_after_seconds": 4}'; exit 75; }
"""
_FOLLOW_UP = r'result "{\"follow_ups\": [{\"title\": \"Proposed by $K\"}]}"'
_KINDS = {
    "plain": (45, "sleep 0.3; work"),
    "slow": (10, "work; sleep 3"),
    "corrected": (8, 'work; if [ "$R" = 1 ]; then touch "$K.bad"; else rm -f "$K.bad"; fi'),
    "hot": (13, f"work; sign {HOT_FILE}"),
    "hopeless": (2, "echo Hopeless; exit 1"),
    "held": (8, """work; sed -i '3,$d' "test_$K.py"; result '{"summary": "It is obsolete."}'"""),
    "limited": (8, '[ -n "$1" ] || out_of_quota; work'),
    "proposing": (6, f"work; {_FOLLOW_UP}"),
}
_OBSOLETE_TEST = """def test_kept_{0}():
    assert len('{0}') > 1


def test_obsolete_{0}():
    assert sorted([2, 1], key=str) != ['{0}']
"""
# About one tree in ten fails the first time that it is tested, with no per-test results. A tree
# that will pass is logged, so the audit can tell whether a pushed tree was tested.
_TESTS = """
tree=$(git write-tree) || exit 1
[ $((0x${tree%${tree#????}} % 10)) = 0 ] && mkdir "$C/flaked/$tree" 2> /dev/null && exit 1
ls *.bad > /dev/null 2>&1 || echo "$tree" >> "$C/passed"
"""


class Backlog:
    """Draws the tasks and writes their scripts. Each story has two tasks, and begins as a draft."""

    def __init__(self, scripts, random, count):
        self.kinds, self.tasks, self._scripts = {}, [], scripts
        names, weights = list(_KINDS), [weight for weight, _ in _KINDS.values()]
        for number, kind in enumerate(random.choices(names, weights, k=count)):
            key = f"t{number}"
            earlier = [k for k in list(self.kinds)[-8:] if self.kinds[k] != "hopeless"]
            after = random.sample(earlier, min(len(earlier), random.choice([0, 0, 0, 1, 2])))
            module = random.choice(["main", "main", "web"])
            fields = {"after": after, "story": f"s{number // 2}", "module": module}
            self.tasks.append({"key": key, "title": key, **fields})
            self.add(key, kind)
        self.stories = list(dict.fromkeys(task["story"] for task in self.tasks))
        # The default is for the tasks that Wakeful links to a revised one.
        scripts.write("default", _REVIEWER + _CODER)
        scripts.write("tests", _TESTS)
        (scripts.folder / "flaked").mkdir()

    def add(self, key, kind):
        self._scripts.write(key, _REVIEWER + _CODER + _KINDS[kind][1])
        self.kinds[key] = kind

    def of_kind(self, kind):
        return [key for key in self.kinds if self.kinds[key] == kind]

    def first_files(self):
        """Return the files that base must have before the work begins."""
        tests = {f"test_{key}.py": _OBSOLETE_TEST.format(key) for key in self.of_kind("held")}
        return tests | {"LICENSE": "Free.\n"}

    def as_import(self):
        stories = [{"key": key, "title": key, "ready": False} for key in self.stories]
        return {"source": "soak", "tasks": self.tasks, "stories": stories}
