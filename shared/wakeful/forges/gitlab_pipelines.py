"""Reads a commit's CI results from GitLab: its pipelines' jobs, and external statuses."""

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.forges.ci_results import ci_result, worst_per_name
from wakeful.forges.errors import ForbiddenError
from wakeful.forges.http_client import ForgeHttpClient
from wakeful.forges.protocol import CiResult, CiState

_NOT_BLOCKING = ("success", "skipped", "manual", "canceled", "canceling")


class _Pipeline(Struct):
    id: int
    sha: str
    status: str
    ref: str | None = None
    source: str | None = None
    web_url: str | None = None


class _GitLabJob(Struct):
    """A job, a trigger job or a commit status."""

    id: int
    name: str
    status: str
    allow_failure: bool | None = None
    description: str | None = None
    failure_reason: str | None = None
    web_url: str | None = None
    target_url: str | None = None

    def to_result(self, *, has_log: bool = False, paused: bool = False) -> CiResult:
        """Convert the job. In a pipeline `paused` for a person, unstarted jobs count as passed."""
        state: CiState = "failure" if self.status == "failed" else "pending"
        on_hold = paused and self.status == "created"
        if self.allow_failure or self.status in _NOT_BLOCKING or on_hold:
            state = "success"
        summary = self.description or self.failure_reason
        url = self.web_url or self.target_url
        return ci_result(self.name, state, summary, url, self.id if has_log else None)


class _MergeRequestHead(Struct):
    iid: int
    state: str
    sha: str | None = None


class _CiSettings(Struct):
    builds_access_level: str = ""


class _Commit(Struct):
    parent_ids: list[str]


async def list_checks(api: ForgeHttpClient, commit: Sha) -> list[CiResult]:
    try:
        # Statuses include jobs. Read them first, so that each such job is also in a pipeline below.
        statuses = await api.all(_GitLabJob, f"/repository/commits/{commit}/statuses")
        listed = await api.all(_Pipeline, "/pipelines", sha=commit)
    except ForbiddenError:
        # A project that has CI turned off forbids these routes.
        if (await api.get(_CiSettings, "")).builds_access_level == "disabled":
            return []
        raise
    listed += await _list_merged_results(api, commit)
    latest = {(each.source, each.ref): each for each in sorted(listed, key=lambda it: it.id)}
    own = [pipeline for pipeline in latest.values() if pipeline.source != "external"]
    jobs = [job for pipeline in own for job in await _list_jobs(api, pipeline)]
    newest = {each.name: each.to_result() for each in sorted(statuses, key=lambda it: it.id)}
    names = {job.name for job in jobs}
    return worst_per_name(jobs + [each for each in newest.values() if each.name not in names])


async def _list_jobs(api: ForgeHttpClient, pipeline: _Pipeline) -> list[CiResult]:
    path, paused = f"/pipelines/{pipeline.id}", pipeline.status == "manual"
    jobs = await api.all(_GitLabJob, f"{path}/jobs")
    found = [job.to_result(has_log=True, paused=paused) for job in jobs]
    # GitLab 19.2 calls these trigger_jobs, but every version accepts the old name.
    found += [job.to_result(paused=paused) for job in await api.all(_GitLabJob, f"{path}/bridges")]
    if found or pipeline.status != "failed":
        return found
    reason = "The pipeline failed without running a job. Its configuration may be invalid."
    return [ci_result("pipeline", "failure", reason, pipeline.web_url)]


async def _list_merged_results(api: ForgeHttpClient, commit: Sha) -> list[_Pipeline]:
    """Return the commit's merged results pipelines.

    Such a pipeline runs on a trial merge of the commit, so GitLab does not list it under the
    commit.
    """
    found = []
    for request in await api.all(_MergeRequestHead, f"/repository/commits/{commit}/merge_requests"):
        if request.state == "opened" and request.sha == commit:
            listed = await api.get(list[_Pipeline], f"/merge_requests/{request.iid}/pipelines")
            trials = [it for it in listed if it.ref == f"refs/merge-requests/{request.iid}/merge"]
            if last := max(trials, key=lambda it: it.id, default=None):
                merge = await api.find(_Commit, f"/repository/commits/{last.sha}")
                found += [last] if merge and commit in merge.parent_ids else []
    return found
