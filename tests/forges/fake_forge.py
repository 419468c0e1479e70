"""The state of one repository on a fake forge, and the actions that people take on it.

The actions match those of `GiteaHosted`, so a test can run on either. The branches are in a real
bare repository.
"""

import itertools
import re
import secrets
import subprocess
import threading
from types import SimpleNamespace as Record

from tests.forges.hosted import BOT, COLLABORATOR, OUTSIDER, OWNER, Hosted, Pull
from tests.forges.loopback import html
from wakeful.settings.forge_address import ForgeAddress

_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?) #(\d+)", re.IGNORECASE)


class FakeHosted(Hosted):
    """A repository on a fake forge. Each subclass adds one forge's API."""

    def __init__(self, server, folder):
        self.server, self.id, self.lock = server, next(server.ids), threading.RLock()
        self.name = f"{self.namespace}/project-{self.id}"
        self.names = [self.name]
        self.tokens, self.users, self.permissions = {}, {}, {}
        self.issues, self.requests, self.posted, self.runs, self.required = {}, {}, [], [], {}
        self.fault, self._lost_responses = None, []
        self.issue_numbers = self.pull_numbers = itertools.count(1)
        for login, permission in ((OWNER, "admin"), (BOT, "write"), (COLLABORATOR, "write")):
            self.grant(login, permission)
        self.grant(OUTSIDER, "read")
        self.token = self.new_token()
        super().__init__(
            self.kind, ForgeAddress(server.root, self.name), folder, self.new_token(OWNER)
        )
        self.bare = folder.with_name(f"{folder.name}.git")
        options = ["--quiet", "--bare", "--template=", "--config=receive.autogc=false"]
        self.git("clone", *options, ".", str(self.bare))
        # Git over HTTP takes several more processes, and only Wakeful's own requests need it.
        self._remote = str(self.bare)

    def commit(self, *arguments, **options):
        commit = super().commit(*arguments, **options)
        self.follow_branches()
        return commit

    def fail(self, reply, git=True):
        """Answer every request with `reply(request)` until `recover` is called."""
        self.fault = Record(reply=reply, git=git)

    def go_down(self, status=502):
        """Answer with a proxy's error page of this status, or hang up if it is None."""
        self.fail(lambda request: status and html(status))

    def limit_rate(self, seconds):
        self.fail(lambda request: self.rate_limit(seconds), git=False)

    def recover(self):
        """End the fault that `fail`, `go_down` or `limit_rate` started."""
        self.fault = None

    def lose_answer(self, method="POST", path=""):
        """Let the next matching API request take effect, but hang up instead of answering."""
        self._lost_responses.append((method, path))

    def with_faults(self, request, answer, git=False):
        """Return `answer()`, unless an injected fault replaces or loses the response."""
        if (fault := self.fault) and (fault.git or not git):
            return fault.reply(request)
        reply = answer()
        for method, path in [] if git else self._lost_responses:
            if method == request.method and re.search(path, request.path):
                self._lost_responses.remove((method, path))
                return None
        return reply

    def grant(self, login, permission):
        self.users.setdefault(login, next(self.server.ids))
        self.permissions[login] = permission

    def new_token(self, login=BOT, *, read_only=False, lacks=()):
        token = f"token-{secrets.token_hex(12)}"
        self.tokens[token] = Record(login=login, read_only=read_only, lacks=lacks, revoked=False)
        return token

    def revoke(self, token=None):
        self.tokens[token or self.token].revoked = True

    def may_push(self, token):
        return not token.read_only and self.permissions[token.login] in ("write", "admin")

    def add_user(self, permission="write"):
        self.grant(login := f"user-{next(self.server.ids)}", permission)
        return login

    def delete_user(self, login):
        del self.users[login], self.permissions[login]

    def rename(self):
        self.name = f"elsewhere/moved-{next(self.server.ids)}"
        self.names.append(self.name)

    def git_path(self, path):
        name, found, rest = path[1:].partition(".git/")
        return f"/{rest}" if found and name in self.names else None

    def bare_git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.bare, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def branches(self):
        listing = self.bare_git(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
        )
        return dict(line.split() for line in listing.splitlines())

    def follow_branches(self):
        """Update each open pull request's head, and close it if its branch is gone.

        GitHub also closes a pull request whose base is gone.
        """
        with self.lock:
            tips = self.branches()
            for pull in self.requests.values():
                if pull.state != "open" or pull.fork:
                    continue
                if pull.branch not in tips or (pull.base not in tips and self.kind == "github"):
                    pull.state = "closed"
                elif pull.head != tips[pull.branch]:
                    pull.head = tips[pull.branch]
                    self.bare_git("update-ref", self.pull_ref.format(pull.number), pull.head)

    def protect(self, branch="main", statuses=()):
        self.required[branch] = statuses
        hook = self.bare / "hooks/update"
        hook.parent.mkdir(exist_ok=True)
        names = "|".join(f"refs/heads/{name}" for name in self.required)
        hook.write_text(f'#!/bin/sh\ncase $1 in {names}) echo "protected branch"; exit 1;; esac\n')
        hook.chmod(0o755)

    def delete_branch(self, branch):
        self.bare_git("update-ref", "-d", f"refs/heads/{branch}")
        self.follow_branches()

    def create_issue(self, title, body="", labels=(), by=OWNER):
        with self.lock:
            issue = self._item(next(self.issue_numbers), title, body, by, labels=list(labels))
            self.issues[issue.number] = issue
        return issue.number

    def _item(self, number, title, body, by, **more):
        return Record(
            number=number, title=title, body=body, author=by, state="open", comments=[], **more
        )

    def edit_issue(self, number, **title_or_body):
        vars(self.issues[number]).update(title_or_body)

    def label(self, number, label):
        self.issues[number].labels.append(label)

    def unlabel(self, number, label):
        self.issues[number].labels.remove(label)

    def close_issue(self, number):
        self.issues[number].state = "closed"

    def is_open(self, issue):
        return self.issues[issue].state == "open"

    def new_comment(self, by, text, **more):
        return Record(id=next(self.server.ids), author=by, text=text, **more)

    def comment(self, on, number, text, by=COLLABORATOR):
        item = (self.issues if on == "issue" else self.requests)[number]
        item.comments.append(self.new_comment(by, text))

    def comments(self, on, number):
        item = (self.issues if on == "issue" else self.requests)[number]
        return [comment.text for comment in item.comments]

    def open_pull(self, branch, base="main", title="By hand", body="", by=OWNER, fork=False):
        with self.lock:
            pull = self._item(next(self.pull_numbers), title, body, by, labels=[], fork=fork)
            vars(pull).update(branch=branch, base=base, head=self.branches()[branch])
            vars(pull).update(reviews=[], remarks=[], method=None, merged_as=None)
            self.bare_git("update-ref", self.pull_ref.format(pull.number), pull.head)
            self.requests[pull.number] = pull
        return pull.number

    def open_pull_from_fork(self, branch):
        return self.open_pull(branch, by=OUTSIDER, fork=True)

    def find_open_pull(self, branch, base):
        own = [it for it in self.requests.values() if it.state == "open" and not it.fork]
        return next((it for it in own if (it.branch, it.base) == (branch, base)), None)

    def pulls(self):
        with self.lock:
            return [
                Pull(it.number, it.state, it.branch, it.base, it.title, it.body or "")
                for it in self.requests.values()
            ]

    def retitle(self, number, title):
        self.requests[number].title = title

    def close_pull(self, number):
        self.requests[number].state = "closed"

    def reopen_pull(self, number):
        self.requests[number].state = "open"
        self.follow_branches()

    def merge(self, number, method="squash", delete_branch=False):
        """Merge by the method "merge", "squash" or "rebase", and return the base's new tip."""
        with self.lock:
            self.follow_branches()
            pull, tips = self.requests[number], self.branches()
            assert pull.state == "open"
            for name in self.required.get(pull.base, ()):
                assert self.statuses(pull.head).get(name, [None])[0] == "success", name
            tip = self._merged(pull, tips[pull.base], method)
            self.git("push", "--quiet", "--force", str(self.bare), "HEAD:refs/merging/last")
            self.bare_git("update-ref", f"refs/heads/{pull.base}", tip, tips[pull.base])
            vars(pull).update(state="merged", method=method, merged_as=tip)
            if pull.base == "main":
                messages = self.git("log", "--format=%B", f"{tips['main']}..{tip}")
                for closed in map(int, _CLOSES.findall(f"{pull.body}\n{messages}")):
                    if closed in self.issues:
                        self.close_issue(closed)
            if delete_branch:
                for dependent in self.requests.values():
                    if dependent.state == "open" and dependent.base == pull.branch:
                        dependent.base = pull.base
                self.delete_branch(pull.branch)
        return tip

    def _merged(self, pull, onto, method):
        self.git("fetch", "--quiet", str(self.bare), pull.branch, pull.base)
        self.git("checkout", "--quiet", "--detach", pull.head if method == "rebase" else onto)
        message = f"--message={pull.title} (#{pull.number})"
        if method == "rebase":
            self.git("rebase", "--quiet", "--force-rebase", "--ignore-date", onto)
        elif method == "squash":
            self.git("merge", "--quiet", "--squash", pull.head)
            self.git("commit", "--quiet", "--allow-empty", message)
        else:
            self.git("merge", "--quiet", "--no-ff", message, pull.head)
        return self.git("rev-parse", "HEAD")

    def _review(self, number, verdict, text, lines, by):
        with self.lock:
            pull = self.requests[number]
            review = self.new_comment(by, text, verdict=verdict, commit=pull.head, dismissed=False)
            pull.reviews.append(review)
            for path, line, words in lines:
                remark = self.new_comment(
                    by, words, review=review.id, place=(path, line), resolved=False
                )
                threads = (it.thread for it in pull.remarks if it.place == remark.place)
                remark.thread = next(threads, remark.id)
                pull.remarks.append(remark)
        return review.id

    def request_changes(self, number, text, lines=(), by=COLLABORATOR):
        return self._review(number, "requests_changes", text, lines, by)

    def remark(self, number, path, line, text, by=COLLABORATOR):
        self._review(number, "comments", "", [(path, line, text)], by)

    def approve(self, number, by=COLLABORATOR):
        self._review(number, "approves", "", (), by)

    def dismiss(self, number, review):
        next(it for it in self.requests[number].reviews if it.id == review).dismissed = True

    def set_status(self, commit, name, state, summary="", url=""):
        status = Record(commit=commit, name=name, state=state, summary=summary, url=url)
        status.id = next(self.server.ids)
        self.posted.append(status)

    def latest_statuses(self, commit):
        return list({it.name: it for it in self.posted if it.commit == commit}.values())

    def statuses(self, commit):
        return {it.name: (it.state, it.summary) for it in self.latest_statuses(commit)}

    def run_ci(self, commit, jobs, log=None, trigger="push"):
        """Record one run of the forge's own CI.

        `jobs` maps names to pending, success, failure, skipped, cancelled, manual or tolerated. A
        run with no jobs is one that could not start.
        """
        run = Record(id=next(self.server.ids), commit=commit, trigger=trigger, jobs=[])
        for name, state in jobs.items():
            run.jobs.append(Record(id=next(self.server.ids), name=name, state=state, log=log))
        self.runs.append(run)
