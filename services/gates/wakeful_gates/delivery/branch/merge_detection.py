"""Which of the target's commits base has under other names: squashed, rebased or picked."""

import os
from collections.abc import Sequence

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.git import history
from wakeful.git.command import fields, line
from wakeful.git.history import Commit
from wakeful.git.mirror import Mirror

_MOST_BASE_COMMITS = 5000
_MOST_CANDIDATES = 300

Edits = dict[str, str]
"""Each path that a commit changes, with its new blob."""


class MergeStatus(Struct):
    undelivered: list[Commit] = []
    left_out: list[str] = []
    """Tasks of which a squash took nothing, though it took tasks that landed after them."""
    warnings: list[str] = []


async def detect_merged(
    mirror: Mirror, own: Sequence[Commit], bases: Sequence[Sha], since: Sha
) -> MergeStatus:
    """Each commit of base is asked, not just its tip: a person may have removed the work again."""
    news = await history.log(mirror, f"-n{_MOST_BASE_COMMITS}", *bases, f"^{since}")
    doubtful = await _namesakes(mirror, news, own)
    named = {trailer for c in news if c.sha not in doubtful for trailer in c.trailers}
    result = MergeStatus([c for c in own if not (c.trailers and named.issuperset(c.trailers))])
    # A commit that names its tasks can hold no others, but it can hold a person's work.
    by_hand = any(commit.task is None for commit in result.undelivered)
    candidates = [
        c for c in reversed(news) if c.parents and (by_hand or not c.trailers or c.sha in doubtful)
    ]
    if not result.undelivered or not candidates:
        return result
    edits = await _edits(mirror, [*result.undelivered, *candidates])
    ours = {path for commit in result.undelivered for path in edits[commit.sha]}
    empty = line(await mirror.git("hash-object", "--stdin"))
    for candidate in [c for c in candidates if ours & edits[c.sha].keys()][:_MOST_CANDIDATES]:
        await _take_off(mirror, result, candidate, edits, empty)
    return result


async def rewritten_away(mirror: Mirror, base: Sha, earlier: Sequence[Sha]) -> set[str]:
    """The tasks that base once had, and of which a rewrite has left no trace."""
    keys = set()
    for tip in earlier:
        # Base may be another branch than it was, and then nothing is rewritten.
        if await history.is_on_user_branch(mirror, tip):
            continue
        dropped = await history.log(mirror, f"-n{_MOST_BASE_COMMITS}", tip, f"^{base}")
        dropped = [commit for commit in dropped if commit.keys and commit.parents]
        if dropped and (fork := await history.merge_base(mirror, base, tip)):
            since = await history.log(mirror, f"-n{_MOST_BASE_COMMITS}", base, f"^{fork}")
            edits = await _edits(mirror, [*dropped, *(c for c in since if c.parents)])
            touched = {path for commit in since for path in edits.get(commit.sha, ())}
            keys |= {
                key
                for commit in dropped
                if edits[commit.sha] and touched.isdisjoint(edits[commit.sha])
                for key in commit.keys
            } - {key for commit in since for key in commit.keys}
    return keys


async def _namesakes(mirror: Mirror, news: Sequence[Commit], own: Sequence[Commit]) -> set[Sha]:
    """The commits that name our tasks and may mean others: keys such as T001 recur in backlogs.

    They lack a title of those tasks, or touch none of their files, and only their content counts.
    """
    ours = {key: commit for commit in own for key in commit.keys}
    naming = [commit for commit in news if commit.parents and ours.keys() & commit.keys]
    edits = await _edits(mirror, [*own, *naming]) if naming else {}
    doubtful = set()
    for commit in naming:
        named = [ours[key] for key in commit.keys if key in ours]
        paths = {path for c in named for path in edits[c.sha]}
        titled = all(c.subject in commit.message for c in named if c.task)
        if not titled or (paths and paths.isdisjoint(edits[commit.sha])):
            doubtful.add(commit.sha)
    return doubtful


async def _take_off(
    mirror: Mirror, result: MergeStatus, candidate: Commit, edits: dict[Sha, Edits], empty: Sha
) -> None:
    """`empty` is the blob of an empty file, which is no sign that work was taken."""
    own, theirs = result.undelivered, edits[candidate.sha]
    whole: list[Commit] = []
    partly: dict[Sha, int] = {}
    for index, commit in reversed(list(enumerate(own))):
        ours = edits[commit.sha]
        if not ours.keys() & theirs.keys():
            continue
        if await mirror.has_change(candidate.sha, since=own[0].parents[0], change=commit.sha):
            whole += own[: index + 1]
            break
        if await mirror.has_change(candidate.sha, since=commit.parents[0], change=commit.sha):
            whole.append(commit)
        elif _may_hold(candidate, commit):
            partly[commit.sha] = sum(theirs.get(p) == blob != empty for p, blob in ours.items())

    found = [c for c in own if c in whole or partly.get(c.sha)]
    taken = [c for c in found if c in whole or 2 * partly[c.sha] > len(edits[c.sha])]
    if len(found) > 1:
        # A squash takes the target as far as some commit, less whatever the person left out of it.
        reach = [
            c for c in own[: own.index(found[-1]) + 1] if _may_hold(candidate, c) or c in whole
        ]
        paths = {path for commit in reach for path in edits[commit.sha]}
        if 2 * len(paths & theirs.keys()) > len(paths):
            taken = reach
    result.undelivered = [commit for commit in own if commit not in taken]
    for commit in own:
        missing = ", ".join(sorted(edits[commit.sha].keys() - theirs.keys())[:5])
        took = f'"{candidate.subject}" took part of {commit.task}'
        if commit in whole or not missing:
            continue
        if commit in taken and edits[commit.sha].keys().isdisjoint(theirs):
            result.left_out += commit.keys
        elif commit in taken:
            result.warnings.append(f"{took}. The rest is left out: {missing}.")
        elif commit in found:
            result.warnings.append(f"{took}. The rest stays on the target: {missing}.")


def _may_hold(candidate: Commit, commit: Commit) -> bool:
    """A commit that names its tasks holds no others."""
    return commit.task is not None and (commit.task in candidate.keys or not candidate.trailers)


async def _edits(mirror: Mirror, commits: Sequence[Commit]) -> dict[Sha, Edits]:
    """What each commit changes against its first parent."""
    asked = "".join(f"{commit.sha} {commit.parents[0]}\n" for commit in commits)
    options = ("--stdin", "--always", "-r", "-z", "--no-renames")
    edits: dict[Sha, Edits] = {}
    listing = iter(fields(await mirror.git("diff-tree", *options, stdin=os.fsencode(asked))))
    for field in listing:
        if not field.startswith(":"):
            current = edits.setdefault(field, {})
        else:
            current[next(listing)] = field.split()[3]
    return edits
