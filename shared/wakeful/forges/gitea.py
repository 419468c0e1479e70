"""The `Forge` client for Gitea, and for Forgejo, which has the same API."""

import re
from contextlib import suppress

from msgspec import Struct, structs

from wakeful.domain.model import Sha
from wakeful.forges.ci_results import ci_result, log_tail, worst_per_name
from wakeful.forges.errors import ForbiddenError, ForgeError, RejectedError, TokenError
from wakeful.forges.github_compatible import (
    CI_STATES,
    AuthoredBody,
    GitHubCompatible,
    PullBody,
    ReviewBody,
    UserBody,
    Verdict,
    active_requests,
    repository_path,
)
from wakeful.forges.http_client import ForgeHttpClient
from wakeful.forges.protocol import ChangeRequest, CiResult, Issue, PullRequest
from wakeful.forges.reviews import ReviewComment, WriteAccess
from wakeful.settings.forge_address import ForgeAddress

SCOPES = "the scopes write:repository and write:issue, of an account that may write there"

_VERDICTS: dict[str, Verdict] = {
    "REQUEST_CHANGES": "request_changes",
    "APPROVED": "withdraw",
    "COMMENT": "comment",
}
_JOB_PAGE = re.compile(r"/actions/runs/\d+/jobs/\d+$")


class _GiteaReview(ReviewBody, kw_only=True):
    dismissed: bool = False
    comments_count: int = 0


class _GiteaLineComment(AuthoredBody, kw_only=True):
    id: int
    path: str
    position: int = 0
    original_position: int = 0
    resolver: object = None


class _GiteaStatus(Struct):
    id: int
    context: str
    status: str
    description: str | None = None
    target_url: str | None = None


class _Permissions(Struct):
    push: bool


class _RepositoryAccess(Struct):
    permissions: _Permissions


class _Team(Struct):
    id: int
    permission: str
    units_map: dict[str, str] | None = None

    @property
    def administers(self) -> bool:
        return self.permission in ("admin", "owner")

    @property
    def writes(self) -> bool:
        return self.administers or (self.units_map or {}).get("repo.code") == "write"


class _GitObject(Struct):
    sha: str


class _Reference(Struct):
    object: _GitObject


class _GiteaJob(Struct):
    """A job or a workflow run."""

    id: int
    html_url: str = ""


class Gitea(GitHubCompatible):
    def __init__(self, address: ForgeAddress, token: str) -> None:
        base, repo_path = f"{address.root}/api/v1", repository_path(address)
        api = ForgeHttpClient(
            address, token, base=base, repo_path=repo_path, scopes=SCOPES, size_parameter="limit"
        )
        super().__init__(address, api)
        self._branches: dict[int, str | None] = {}
        """The branch of each pull request seen so far, by number. It is None for a fork."""

    async def verify(self) -> None:
        await super().verify()
        # Gitea lets a reader start a push, since a push can also just propose a change.
        if not (await self._api.get(_RepositoryAccess, "")).permissions.push:
            raise TokenError(
                f"The token's account may only read {self._address.repository}. {self._api.advice}"
            )
        # Comments need the issue scope, even on pull requests.
        with suppress(RejectedError):
            await self._api.get(object, "/issues", limit=1)

    async def may_write(self, login: str) -> bool:
        """Return whether this person has write access, or raise TokenError if Gitea won't say.

        No single route answers this. The permission route is only for administrators, and it
        overlooks most teams. So we fall back on the list of assignees, and then on the teams'
        members.
        """
        ruled_out = False
        with suppress(ForbiddenError):
            if await super().may_write(login):
                return True
            ruled_out = True
        # Anyone may list the assignees: those who can write, and the members of teams that read.
        if not _has_login(await self._api.get(list[UserBody], "/assignees"), login):
            return False
        try:
            teams = await self._api.get(list[_Team], "/teams")
        except RejectedError as error:
            # Gitea answers 405 if the owner is a person, in which case there are no teams.
            if error.status == 405:
                return True
            raise
        if all(team.writes for team in teams):
            return True
        for team in teams:
            try:
                if team.writes and _has_login(await self._list_members(team), login):
                    return True
            except (ForbiddenError, RejectedError):
                ruled_out = ruled_out and team.administers
        if ruled_out:
            return False
        raise TokenError(
            f"Gitea will not say whether {login} may write to {self._address.repository}. Add the "
            "scope read:organization to the token, make its account an administrator of the "
            "repository, and put it in each team that may write there."
        )

    async def issues(self, label: str) -> list[Issue]:
        return await self._list_issues(label, type="issues")

    async def pulls(self, branch: str) -> list[PullRequest]:
        """Return this branch's pull requests.

        Gitea cannot filter by branch, so we read the whole list once, and after that only the
        newest pages.
        """
        fresh: dict[int, PullBody] = {}
        async for page in self._api.pages(PullBody, "/pulls", state="all"):
            fresh |= {pull.number: pull for pull in page}
            if any(pull.number in self._branches for pull in page):
                break
        # Use `label`, because `ref` no longer names the branch after it is deleted.
        self._branches |= {
            number: None if pull.from_fork else pull.head.label for number, pull in fresh.items()
        }
        found = [
            await self._read_pull(fresh[number]) if number in fresh else await self.pull(number)
            for number in sorted(self._branches, reverse=True)
            if self._branches[number] == branch
        ]
        return [pull for pull in found if pull]

    async def change_requests(self, number: int) -> list[ChangeRequest]:
        path = f"/pulls/{number}/reviews"
        reviews = {each.id: each for each in await self._api.all(_GiteaReview, path)}
        access, found = WriteAccess(self.may_write), []
        for last, own in active_requests(reviews.values(), _VERDICTS):
            # Check only the last review: Gitea also marks a review dismissed when another follows.
            if last.dismissed or not await access.allows(last.author):
                continue
            comments = [ReviewComment(author=review.author, text=review.text) for review in own]
            for review in own:
                if review.comments_count:
                    comments += await self._list_comments(f"{path}/{review.id}/comments")
            found.append(await access.build_request(str(last.id), last.author, comments))
        return found

    async def checks(self, commit: Sha) -> list[CiResult]:
        path = f"/commits/{commit}/statuses"
        listed = await self._api.all(_GiteaStatus, path, sort="highestindex")
        latest = {each.context: each for each in sorted(listed, key=lambda each: each.id)}
        return worst_per_name(self._to_result(status, commit) for status in latest.values())

    async def log(self, check: CiResult) -> str:
        if not check.job:
            return ""
        # A status links to its job's web page, whose numbers are not the API's ids, so search.
        commit, page = check.job.split(" ")
        # Gitea 1.25 lists runs only for the repository's owner, and older versions for nobody.
        with suppress(ForgeError):
            runs = await self._api.all(_GiteaJob, "/actions/runs", "workflow_runs", head_sha=commit)
            for run in runs:
                for job in await self._api.all(_GiteaJob, f"/actions/runs/{run.id}/jobs", "jobs"):
                    if job.html_url.endswith(page):
                        return log_tail(await self._api.log(f"/actions/jobs/{job.id}/logs"))
        return ""

    def _to_result(self, status: _GiteaStatus, commit: Sha) -> CiResult:
        url, state = status.target_url or "", CI_STATES.get(status.status, "success")
        page = _JOB_PAGE.search(url)
        # Actions reports a cancelled job as a failure.
        if page and status.description == "Has been cancelled":
            state = "success"
        if url.startswith("/"):
            url = "/".join(self._address.root.split("/")[:3]) + url
        job = f"{commit} {page[0]}" if page else None
        return ci_result(status.context, state, status.description, url, job)

    async def _read_pull(self, pull: PullBody) -> PullRequest:
        result = pull.to_pull()
        if result.state == "open":
            return result
        # Gitea reports the branch's current tip, even if it was pushed after the merge.
        refs = await self._api.find(list[_Reference], f"/git/refs/pull/{pull.number}/head")
        return structs.replace(result, head=refs[0].object.sha) if refs else result

    async def _list_comments(self, path: str) -> list[ReviewComment]:
        """Return a review's unresolved line comments, oldest first."""
        return [
            ReviewComment(
                author=each.author,
                text=each.text,
                path=each.path,
                line=each.position or each.original_position,
            )
            for each in sorted(
                await self._api.get(list[_GiteaLineComment], path), key=lambda c: c.id
            )
            if each.resolver is None
        ]

    async def _list_members(self, team: _Team) -> list[UserBody]:
        return await self._api.all(UserBody, f"~/teams/{team.id}/members")


def _has_login(users: list[UserBody], login: str) -> bool:
    return any(user.login.lower() == login.lower() for user in users)
