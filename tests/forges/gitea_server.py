"""A real Gitea on loopback. Import the fixture `gitea`, and call `gitea.host(folder)`."""

import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.forges.hosted import BOT, COLLABORATOR, OUTSIDER, OWNER, Hosted, Pull
from tests.support.waiting import until
from wakeful.settings.forge_address import ForgeAddress
from wakeful_cli.launcher.port import Port

PASSWORD = "a-password-for-tests"
SCOPES = ("write:repository", "write:issue")
# The page size is small, so that three of anything take two pages.
PAGE = 2

_SETTINGS = """
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$32
DISABLE_WEBHOOKS = true
[api]
MAX_RESPONSE_ITEMS = {page}
[repository]
DEFAULT_BRANCH = main
[queue]
TYPE = channel
; A channel can take an item to be queued for ever, and its pull request never becomes mergeable.
[queue.pr_patch_checker]
TYPE = level
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""
# Stop Gitea when its standard input closes, which happens however the tests end.
_WHILE_TESTS_RUN = './gitea web & read -r _; kill -9 $!; wait; rm -rf "$HOME"'


def find_program():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return shutil.which("gitea") or shutil.which("gitea", path=cache / "wakeful-test-forge/bin")


@pytest.fixture(scope="session")
def gitea():
    if not (program := find_program()):
        if os.environ.get("CI") and shutil.which("micromamba"):
            pytest.fail("There is no Gitea. Run scripts/install-test-forge before the tests.")
        pytest.skip("There is no Gitea. scripts/install-test-forge installs one.")
    server = GiteaServer()
    try:
        server.start(program)
        yield server
    finally:
        server.stop()


class GiteaServer:
    kind = "gitea"

    def __init__(self):
        # Gitea refuses root, and another account cannot enter root's home or pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="wakeful-gitea-"))
        self._port = Port()
        self.root = f"http://{self._port.address}"
        self.http = httpx.Client(base_url=f"{self.root}/api/v1", timeout=60, trust_env=False)
        self._numbers = itertools.count(1)
        self._process = None

    def start(self, program):
        settings = self.folder / "custom/conf/app.ini"
        settings.parent.mkdir(parents=True)
        settings.write_text(_SETTINGS.format(folder=self.folder, port=self._port.number, page=PAGE))
        options = {
            "cwd": self.folder,
            "env": {"HOME": str(self.folder), "PATH": os.environ["PATH"]},
        }
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in [self.folder, *self.folder.rglob("*")]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        shutil.copy(program, self.folder / "gitea")
        log = self.folder / "output"
        with log.open("ab") as output:
            options |= {"stdout": output, "stderr": output}
            self._process = subprocess.Popen(
                ["sh", "-c", _WHILE_TESTS_RUN],
                stdin=subprocess.PIPE,
                start_new_session=True,
                **options,
            )
            until(self._is_up, explain=log.read_text)
            admin = ["--admin", "--username=site", "--email=site@example.com"]
            admin += [f"--password={PASSWORD}", "--must-change-password=false"]
            made = subprocess.run(["./gitea", "admin", "user", "create", *admin], **options)
            assert made.returncode == 0, log.read_text()
        for login in (OWNER, BOT, COLLABORATOR, OUTSIDER):
            self.add_user(login)

    def stop(self):
        self.http.close()
        if self._process:
            self._process.communicate(timeout=60)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _is_up(self):
        with suppress(httpx.TransportError):
            return self.http.get("/version").is_success
        return False

    def request(self, by, method, path, params=None, **body):
        auth = (by, PASSWORD)
        return self.http.request(method, path, auth=auth, params=params, json=body or None)

    def call(self, by, method, path, params=None, **body):
        response = self.request(by, method, path, params, **body)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def unique(self, name):
        return f"{name}-{next(self._numbers)}"

    def add_user(self, login):
        account = {"username": login, "email": f"{login}@example.com", "password": PASSWORD}
        self.call("site", "POST", "/admin/users", must_change_password=False, **account)

    def host(self, folder, organization=None):
        """Create a repository with a README on main, and the owner's checkout in `folder`."""
        path = f"/orgs/{organization}/repos" if organization else "/user/repos"
        name = self.unique("project")
        made = self.call(OWNER, "POST", path, name=name, private=True, auto_init=True)
        return GiteaHosted(self, made["full_name"], folder)


class GiteaHosted(Hosted):
    def __init__(self, server, name, folder):
        super().__init__("gitea", ForgeAddress(server.root, name), folder, PASSWORD)
        self.server, self._path = server, f"/repos/{name}"
        self._labels, self._tokens = {}, {}
        for login, permission in ((BOT, "write"), (COLLABORATOR, "write"), (OUTSIDER, "read")):
            self.grant(login, permission)
        self.token = self.new_token()

    def call(self, method, path, by=OWNER, **body):
        return self.server.call(by, method, self._path + path, **body)

    def _list(self, path, **query):
        pages = (self.call("GET", path, params={"page": n, **query}) for n in itertools.count(1))
        return [item for page in itertools.takewhile(bool, pages) for item in page]

    def grant(self, login, permission):
        """Set a collaborator's permission to "admin", "write" or "read", or remove it with None."""
        if permission:
            self.call("PUT", f"/collaborators/{login}", permission=permission)
        else:
            self.call("DELETE", f"/collaborators/{login}")

    def new_token(self, login=BOT, *, read_only=False, scopes=SCOPES):
        scopes = [scope.replace("write:", "read:") if read_only else scope for scope in scopes]
        name = self.server.unique("token")
        made = self.server.call(login, "POST", f"/users/{login}/tokens", name=name, scopes=scopes)
        self._tokens[made["sha1"]] = (login, made["id"])
        return made["sha1"]

    def revoke(self, token=None):
        login, id = self._tokens[token or self.token]
        self.server.call(login, "DELETE", f"/users/{login}/tokens/{id}")

    def add_user(self, permission="write"):
        login = self.server.unique("user")
        self.server.add_user(login)
        if permission:
            self.grant(login, permission)
        return login

    def delete_user(self, login):
        self.server.call("site", "DELETE", f"/admin/users/{login}")

    def rename(self):
        """Rename the repository. `address` and `url` keep the old name."""
        self._path = (
            f"/repos/{self.call('PATCH', '', name=self.server.unique('moved'))['full_name']}"
        )

    def protect(self, branch="main", statuses=()):
        """Forbid pushes to the branch, and require these statuses for a merge."""
        checks = {"enable_status_check": bool(statuses), "status_check_contexts": list(statuses)}
        self.call("POST", "/branch_protections", rule_name=branch, **checks)

    def delete_branch(self, branch):
        self.call("DELETE", f"/branches/{branch}")

    def create_issue(self, title, body="", labels=(), by=OWNER):
        number = self.call("POST", "/issues", by, title=title, body=body or "")["number"]
        for label in labels:
            self.label(number, label)
        return number

    def edit_issue(self, number, **title_or_body):
        self.call("PATCH", f"/issues/{number}", **title_or_body)

    def label(self, number, label):
        if label not in self._labels:
            self._labels[label] = self.call("POST", "/labels", name=label, color="#336699")["id"]
        self.call("POST", f"/issues/{number}/labels", labels=[self._labels[label]])

    def unlabel(self, number, label):
        self.call("DELETE", f"/issues/{number}/labels/{self._labels[label]}")

    def close_issue(self, number):
        self.call("PATCH", f"/issues/{number}", state="closed")

    def is_open(self, issue):
        return self.call("GET", f"/issues/{issue}")["state"] == "open"

    def comment(self, on, number, text, by=COLLABORATOR):
        self.call("POST", f"/issues/{number}/comments", by, body=text)

    def comments(self, on, number):
        return [comment["body"] for comment in self.call("GET", f"/issues/{number}/comments")]

    def open_pull(self, branch, base="main", title="By hand", body=""):
        return self.call("POST", "/pulls", head=branch, base=base, title=title, body=body)["number"]

    def open_pull_from_fork(self, branch):
        """Have the outsider fork the repository and open a pull request from their branch."""
        self.call("POST", "/forks", OUTSIDER, name=self.server.unique("fork"))
        offer = {"head": f"{OUTSIDER}:{branch}", "base": "main", "title": "From a fork"}
        return self.call("POST", "/pulls", OUTSIDER, **offer)["number"]

    def pulls(self):
        """Return all pull requests, oldest first."""
        return sorted(
            Pull(
                pull["number"],
                "merged" if pull["merged"] else pull["state"],
                pull["head"]["label"],
                pull["base"]["ref"],
                pull["title"],
                pull["body"],
            )
            for pull in self._list("/pulls", state="all")
        )

    def retitle(self, number, title):
        self.call("PATCH", f"/pulls/{number}", title=title)

    def close_pull(self, number):
        self.call("PATCH", f"/pulls/{number}", state="closed")

    def reopen_pull(self, number):
        self.call("PATCH", f"/pulls/{number}", state="open")

    def merge(self, number, method="squash", delete_branch=False):
        """Merge by "merge", "squash" or "rebase" once Gitea allows it. Return the base's tip."""
        path = f"{self._path}/pulls/{number}"

        def merged():
            if not self.call("GET", f"/pulls/{number}")["mergeable"]:
                return False
            choice = {"Do": method, "delete_branch_after_merge": delete_branch}
            answer = self.server.request(OWNER, "POST", f"{path}/merge", **choice)
            assert answer.is_success or "try again later" in answer.text, answer.text
            return answer.is_success

        until(merged, explain=(self.server.folder / "output").read_text)
        return self.call("GET", f"/pulls/{number}")["merge_commit_sha"]

    def _review(self, number, event, text, lines, by):
        comments = [
            {"path": path, "new_position": at, "body": remark} for path, at, remark in lines
        ]
        review = {"event": event, "body": text, "comments": comments}
        return self.call("POST", f"/pulls/{number}/reviews", by, **review)["id"]

    def request_changes(self, number, text, lines=(), by=COLLABORATOR):
        """Request changes. Each of `lines` is a path, a line number and a comment."""
        return self._review(number, "REQUEST_CHANGES", text, lines, by)

    def remark(self, number, path, line, text, by=COLLABORATOR):
        """Comment on a line without a verdict. It is a reply if that line has a thread."""
        self._review(number, "COMMENT", "", [(path, line, text)], by)

    def approve(self, number, by=COLLABORATOR):
        self._review(number, "APPROVED", "", (), by)

    def dismiss(self, number, review):
        self.call("POST", f"/pulls/{number}/reviews/{review}/dismissals", message="Not needed.")

    def set_status(self, commit, name, state, summary="", url=""):
        status = {"context": name, "state": state, "description": summary, "target_url": url}
        self.call("POST", f"/statuses/{commit}", **status)

    def statuses(self, commit):
        """Return the latest state and summary of each status, by name."""
        listed = self._list(f"/commits/{commit}/statuses", sort="highestindex")
        listed.sort(key=lambda status: status["id"])
        return {each["context"]: (each["status"], each["description"]) for each in listed}

    def fail_in_actions(self, lines):
        """Push a workflow to main, and fail its job as a runner would. Returns the commit."""
        workflow = "on: push\njobs: {test: {runs-on: here, steps: [{run: 'false'}]}}\n"
        commit = self.commit("main", {".gitea/workflows/ci.yml": workflow})
        headers = {}

        def call_runner_api(procedure, **body):
            url = f"{self.address.root}/api/actions/runner.v1.RunnerService/{procedure}"
            return self.server.http.post(url, json=body, headers=headers).raise_for_status().json()

        token = self.call("POST", "/actions/runners/registration-token")["token"]
        runner = call_runner_api("Register", name="runner", token=token, labels=["here"])["runner"]
        headers |= {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
        id = until(lambda: call_runner_api("FetchTask").get("task"))["id"]
        rows = [{"time": "2025-01-01T00:00:00Z", "content": line} for line in lines]
        call_runner_api("UpdateLog", taskId=id, rows=rows, noMore=True)
        call_runner_api("UpdateTask", state={"id": id, "result": "RESULT_FAILURE"})
        until(lambda: [state for state, _ in self.statuses(commit).values()] == ["failure"])
        return commit
