"""Records a real night's work as SQL and a git bundle, and loads it onto another stack."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

from tests.forges.github_server import GitHubHosted
from tests.forges.loopback import FakeForgeServer
from tests.pulls.forge_project import ForgeProject
from tests.release import ROOT
from tests.support.project import Project
from tests.support.repository import Repository, Scripts
from tests.support.stack import TOKEN, Stack
from wakeful_cli.launcher.programs import postgres_client

FOLDER, FORGE, HOST = "/srv/night", "forge.example", "a-host"
"""The placeholders that the stored files have for this machine's folder, forge and host name."""

BACKLOG = """\
## Faster search
- [ ] Parse the query once
  id: parse
- [ ] Cache the parsed query
  Keep the last 1,000.
  id: cache
  after: parse
  check: test -e cache.txt
- [ ] Rank the results
  id: rank
  module: søk
  priority: high
- [ ] Describe the cache
  id: describe
  after: cache
- [ ] Search by colour
  id: colour

## Export to PDF (draft)
- [ ] Export a page
  id: export
"""
CODERS = {
    "parse": 'work; if [ "$R" = 1 ]; then touch parse.bad; else rm parse.bad; fi; echo Parsed.\n'
    """result '{"cost_micros": 120000}'""",
    "cache": "echo half > cache.txt; echo Stuck.; exit 1",
    "rank": """work; result '{"question": "By date, or by score?"}'""",
    "flag": """work; result '{"question": '""",
    "remove": "sed -i '3,$d' test_shop.py",
    "label": """case $R in
    1) work; result '{"summary": "Labelled.", "follow_ups": [{"title": "Translate"}]}' ;;
    2) echo bold >> label.txt ;;
    3) echo red >> label.txt; result '{"question": "Which red?"}' ;;
    esac""",
}
TESTS = """\
def test_kept():
    assert len("ab") == 2


def test_obsolete():
    assert sorted([2, 1]) == [1, 2]
"""
_LISTS = ("stories", "tasks", "agents", "approvals", "events", "backlogs")


def record(folder, copy):
    """Run a night in the scratch `folder`, and write its database and repository to `copy`."""
    stack, forge = Stack(folder / "stack"), FakeForgeServer(GitHubHosted)
    stack.folder.mkdir()
    try:
        stack.start()
        shop = _work_in_a_folder(stack, folder / "shop")
        on_forge = _work_on_a_forge(stack, forge.host(folder / "owner"), folder / "team")
        token = stack.http.post(f"{stack.api.url}/v1/tokens", json={"name": "ci"}).json()["token"]
        _leave_a_task_in_review(stack, shop)
        answers = {route: get_answer(stack, route) for route in _routes(shop, on_forge)}
        kept = {"project": shop.name, "token": token, "backlog": BACKLOG, "answers": answers}
        texts = {
            "database.sql": _dump(stack),
            "night.json": json.dumps(kept, indent=1, ensure_ascii=False) + "\n",
        }
    finally:
        stack.close()
        forge.stop()
    address = on_forge.hosted.address.root.removeprefix("http://")
    for name, text in texts.items():
        text = text.replace(str(folder), FOLDER).replace(address, FORGE)
        text = text.replace(bytes(folder).hex(), FOLDER.encode().hex())
        text = re.sub(rf"\b{re.escape(socket.gethostname())}(?=/[0-9a-f]{{8}}\b)", HOST, text)
        for local in (str(folder), str(ROOT), f"{Path.home()}/", sys.prefix, address):
            assert local not in text, f"{name} names {local}"
            assert local.encode().hex() not in text, f"{name} holds {local} as bytes"
        (copy / name).write_text(text)
    shop.repository.git(
        "bundle", "create", "--quiet", str(copy / "repository.bundle"), "--branches"
    )


def _work_in_a_folder(stack, folder):
    shop = Project(stack, folder)
    for key, script in CODERS.items():
        shop.scripts.write(key, script)
    _flag_hold_and_revise(shop)
    import_backlog(shop, BACKLOG)
    shop.post("tasks/colour/cancel")
    shop.run(max_gate_corrections=2)
    shop.set(autonomy="manual")
    shop.add("rename")
    assert shop.settle() == {
        "parse": "done",
        "cache": "blocked",
        "rank": "blocked",
        "describe": "todo",
        "colour": "cancelled",
        "export": "todo",
        "rename": "approved",
        "flag": "done",
        "remove": "approved",
        "label": "blocked",
        "translate": "todo",
    }
    return shop


def _flag_hold_and_revise(shop):
    """Leave an accepted flag, a hold, a follow-up, a plan's cost, and one of two revisions open."""
    shop.repository.commit({"test_shop.py": TESTS})
    shop.request("PUT", f"planning-costs/{uuid4()}", json={"cost_micros": 30000}).raise_for_status()
    for key in ("flag", "remove", "label"):
        shop.add(key)
    shop.run()
    shop.post("tasks/flag/accept")
    for note in ("Make it bold.", "Make it red."):
        shop.ask_gates("tasks/label/revise", note=note)
        shop.settle()


def _work_on_a_forge(stack, hosted, folder):
    on_forge = ForgeProject(stack, hosted, folder)
    on_forge.add("offer")
    assert on_forge.run() == {"offer": "approved"}
    return on_forge


def _leave_a_task_in_review(stack, shop):
    stack.gates.stop()
    shop.add("sort")
    shop.until("sort", "in_review")
    shop.wait(lambda: not stack.sql("SELECT FROM outbox UNION ALL SELECT FROM leases"))
    stack.run_only(["api"])


def _routes(*projects):
    yield "tokens"
    for project in projects:
        yield f"projects/{project.name}"
        yield from (f"projects/{project.name}/{name}" for name in _LISTS)
        for key in project.statuses():
            for part in ("", "/diff", "/logs"):
                yield f"projects/{project.name}/tasks/{key}{part}"


def get_answer(stack, route):
    """Return what the api answers to a GET, without the parts that change with time."""
    response = stack.http.get(f"{stack.api.url}/v1/{route}").raise_for_status()
    if route.endswith("/diff"):
        return response.text
    body = response.json()
    if isinstance(body, dict):
        # This figure covers the last 24 hours, so it changes with time.
        body.pop("day_cost_micros", None)
    return body


def import_backlog(project, text):
    (project.repository.path / "TODO.md").write_text(text)
    done = subprocess.run(
        [sys.executable, "-m", "wakeful_cli", "task", "import", "TODO.md", "--json"],
        cwd=project.repository.path,
        env=project.stack.variables()
        | {"WAKEFUL_API_URL": project.stack.api.url, "WAKEFUL_TOKEN": TOKEN},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _dump(stack):
    command = [postgres_client("pg_dump"), "--no-owner", "--no-privileges", stack.postgres.url]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    # One version of Postgres does not know all the settings of another's pg_dump.
    return re.sub(r"^(--.*|SET (?!client_encoding).*|\\(un)?restrict .*|)\n", "", text, flags=re.M)


class StoredProject(Project):
    """Loads the recorded night's project into a stack whose services have not started yet."""

    def __init__(self, stack, folder, copy, forge):
        def read(name):
            return (copy / name).read_text().replace(FOLDER, str(folder)).replace(FORGE, forge)

        load = [postgres_client("psql"), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
        done = subprocess.run(
            [*load, stack.postgres.url], input=read("database.sql"), text=True, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        self.stack, self.recorded = stack, json.loads(read("night.json"))
        self.version = copy.name
        self.name = self.recorded["project"]
        self.id, remote = stack.sql("SELECT id, remote FROM projects WHERE name = $1", self.name)[0]
        self.scripts = Scripts(folder / "shop/control")
        self.repository = Repository(Path(remote))
        bundle = str(copy / "repository.bundle")
        self.repository.git("fetch", "--update-head-ok", bundle, "+refs/heads/*:refs/heads/*")
