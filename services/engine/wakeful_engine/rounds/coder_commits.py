"""Reads what a coder did with git in its checkout, and takes its commit message from that.

The coder controls the checkout's git directory, so git reads it only inside the coder's sandbox.
"""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

from wakeful.coders.statement import tidy
from wakeful.domain.model import Sha, Task
from wakeful.domain.transitions.agents import NOT_SUBMITTED
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox

_TIMEOUT_SECONDS = 60
# These commands run no hook, pager or filter. With no protocol allowed, they fetch nothing either.
_LIST_COMMITS = """
export GIT_DIR=.git GIT_ALLOW_PROTOCOL=none GIT_NO_REPLACE_OBJECTS=1
git rev-parse --verify HEAD && git rev-list --first-parent --reverse --ignore-missing \
    --encoding=UTF-8 --no-commit-header --format=%x00%P%n%B HEAD --stdin | head -c 1000000
"""
_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_NOT_A_MESSAGE = re.compile(r"Work so far( on |\n\nRound: )|(fixup|squash|amend)! ")
"""Matches Wakeful's commits of saved work, and those that are meant to be folded into others."""
_ABOUT_THE_MESSAGE = re.compile(r"commit[ _-](message|msg)", re.I)


class CoderCommits(Struct, frozen=True):
    """The commits on the checkout's HEAD that the repository does not have."""

    parent: Sha
    """The repository's commit that they stand on, or HEAD itself if there are none."""
    messages: tuple[str, ...] = ()
    """Their messages, oldest first."""


async def read_commits(sandbox: Sandbox, mirror: Mirror, base: Sha) -> CoderCommits:
    """Return the coder's commits. A git directory that cannot be read counts as having none."""
    # Git starts this log when HEAD first moves, so most rounds need no process here.
    if not os.path.lexists(sandbox.tree / ".git/logs/HEAD"):
        return CoderCommits(base)
    tags = re.findall(rb"^\w+", mirror.packed_tags(), re.MULTILINE)
    known = b"".join(b"^%s\n" % commit for commit in (base.encode(), *tags))
    output: list[str] = []
    await sandbox.run(
        _LIST_COMMITS, timeout=_TIMEOUT_SECONDS, stdin=known, stdout=output.append, network=False
    )
    head, *records = "".join(output).split("\0")
    commits = [record.partition("\n")[::2] for record in records]
    parent = commits[0][0].partition(" ")[0] if commits else head.strip()
    if parent != base and not (_SHA.fullmatch(parent) and await mirror.has_commit(parent)):
        parent = base
    written = [
        tidy(message)
        for parents, message in commits
        if " " not in parents and not _NOT_A_MESSAGE.match(message)
    ]
    return CoderCommits(parent, tuple(filter(None, written)))


def choose_message(task: Task, before: Sequence[str], after: Sequence[str]) -> str | None:
    """Return the task's commit message, given the coder's messages before and after the round.

    A commit that only corrects the work, such as "Fix lint", does not describe the task. So a later
    round changes the message only if it rewords the first commit, or was sent back for the message.
    """
    current, new = task.report.commit_message, [text for text in after if text not in before]
    is_first = current is None and task.feedback is None
    is_reworded = before and after and after[0] != before[0]
    was_refused = _ABOUT_THE_MESSAGE.search((task.feedback or "").partition(NOT_SUBMITTED)[0])
    if is_first or is_reworded or was_refused:
        # Several messages are joined, as git does when it squashes commits.
        return tidy("\n\n".join(dict.fromkeys(new))) or current
    return current
