"""A Forge that lives in memory, for a repository that is a bare folder."""

from msgspec.structs import replace

from wakeful.forges import CiResult, PullRequest, sanitize
from wakeful.forges.protocol import Comment


class FakeForge:
    """Tests set `error` to make every call fail, and edit the other attributes as people would."""

    def __init__(self, tip_of):
        self._tip_of = tip_of
        self.error = None
        self.errors_by_number = {}
        self.stored, self.branches = {}, {}
        self.requests, self.ci, self.statuses = {}, {}, {}
        self.open_issues, self.comments, self.replies = {}, {}, {}

    def number_of(self, branch):
        return max(number for number, name in self.branches.items() if name == branch)

    def set(self, number, **fields):
        self.stored[number] = replace(self._current(number), **fields)

    def _current(self, number):
        pull = self.stored[number]
        is_open = pull.state == "open"
        return replace(pull, head=self._tip_of(self.branches[number]) or "") if is_open else pull

    async def verify(self):
        if self.error:
            raise self.error

    async def pull(self, number):
        await self.verify()
        if number in self.errors_by_number:
            raise self.errors_by_number[number]
        return self._current(number)

    async def pulls(self, branch):
        return [await self.pull(n) for n in reversed(self.branches) if self.branches[n] == branch]

    async def open_pull(self, *, branch, base, title, body):
        await self.verify()
        number = 100 + len(self.stored)
        text = {"url": f"https://git.test/pulls/{number}", "title": title, "body": body}
        self.stored[number] = PullRequest(number=number, state="open", base=base, head="", **text)
        self.branches[number] = branch
        return self._current(number)

    async def edit_pull(self, number, **fields):
        await self.verify()
        self.set(number, **fields)

    async def close_pull(self, number):
        await self.edit_pull(number, state="closed")

    async def may_write(self, login):
        return True

    async def issues(self, label):
        await self.verify()
        return list(self.open_issues.values())

    async def issue_comments(self, number):
        """Return Wakeful's comments, and then the replies, which are kept as (author, text)."""
        own = [sanitize.comment(text, once) for once, text in self.comments.get(number, {}).items()]
        said = [*(("wakeful", text) for text in own), *self.replies.get(number, [])]
        return [Comment(author=author, text=text) for author, text in said]

    async def issue(self, number):
        await self.verify()
        return self.open_issues.get(number)

    async def close_issue(self, number):
        del self.open_issues[number]

    async def comment(self, on, number, text, *, once):
        await self.verify()
        self.comments.setdefault(number, {}).setdefault(once, text)

    async def change_requests(self, number):
        return self.requests.get(number, [])

    async def checks(self, commit):
        return [CiResult(name="ci", state=self.ci[commit])] if commit in self.ci else []

    async def log(self, check):
        return "The log of the job."

    async def set_status(self, commit, name, state, summary):
        await self.verify()
        self.statuses.setdefault(commit, {})[name] = state
