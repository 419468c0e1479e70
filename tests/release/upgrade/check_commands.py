"""Every command and flag in a release's manual answers today as it did in that release."""

import json
import re
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.release.manual import quoted, rows
from tests.release.night import BACKLOG, CODERS
from tests.release.upgrade.answers import differences, keep
from tests.release.upgrade.shopkeeper import first_document
from tests.support.waiting import until
from wakeful_cli.launcher.port import Port

pytestmark = pytest.mark.stack

_SERVERS = ("database_url", "nats_url", "token")
EVENING = """
doctor --install
task import TODO.md --dry-run --in-order
project add . --max-consecutive-blocked 2
task import TODO.md --no-in-order
project set agents=1 --task-budget 4 --unset until
project pause --reason Later
task cancel colour
task add Extra --key more --description More. --story faster-search --module main --after parse \
    --priority low --check true --allow test-removal
task add Fail --module søk
task add Fall --module søk
run TODO.md
"""
MORNING = """
status
report --all
events --task parse --after 1
task list --status blocked --module main
task show parse
task show cache
task diff parse
task logs parse --follow
task logs cache -f
story list
agent list
project list
project show shop
status --project shop
status --repo .
bus
token add ci --read-only
token list
token revoke ci
task show nothing
task cancel parse
task unblock rank
status --no-such-flag
project set agnets=2
task revert more --cascade
task reopen more
task cancel more
task cancel fail
task cancel fall
agent rearm dev-søk
task unblock rank --note Score. --fresh --budget 9
story promote export-to-pdf
run --retry-blocked --autonomy manual
approval list
approval approve rank
approval deny cache --note No.
approval list --all
sync
merge
sync --reset
agent parallelize main
project activate shop --agents 2
backup ../night.dump
project remove shop --yes
"""
AFTERWARDS = """
restore ../night.dump
restore ../night.dump --replace
project pause
project remove -y
down
"""


class Transcript:
    """Runs command lines for a user, and keeps each one's exit status and JSON."""

    def __init__(self, user):
        self.user, self.answers = user, {}

    def run(self, lines):
        for line in lines.strip().splitlines():
            process = self.user.start(*shlex.split(line), "--json")
            out, err = process.communicate(timeout=200)
            assert "Traceback" not in err
            self.note(line, exit=process.returncode, output=json.loads(out or "null"), errors=err)

    def run_until_interrupted(self, line, has_started=first_document):
        process = self.user.start(*shlex.split(line), "--json")
        output = has_started(process)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=200)
        self.note(line, exit=process.returncode, output=output)

    def note(self, line, **answer):
        assert line not in self.answers
        self.answers[line] = answer


def test_a_releases_commands_answer_as_they_did(new_user, release, today, gitea, tmp_path):
    def use(name, version):
        shop = Transcript(new_user(f"{name}/shop", version, f"{name}/home"))
        shop.user.repository.path = shop.user.repository.path.rename(shop.user.folder / "shop")
        team = Transcript(new_user(f"{name}/team", version, f"{name}/home"))
        use_a_forge(team, gitea.host(tmp_path / name / "owner"))
        use_a_folder(shop)
        operate(shop)
        return keep(team.answers | shop.answers, tmp_path / name)

    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(use, ("release", "today"), (release, today)))

    assert list(unused((release.source / "docs/commands.md").read_text(), answers[0])) == []
    assert not (found := list(differences("wakeful", *answers))), "\n".join(found)


def use_a_folder(shop):
    user = shop.user
    for key, script in (CODERS | {"fail": "exit 1", "fall": "exit 1"}).items():
        user.scripts.write(key, script)
    settings = (user.repository.path / "wakeful.toml").read_text()
    (user.repository.path / "wakeful.toml").unlink()
    shop.run("init --test true --coder-command true")
    user.write("wakeful.toml", settings)
    user.write("TODO.md", BACKLOG)
    with user.api():
        shop.run(EVENING)
        for key in ("cache", "rank"):
            user.scripts.write(key, "work")
        shop.note("report --markdown", result=user.run("report", "--markdown").startswith("# "))
        shop.note("help task", result="unblock" in user.run("help", "task"))
        for line in ("events --follow", "events -f", "open --no-browser"):
            shop.run_until_interrupted(line)
        shop.run(MORNING)
    shop.run(AFTERWARDS)
    # The demo's story may change, but its document stays that of a run.
    shop.note("demo", output=dict.fromkeys(user.run_json("demo")))


def operate(shop):
    user = shop.user
    shop.run_until_interrupted("up")
    shop.run("up -d\nup --detach")
    stack = shop.answers["up -d"]["output"]
    usual = user.variables
    user.variables = usual | {f"WAKEFUL_{name.upper()}": stack[name] for name in _SERVERS}
    shop.run("migrate")
    for service in ("api", "drain", "engine", "gates"):
        port = Port()
        user.variables["WAKEFUL_LISTEN"] = port.address
        process = user.start("serve", service)
        until(lambda port=port: is_ready(port))
        process.terminate()
        process.communicate(timeout=200)
        shop.note(f"serve {service}", exit=process.returncode)
    user.variables = usual
    user.run("down")


def is_ready(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://{port.address}/readyz", trust_env=False).is_success


def use_a_forge(team, hosted):
    user = team.user
    hosted.adopt(user.repository)
    hosted.create_issue("Offer", labels=["wakeful"])
    user.variables["WAKEFUL_FORGE_TOKEN"] = hosted.token
    flags = "--issues wakeful --deliver pr --forge gitea --repo . --project team"
    with user.api():
        team.run(f"doctor {flags}\nrun {flags}")
        assert hosted.pulls(), team.answers
        hosted.merge(hosted.pulls()[0].number)
        team.run_until_interrupted(
            "run --watch", lambda _: until(lambda: user.statuses() == {"issue-1": "done"})
        )
        team.run("task show issue-1")


def unused(page, lines):
    """Yield each command and flag of the manual's page that none of the lines has."""
    for row in rows(page, "command"):
        for usage in quoted(row[0]):
            command = re.match(r"[a-z]+( [a-z]+)?", usage)[0].split()
            used = [line.split() for line in lines if line.split()[: len(command)] == command]
            flags = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usage)
            if not used or set(flags) - {word for line in used for word in line}:
                yield usage
