"""A fake of GitHub's REST API on loopback, written from its OpenAPI description.

It has the URL layout of GitHub Enterprise. Import the fixture `github`, and call
`github.host(folder)`.
"""

import re
from urllib.parse import unquote, urlencode

import pytest

from tests.forges.fake_forge import FakeHosted
from tests.forges.loopback import FakeForgeServer, Reply, dispatch, now, paginate, route

_PERMISSIONS = {
    "check-runs": "checks",
    "actions": "actions",
    "status": "statuses",
    "pulls": "pull_requests",
    "issues": "issues",
}
_VERDICTS = {
    "requests_changes": "CHANGES_REQUESTED",
    "approves": "APPROVED",
    "comments": "COMMENTED",
}
_PROGRESS = {
    "pending": ("in_progress", None),
    "manual": ("waiting", None),
    "tolerated": ("completed", "neutral"),
}


@pytest.fixture(scope="session")
def github():
    server = FakeForgeServer(GitHubHosted)
    yield server
    server.stop()


def refuse(status, message, **headers):
    return Reply(status, {"message": message, "status": str(status)}, headers)


def invalid(message):
    errors = [{"resource": "PullRequest", "code": "custom", "message": message}]
    return Reply(422, {"message": "Validation Failed", "errors": errors})


class GitHubHosted(FakeHosted):
    """Every token acts like an Actions token: /user and `permissions` are not available."""

    kind, namespace, pull_ref = "github", "owner", "refs/pull/{}/head"

    @staticmethod
    def anonymous(request):
        if request.path == "/api/v3/meta":
            return Reply(200, {"verifiable_password_authentication": True})
        if request.path.startswith("/api/v3/"):
            return refuse(401, "Bad credentials")
        return Reply(404)

    def not_found(self):
        return refuse(404, "Not Found")

    def rate_limit(self, seconds):
        headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": now() + seconds}
        return refuse(403, "API rate limit exceeded for this installation.", **headers)

    def answer(self, request):
        token = request.token
        if token.revoked:
            raise refuse(401, "Bad credentials")
        found = re.fullmatch(
            r"/api/v3/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", request.path
        )
        if not found or not self.permissions[token.login]:
            raise self.not_found()
        name, id, path = found.groups()
        if name in self.names[:-1]:
            there = f"{self.server.root}/api/v3/repositories/{self.id}{path}"
            status = 301 if request.method == "GET" else 307
            raise refuse(status, "Moved", Location=f"{there}?{urlencode(request.query)}")
        if name != self.name and id != str(self.id):
            raise self.not_found()
        needs = next((_PERMISSIONS[part] for part in _PERMISSIONS if f"/{part}" in path), None)
        writes = request.method != "GET"
        if needs in token.lacks or (writes and not self.may_push(token)):
            headers = {
                "X-Accepted-GitHub-Permissions": f"{needs}={'write' if writes else 'read'}",
                "x-ratelimit-remaining": 4000,
                "x-ratelimit-reset": now() + 3000,
            }
            raise refuse(403, "Resource not accessible by integration", **headers)
        return dispatch(self, request, path)

    def _page(self, request, items, inside=None):
        def wrap(page):
            return {"total_count": len(items), inside: page} if inside else page

        return paginate(request, self.server.root, items, wrap)

    def _user(self, login):
        return {"id": self.users[login], "login": login} if login in self.users else None

    def _get(self, number, among):
        if int(number) not in among:
            raise self.not_found()
        return among[int(number)]

    def _issue(self, item):
        is_pull = item.number in self.requests
        return {
            "number": item.number,
            "title": item.title,
            "body": item.body or None,
            "user": self._user(item.author),
            "state": "open" if item.state == "open" else "closed",
            "labels": [{"name": label} for label in item.labels],
            **({"pull_request": {"html_url": self._web(item)}} if is_pull else {}),
        }

    def _web(self, pull):
        return f"{self.server.root}/{self.name}/pull/{pull.number}"

    def _pull(self, pull):
        owner = pull.author if pull.fork else self.name.split("/")[0]
        head = {"ref": pull.branch, "sha": pull.head, "label": f"{owner}:{pull.branch}"}
        payload = self._issue(pull) | {
            "html_url": self._web(pull),
            "head": head | {"repo": {"id": self.id + pull.fork}},
            "base": {"ref": pull.base, "sha": "0" * 40, "repo": {"id": self.id}},
            "merged_at": "2025-01-01T00:00:00Z" if pull.state == "merged" else None,
            "merge_commit_sha": pull.merged_as or "f" * 40,
        }
        del payload["pull_request"]
        return payload

    def _comment_json(self, comment):
        return {"id": comment.id, "user": self._user(comment.author), "body": comment.text}

    def _check_limits(self, fields):
        if len(fields.get("title", "")) > 256 or len(fields.get("body", "")) > 65536:
            raise invalid("That is too long.")
        return fields

    @route("GET", "")
    def get_repository(self, request):
        owner = {"id": 1, "login": self.name.split("/")[0]}
        return Reply(200, {"id": self.id, "owner": owner, "archived": False})

    @route("GET", "/collaborators/([^/]+)/permission")
    def get_permission(self, request, login):
        if unquote(login) not in self.users:
            raise self.not_found()
        return Reply(200, {"permission": self.permissions[unquote(login)] or "none"})

    @route("GET", "/issues")
    def list_issues(self, request):
        wanted = {label for label in request.query.get("labels", "").lower().split(",") if label}
        items = sorted((self.issues | self.requests).items())
        payload = [
            self._issue(item)
            for _, item in (items if request.query.get("direction") == "asc" else items[::-1])
            if item.state == "open" and wanted <= {label.lower() for label in item.labels}
        ]
        return self._page(request, payload)

    @route("GET", r"/issues/(\d+)")
    def get_issue(self, request, number):
        return Reply(200, self._issue(self._get(number, self.issues | self.requests)))

    @route("PATCH", r"/issues/(\d+)")
    def update_issue(self, request, number):
        self._get(number, self.issues | self.requests).state = request.json["state"]
        return self.get_issue(request, number)

    @route("GET", r"/issues/(\d+)/comments")
    def list_comments(self, request, number):
        comments = self._get(number, self.issues | self.requests).comments
        return self._page(request, [self._comment_json(comment) for comment in comments])

    @route("POST", r"/issues/(\d+)/comments")
    def create_comment(self, request, number):
        comment = self.new_comment(request.token.login, self._check_limits(request.json)["body"])
        self._get(number, self.issues | self.requests).comments.append(comment)
        return Reply(201, self._comment_json(comment))

    @route("GET", "/pulls")
    def list_pulls(self, request):
        state, head = request.query.get("state", "open"), request.query.get("head", "")
        payload = [self._pull(pull) for pull in reversed(self.requests.values())]
        payload = [pull for pull in payload if state in ("all", pull["state"])]
        return self._page(request, [it for it in payload if head in ("", it["head"]["label"])])

    @route("POST", "/pulls")
    def create_pull(self, request):
        fields = self._check_limits(request.json)
        branch, base = fields["head"], fields["base"]
        if not {branch, base} <= set(self.branches()):
            raise invalid("There is no such branch.")
        if self.find_open_pull(branch, base):
            raise invalid(f"A pull request already exists for {branch}.")
        if not self.bare_git("rev-list", "-1", f"refs/heads/{base}..refs/heads/{branch}"):
            raise invalid(f"No commits between {base} and {branch}")
        number = self.open_pull(branch, base, fields["title"], fields["body"], request.token.login)
        return Reply(201, self._pull(self.requests[number]))

    @route("GET", r"/pulls/(\d+)")
    def get_pull(self, request, number):
        return Reply(200, self._pull(self._get(number, self.requests)))

    @route("PATCH", r"/pulls/(\d+)")
    def update_pull(self, request, number):
        pull, fields = self._get(number, self.requests), self._check_limits(request.json)
        if "base" in fields and (pull.state != "open" or fields["base"] not in self.branches()):
            raise invalid("The base cannot be changed to that.")
        if "base" in fields and getattr(pull, "in_stack", False):
            raise invalid(
                "Cannot change the base branch because the pull request is part of a stack."
            )
        if "state" in fields and pull.state == "merged":
            raise invalid("It is merged.")
        vars(pull).update(fields)
        return Reply(200, self._pull(pull))

    @route("GET", r"/pulls/(\d+)/reviews")
    def list_reviews(self, request, number):
        payload = [
            self._comment_json(it)
            | {
                "commit_id": it.commit,
                "state": "DISMISSED" if it.dismissed else _VERDICTS[it.verdict],
            }
            for it in self._get(number, self.requests).reviews
        ]
        return self._page(request, payload)

    @route("GET", r"/pulls/(\d+)/comments")
    def list_review_comments(self, request, number):
        payload = [
            self._comment_json(it)
            | {
                "path": it.place[0],
                "original_line": it.place[1],
                "pull_request_review_id": it.review,
            }
            | ({"in_reply_to_id": it.thread} if it.thread != it.id else {})
            for it in self._get(number, self.requests).remarks
        ]
        return self._page(request, payload)

    @route("POST", r"/statuses/(\w+)")
    def create_status(self, request, commit):
        fields = request.json
        summary = fields["description"]
        if len(summary) > 140 or max(summary, default="") > "\uffff":
            raise invalid("The description is too long, or has a character of four bytes.")
        if fields["state"] not in ("error", "failure", "pending", "success"):
            raise invalid("There is no such state.")
        self.set_status(commit, fields["context"], fields["state"], summary)
        return Reply(201, {"id": self.posted[-1].id})

    @route("GET", r"/commits/(\w+)/status")
    def get_combined_status(self, request, commit):
        payload = [
            {"context": it.name, "state": it.state}
            | {"description": it.summary or None, "target_url": it.url or None}
            for it in self.latest_statuses(commit)
        ]
        return self._page(request, payload, "statuses")

    def _job(self, job):
        status, conclusion = _PROGRESS.get(job.state, ("completed", job.state))
        payload = {"id": job.id, "name": job.name, "status": status, "conclusion": conclusion}
        return payload | {"html_url": f"{self.server.root}/{self.name}/runs/{job.id}"}

    @route("GET", r"/commits/(\w+)/check-runs")
    def list_check_runs(self, request, commit):
        more = {"app": {"slug": "github-actions"}, "output": {"title": None, "summary": None}}
        payload = [
            self._job(job) | more | {"check_suite": {"id": -run.id}}
            for run in self.runs
            for job in run.jobs
            if run.commit == commit
        ]
        return self._page(request, payload, "check_runs")

    @route("GET", "/actions/runs")
    def list_runs(self, request):
        payload = [
            {"id": run.id, "name": "CI", "workflow_id": 1, "event": run.trigger}
            | {"check_suite_id": -run.id, "status": "completed"}
            | {"conclusion": "success" if run.jobs else "startup_failure"}
            for run in reversed(self.runs)
            if run.commit == request.query["head_sha"]
        ]
        return self._page(request, payload, "workflow_runs")

    @route("GET", r"/actions/runs/(\d+)/jobs")
    def list_jobs(self, request, id):
        run = self._get(id, {run.id: run for run in self.runs})
        return self._page(request, [self._job(job) for job in run.jobs], "jobs")

    @route("GET", r"/actions/jobs/(\d+)/logs")
    def download_log(self, request, id):
        job = self._get(id, {job.id: job for run in self.runs for job in run.jobs})
        if job.log is None:
            raise refuse(410, "Gone")
        lines = [*job.log.splitlines(), "##[error]Exit code 1.", "Post job cleanup."]
        lines += ["Removing a file."] * 600
        self.server.logs[f"/{id}"] = "".join(f"2025-01-01T00:00:00.1Z {it}\n" for it in lines)
        return Reply(302, b"", {"Location": f"{self.server.storage.root}/{id}?signature=1"})
