"""A user's repository, and the scripts that stand in for its coder and its tests."""

import atexit
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

_USER = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "A User" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "user@example.com" for role in ("AUTHOR", "COMMITTER")},
}

# In a script, $C is the folder of `Scripts`, $K the task's key and $R the round. `work` writes
# KEY.txt. `pass NAME` records that it was reached, and waits while the test holds that name.
_FUNCTIONS = """
pass() { touch "$C/reached/$1"; while [ -e "$C/held/$1" ]; do sleep 0.05; done; }
"""
_CODER = """
K=$WAKEFUL_TASK_KEY R=$WAKEFUL_ROUND
cat > "$C/prompts/$K.$R"
echo "$K $R $WAKEFUL_AGENT $PWD" >> "$C/rounds"
result() { echo "$1" > "$WAKEFUL_RESULT_FILE"; }
work() { echo "$K" > "$K.txt"; }
if [ -e "$C/scripts/$K" ]; then . "$C/scripts/$K"; else . "$C/scripts/default"; fi
"""
_TESTS = """
pass tests
. "$C/scripts/tests"
for bad in *.bad; do [ -e "$bad" ] && echo "FAILED: $bad exists" && exit 1; done
exit 0
"""


@cache
def _first_commit(branch):
    """Make the repository that each new one is a copy of, which is cheaper than running git."""
    original = Repository.__new__(Repository)
    original.path = Path(tempfile.mkdtemp(prefix="wakeful-test-repository-"))
    atexit.register(shutil.rmtree, original.path)
    original.path.chmod(0o755)
    original.git("init", "--quiet", "--template=", f"--initial-branch={branch}")
    for folder in ("hooks", "info"):
        (original.path / ".git" / folder).mkdir()
    original.commit({"README.md": "A project.\n"}, "Begin")
    return original.path


class Repository:
    """A new git repository with one commit."""

    def __init__(self, path, branch="main"):
        self.path = path
        shutil.copytree(_first_commit(branch), path)
        # The copied index describes other files, which plumbing commands would take for edits.
        self.git("update-index", "--refresh")

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.path,
            env=os.environ | _USER,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout.strip()

    def commit(self, files, message="Edit by hand"):
        """Write the files, deleting those given as None, and commit."""
        for name, text in files.items():
            if text is None:
                (self.path / name).unlink()
            else:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self.path / name).write_text(text)
        self.git("add", "--all")
        options = ("-c", "maintenance.auto=false", "-c", "core.abbrev=no")
        summary = self.git(*options, "commit", "--message", message)
        return re.search(r" ([0-9a-f]{40,})\] ", summary)[1]

    def tip(self, branch="wakeful/integration"):
        return self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}") or None

    def files(self, branch="wakeful/integration"):
        return set(self.git("ls-tree", "-r", "--name-only", branch).splitlines()) - {"README.md"}

    def landed(self, base="main"):
        """Return the task of each commit on the target but not on base, or "" if it has none."""
        if not self.tip():
            return []
        trailer = "--format=>%(trailers:key=Wakeful-Task,valueonly,separator=+)"
        listing = self.git("log", "--reverse", trailer, f"{base}..wakeful/integration")
        return [line[1:] for line in listing.splitlines()]


class Scripts:
    """The shell scripts that stand in for a project's coder and its tests.

    By default the coder writes KEY.txt, and the tests fail if a file's name ends in .bad.
    """

    def __init__(self, folder):
        self.folder = folder
        for name in ("scripts", "prompts", "reached", "held"):
            (folder / name).mkdir(parents=True)
        start = f"C={shlex.quote(str(folder))}{_FUNCTIONS}"
        (folder / "coder").write_text(start + _CODER)
        (folder / "check").write_text(start + _TESTS)
        (folder / "rounds").touch()
        self.write("default", "work")
        self.write("tests", "")
        self.settings = {
            "coder_command": shlex.join(["sh", str(folder / "coder")]),
            "test": shlex.join(["sh", str(folder / "check")]),
            "setup": "none",
            "sandbox": "off",
        }

    def write(self, name, script):
        """Set the coder's script for a task's key or `default`, or add a step to the `tests`."""
        (self.folder / "scripts" / name).write_text(f"{script}\n")

    def hold(self, name):
        """Make scripts wait at `pass NAME` until the name is released."""
        (self.folder / "held" / name).touch()
        (self.folder / "reached" / name).unlink(missing_ok=True)

    def release(self, name="*"):
        for held in (self.folder / "held").glob(name):
            held.unlink()

    def reached(self, name):
        return (self.folder / "reached" / name).exists()

    def prompt(self, key, round):
        return (self.folder / "prompts" / f"{key}.{round}").read_text()

    def rounds(self):
        """Return the key, round, agent and folder of each run of the coder."""
        lines = (self.folder / "rounds").read_text().splitlines()
        return [tuple(line.split(" ", 3)) for line in lines]
