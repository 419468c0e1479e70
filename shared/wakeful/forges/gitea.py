"""Gitea, and Forgejo, which shares its API."""

import re
from contextlib import suppress

from msgspec import Struct, structs

from wakeful.domain.model import Sha
from wakeful.forges.ci_results import check, each_name_once, log_end
from wakeful.forges.errors import ForbiddenError, RefusedError
from wakeful.forges.github_compatible import (
    STATES,
    Authored,
    GitHubCompatible,
    PullBody,
    UserBody,
    repository_path,
)
from wakeful.forges.http_client import ForgeHttpClient
from wakeful.forges.protocol import (
    ChangeRequest,
    CiResult,
    ForgeError,
    Issue,
    PullRequest,
    TokenError,
)
from wakeful.forges.reviews import Remark, Review, Verdict, Writers, standing
from wakeful.settings.forge_address import ForgeAddress

RIGHTS = "the scopes write:repository and write:issue, of an account that may write there"

_VERDICTS: dict[str, Verdict] = {
    "REQUEST_CHANGES": "objects",
    "APPROVED": "withdraws",
    "COMMENT": "comments",
}
_JOB_PAGE = re.compile(r"/actions/runs/\d+/jobs/\d+$")


class _Review(Authored, kw_only=True):
    id: int
    state: str
    commit_id: str | None = None
    dismissed: bool = False
    comments_count: int = 0


class _LineComment(Authored, kw_only=True):
    id: int
    path: str
    position: int = 0
    original_position: int = 0
    resolver: object = None


class _Status(Struct):
    id: int
    context: str
    status: str
    description: str | None = None
    target_url: str | None = None


class _Rights(Struct):
    push: bool


class _Access(Struct):
    permissions: _Rights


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


class _Object(Struct):
    sha: str


class _Reference(Struct):
    object: _Object


class _Work(Struct):
    """A run of a workflow, or one of its jobs."""

    id: int
    html_url: str = ""


class Gitea(GitHubCompatible):
    def __init__(self, address: ForgeAddress, token: str) -> None:
        base, home = f"{address.root}/api/v1", repository_path(address)
        api = ForgeHttpClient(
            address, token, base=base, home=home, rights=RIGHTS, size_parameter="limit"
        )
        super().__init__(address, api)
        self._branches: dict[int, str | None] = {}
        """The branch of each pull request seen so far."""

    async def verify(self) -> None:
        await super().verify()
        # Gitea lets a reader begin a push, which may be one that only proposes a change.
        if not (await self._api.get(_Access, "")).permissions.push:
            raise TokenError(
                f"The token's account may only read {self._address.repository}. {self._api.advice}"
            )
        # Comments, on pull requests too, need the scope for issues.
        with suppress(RefusedError):
            await self._api.get(object, "/issues", limit=1)

    async def may_write(self, login: str) -> bool:
        # Only an administrator may ask this, and the answer overlooks the rights of most teams.
        answered = False
        with suppress(ForbiddenError):
            if await super().may_write(login):
                return True
            answered = True
        # Anyone may ask who can be assigned: those who write, and the members of teams that read.
        if not _among(await self._api.get(list[UserBody], "/assignees"), login):
            return False
        try:
            teams = await self._api.get(list[_Team], "/teams")
        except RefusedError as error:
            # That is the answer where the owner is a person.
            if error.status == 405:
                return True
            raise
        if all(team.writes for team in teams):
            return True
        for team in teams:
            try:
                if team.writes and _among(await self._members(team), login):
                    return True
            except (ForbiddenError, RefusedError):
                answered = answered and team.administers
        if answered:
            return False
        raise TokenError(
            f"Gitea will not say whether {login} may write to {self._address.repository}. Add the "
            "scope read:organization to the token, make its account an administrator of the "
            "repository, and put it in each team that may write there."
        )

    async def issues(self, label: str) -> list[Issue]:
        return await self._labelled(label, type="issues")

    async def pulls(self, branch: str) -> list[PullRequest]:
        # There is no filter by branch, so the whole list is read once, and then only its top.
        fresh: dict[int, PullBody] = {}
        async for page in self._api.pages(PullBody, "/pulls", state="all"):
            fresh |= {pull.number: pull for pull in page}
            if any(pull.number in self._branches for pull in page):
                break
        # `ref` stops naming the branch once that is deleted; `label` goes on.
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
        listed = {each.id: each for each in await self._api.all(_Review, path)}
        reviews = [
            Review(
                id=id, author=each.author, verdict=verdict, commit=each.commit_id, text=each.text
            )
            for id, each in listed.items()
            if (verdict := _VERDICTS.get(each.state))
        ]
        writers, found = Writers(self.may_write), []
        for last, own in standing(reviews):
            # Gitea also marks as dismissed each review that a later one follows.
            if listed[last.id].dismissed or not await writers.include(last.author):
                continue
            remarks = [Remark(author=review.author, text=review.text) for review in own]
            for review in own:
                if listed[review.id].comments_count:
                    remarks += await self._remarks(f"{path}/{review.id}/comments")
            found.append(await writers.objection(str(last.id), last.author, remarks))
        return found

    async def checks(self, commit: Sha) -> list[CiResult]:
        listed = await self._api.all(_Status, f"/commits/{commit}/statuses", sort="highestindex")
        latest = {each.context: each for each in sorted(listed, key=lambda each: each.id)}
        return each_name_once(self._check(status, commit) for status in latest.values())

    async def log(self, check: CiResult) -> str:
        if not check.job:
            return ""
        # A status names its job's page, whose numbers are not the ids that the API takes.
        commit, page = check.job.split(" ")
        # Gitea 1.25 lists runs only to the repository's owner, and older ones to nobody.
        with suppress(ForgeError):
            runs = await self._api.all(_Work, "/actions/runs", "workflow_runs", head_sha=commit)
            for run in runs:
                for job in await self._api.all(_Work, f"/actions/runs/{run.id}/jobs", "jobs"):
                    if job.html_url.endswith(page):
                        return log_end(await self._api.log(f"/actions/jobs/{job.id}/logs"))
        return ""

    def _check(self, status: _Status, commit: Sha) -> CiResult:
        url, state = status.target_url or "", STATES.get(status.status, "success")
        page = _JOB_PAGE.search(url)
        # Actions reports a cancelled job as a failure.
        if page and status.description == "Has been cancelled":
            state = "success"
        if url.startswith("/"):
            url = "/".join(self._address.root.split("/")[:3]) + url
        return check(status.context, state, status.description, url, page and f"{commit} {page[0]}")

    async def _read_pull(self, pull: PullBody) -> PullRequest:
        read = pull.read()
        if read.state == "open":
            return read
        # Gitea names the branch's present tip, even if that came after the merge.
        kept = await self._api.find(list[_Reference], f"/git/refs/pull/{pull.number}/head")
        return structs.replace(read, head=kept[0].object.sha) if kept else read

    async def _remarks(self, path: str) -> list[Remark]:
        return [
            Remark(
                author=each.author,
                text=each.text,
                path=each.path,
                line=each.position or each.original_position,
            )
            for each in sorted(await self._api.get(list[_LineComment], path), key=lambda c: c.id)
            if each.resolver is None
        ]

    async def _members(self, team: _Team) -> list[UserBody]:
        return await self._api.all(UserBody, f"~/teams/{team.id}/members")


def _among(users: list[UserBody], login: str) -> bool:
    return any(user.login.lower() == login.lower() for user in users)
