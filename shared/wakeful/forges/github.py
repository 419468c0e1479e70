"""The `Forge` client for GitHub and GitHub Enterprise."""

import re
from contextlib import suppress

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.forges.ci_results import ci_result, log_tail, worst_per_name
from wakeful.forges.errors import ForbiddenError, RejectedError
from wakeful.forges.github_compatible import (
    CI_STATES,
    AuthoredBody,
    GitHubCompatible,
    IdBody,
    PullBody,
    RepositoryBody,
    ReviewBody,
    Verdict,
    active_requests,
    repository_path,
)
from wakeful.forges.http_client import ForgeHttpClient, parse_url
from wakeful.forges.protocol import ChangeRequest, CiResult, CiState, Issue, PullRequest
from wakeful.forges.reviews import ReviewComment, WriteAccess
from wakeful.settings.forge_address import ForgeAddress

SCOPES = (
    "write access to contents, pull requests, issues and commit statuses, and read access to "
    "actions (or a classic token with the scope repo)"
)

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_VERDICTS: dict[str, Verdict] = {
    "APPROVED": "withdraw",
    "CHANGES_REQUESTED": "request_changes",
    "DISMISSED": "withdraw",
    "COMMENTED": "comment",
}
_CLEANUP = re.compile(r"^\S+ Post job cleanup\.$.*", re.MULTILINE | re.DOTALL)


class _GitHubLineComment(AuthoredBody, kw_only=True):
    id: int
    path: str
    pull_request_review_id: int | None = None
    in_reply_to_id: int | None = None
    line: int | None = None
    original_line: int | None = None

    @property
    def thread(self) -> int:
        return self.in_reply_to_id or self.id


class _GitHubStatus(Struct):
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


class _GitHubJob(Struct, kw_only=True):
    """The fields that a job, a workflow run and a check run have in common."""

    id: int
    name: str | None = None
    status: str | None = None
    conclusion: str | None = None
    html_url: str | None = None

    @property
    def state(self) -> CiState:
        if self.conclusion in ("failure", "timed_out", "startup_failure"):
            return "failure"
        return "success" if self.conclusion or self.status == "waiting" else "pending"

    def to_result(self, summary: str | None = None, job: int | None = None) -> CiResult:
        summary = summary or self.conclusion or self.status
        return ci_result(self.name or "workflow", self.state, summary, self.html_url, job)


class _WorkflowRun(_GitHubJob, kw_only=True):
    workflow_id: int
    event: str
    check_suite_id: int | None = None


class _CheckOutput(Struct):
    title: str | None = None
    summary: str | None = None


class _App(Struct):
    slug: str = ""


class _CheckRun(_GitHubJob, kw_only=True):
    output: _CheckOutput
    app: _App | None = None
    check_suite: IdBody | None = None

    @property
    def suite(self) -> int | None:
        return self.check_suite.id if self.check_suite else None

    def to_check_result(self) -> CiResult:
        summary = ": ".join(filter(None, [self.output.title, self.output.summary]))[:2000]
        # An Actions job has the same id as its check run, and only such a job has a log.
        return self.to_result(summary, self.id if self.app == _App("github-actions") else None)


def api_root(root: str) -> str:
    host = parse_url(root).host.removeprefix("www.")
    hosted = host == "github.com" or host.endswith(".ghe.com")
    return f"https://api.{host}" if hosted else f"{root}/api/v3"


class GitHub(GitHubCompatible):
    def __init__(self, address: ForgeAddress, token: str) -> None:
        base, repo_path = api_root(address.root), repository_path(address)
        api = ForgeHttpClient(
            address, token, base=base, repo_path=repo_path, scopes=SCOPES, headers=_HEADERS
        )
        super().__init__(address, api)

    async def verify(self) -> None:
        await super().verify()
        # A fine-grained token that may push can still lack access to pull requests.
        await self._api.get(object, "/pulls", per_page=1)

    async def issues(self, label: str) -> list[Issue]:
        return await self._list_issues(label, sort="created", direction="asc")

    async def pulls(self, branch: str) -> list[PullRequest]:
        # The filter needs the current owner, which after a transfer is not the one in the address.
        owner = (await self._api.get(RepositoryBody, "")).owner.login
        listed = await self._api.all(PullBody, "/pulls", state="all", head=f"{owner}:{branch}")
        own = {
            pull.number: pull for pull in listed if pull.head.ref == branch and not pull.from_fork
        }
        return [own[number].to_pull() for number in sorted(own, reverse=True)]

    async def edit_pull(self, number: int, *, base: str, title: str, body: str) -> None:
        try:
            await super().edit_pull(number, base=base, title=title, body=body)
        except RejectedError as error:
            if error.status != 422 or "part of a stack" not in str(error):
                raise
            raise RejectedError(
                f"Pull request {number} should now go into {base}, but GitHub refuses that, "
                "because it is in one of GitHub's own stacks. Choose Unstack on its page.",
                error.status,
            ) from None

    async def change_requests(self, number: int) -> list[ChangeRequest]:
        reviews = await self._api.all(ReviewBody, f"/pulls/{number}/reviews")
        access = WriteAccess(self.may_write)
        active = active_requests(reviews, _VERDICTS)
        requests = [(last, own) for last, own in active if await access.allows(last.author)]
        if not requests:
            return []
        line_comments = await self._api.all(_GitHubLineComment, f"/pulls/{number}/comments")
        line_comments.sort(key=lambda comment: (comment.thread, comment.id))
        found = []
        for last, own in requests:
            ids = {review.id for review in own}
            threads = {each.thread for each in line_comments if each.pull_request_review_id in ids}
            comments = [ReviewComment(author=review.author, text=review.text) for review in own] + [
                ReviewComment(
                    author=it.author, text=it.text, path=it.path, line=it.line or it.original_line
                )
                for it in line_comments
                if it.thread in threads
            ]
            found.append(await access.build_request(str(last.id), last.author, comments))
        return found

    async def checks(self, commit: Sha) -> list[CiResult]:
        statuses = await self._api.all(_GitHubStatus, f"/commits/{commit}/status", "statuses")
        found = [
            ci_result(it.context, CI_STATES.get(it.state, "success"), it.description, it.target_url)
            for it in statuses
        ]
        return worst_per_name(found + await self._list_jobs(commit))

    async def log(self, check: CiResult) -> str:
        if not check.job:
            return ""
        log = await self._api.log(f"/actions/jobs/{check.job}/logs")
        # Drop the runner's cleanup after the last error, which can be long.
        before, error, after = log.rpartition("##[error]")
        return log_tail(before + error + _CLEANUP.sub("", after))

    async def _list_jobs(self, commit: Sha) -> list[CiResult]:
        """Return the check runs, or else the Actions jobs: a token may have access to only one."""
        runs: list[_WorkflowRun] | None = None
        with suppress(ForbiddenError, RejectedError):
            runs = await self._api.all(
                _WorkflowRun, "/actions/runs", "workflow_runs", head_sha=commit
            )
        # A workflow can run again on the same commit, and its earlier run is still listed.
        in_order = sorted(runs or [], key=lambda run: run.id)
        latest = list({(run.workflow_id, run.event): run for run in in_order}.values())
        outdated = {run.check_suite_id for run in in_order if run not in latest} - {None}
        try:
            listed = await self._api.all(_CheckRun, f"/commits/{commit}/check-runs", "check_runs")
        except ForbiddenError:
            if runs is None:
                raise
            return [job for run in latest for job in await self._list_run_jobs(run)]
        # A workflow that could not start, or has not yet, has no jobs, so report the run itself.
        suites = {each.suite for each in listed}
        without_jobs = [run.to_result() for run in latest if run.check_suite_id not in suites]
        current = [each.to_check_result() for each in listed if each.suite not in outdated]
        return without_jobs + current

    async def _list_run_jobs(self, run: _WorkflowRun) -> list[CiResult]:
        jobs = await self._api.all(_GitHubJob, f"/actions/runs/{run.id}/jobs", "jobs")
        return [job.to_result(job=job.id) for job in jobs] or [run.to_result()]
