"""Detects the target's commits that base has received by a squash, a rebase or a cherry-pick."""

from collections.abc import Sequence

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.git import batches, history
from wakeful.git.command import decode_line
from wakeful.git.history import Commit
from wakeful.git.mirror import Mirror

_MAX_BASE_COMMITS = 5000
_MAX_CANDIDATES = 300

Edits = dict[str, str]
"""The new blob of each path that a commit changes."""


class MergeStatus(Struct):
    unmerged: list[Commit] = []
    left_out: list[str] = []
    """The tasks that a squash left out entirely, although it took tasks that landed after them."""
    warnings: list[str] = []


async def detect_merged(
    mirror: Mirror, own: Sequence[Commit], bases: Sequence[Sha], since: Sha
) -> MergeStatus:
    """Find which of the target's commits, `own`, base still lacks.

    Base's commits after `since` are examined, first by trailer and then by content. Its tip is not
    enough, because a person may have merged the work and then removed it again.
    """
    base_commits = await history.log(mirror, f"-n{_MAX_BASE_COMMITS}", *bases, f"^{since}")
    ambiguous = await _ambiguous_commits(mirror, base_commits, own)
    named = {trailer for c in base_commits if c.sha not in ambiguous for trailer in c.trailers}
    status = MergeStatus([c for c in own if not (c.trailers and named.issuperset(c.trailers))])
    # A commit with trailers contains no other tasks, but it can contain a person's commits.
    has_human_commits = any(commit.task is None for commit in status.unmerged)
    candidates = [
        c
        for c in reversed(base_commits)
        if c.parents and (has_human_commits or not c.trailers or c.sha in ambiguous)
    ]
    if not status.unmerged or not candidates:
        return status
    edits = await _read_edits(mirror, [*status.unmerged, *candidates])
    ours = {path for commit in status.unmerged for path in edits[commit.sha]}
    empty_blob = decode_line(await mirror.git("hash-object", "--stdin"))
    for candidate in [c for c in candidates if ours & edits[c.sha].keys()][:_MAX_CANDIDATES]:
        await _remove_merged(mirror, status, candidate, edits, empty_blob)
    return status


async def tasks_rewritten_away(mirror: Mirror, base: Sha, earlier: Sequence[Sha]) -> set[str]:
    """Return the keys of the tasks that base once had, and that a rewrite of it has removed."""
    keys = set()
    for tip in earlier:
        # The user may have named another branch as base, which is no rewrite.
        if await mirror.is_on_a_branch(tip, ours_count=False):
            continue
        dropped = await history.log(mirror, f"-n{_MAX_BASE_COMMITS}", tip, f"^{base}")
        dropped = [commit for commit in dropped if commit.keys and commit.parents]
        if dropped and (fork := await history.merge_base(mirror, base, tip)):
            since = await history.log(mirror, f"-n{_MAX_BASE_COMMITS}", base, f"^{fork}")
            edits = await _read_edits(mirror, [*dropped, *(c for c in since if c.parents)])
            touched = {path for commit in since for path in edits.get(commit.sha, ())}
            keys |= {
                key
                for commit in dropped
                if edits[commit.sha] and touched.isdisjoint(edits[commit.sha])
                for key in commit.keys
            } - {key for commit in since for key in commit.keys}
    return keys


async def _ambiguous_commits(
    mirror: Mirror, base_commits: Sequence[Commit], own: Sequence[Commit]
) -> set[Sha]:
    """Return the commits whose trailers name our tasks, but may mean others with the same keys.

    Keys such as T001 recur in backlogs. A commit is ambiguous if it lacks our task's title, or
    touches none of its files. Then only its content counts.
    """
    ours = {key: commit for commit in own for key in commit.keys}
    naming = [commit for commit in base_commits if commit.parents and ours.keys() & commit.keys]
    edits = await _read_edits(mirror, [*own, *naming]) if naming else {}
    ambiguous = set()
    for commit in naming:
        named = [ours[key] for key in commit.keys if key in ours]
        paths = {path for c in named for path in edits[c.sha]}
        titled = all(c.subject in commit.message for c in named if c.task)
        if not titled or (paths and paths.isdisjoint(edits[commit.sha])):
            ambiguous.add(commit.sha)
    return ambiguous


async def _remove_merged(
    mirror: Mirror, status: MergeStatus, candidate: Commit, edits: dict[Sha, Edits], empty_blob: Sha
) -> None:
    """Remove from `status.unmerged` the commits that this one commit of base has taken.

    A commit is taken if the candidate contains its change, or has the same content in most of its
    files. An empty file is no evidence of that, since all empty files are the same.
    """
    own, theirs = status.unmerged, edits[candidate.sha]
    whole: list[Commit] = []
    matching_files: dict[Sha, int] = {}
    overlapping = [(n, c) for n, c in enumerate(own) if edits[c.sha].keys() & theirs.keys()]
    if not overlapping:
        return
    start = own[0].parents[0]
    changes = [(since, c.sha) for _, c in overlapping for since in {start, c.parents[0]}]
    present = await batches.changes_in(mirror, candidate.sha, changes)
    for index, commit in reversed(overlapping):
        ours = edits[commit.sha]
        if (start, commit.sha) in present:
            whole += own[: index + 1]
            break
        if (commit.parents[0], commit.sha) in present:
            whole.append(commit)
        elif _may_contain(candidate, commit):
            matching_files[commit.sha] = sum(
                theirs.get(p) == blob != empty_blob for p, blob in ours.items()
            )

    found = [c for c in own if c in whole or matching_files.get(c.sha)]
    taken = [c for c in found if c in whole or 2 * matching_files[c.sha] > len(edits[c.sha])]
    if len(found) > 1:
        # A squash takes the target as far as some commit, less whatever the person left out of it.
        reach = [
            c for c in own[: own.index(found[-1]) + 1] if _may_contain(candidate, c) or c in whole
        ]
        paths = {path for commit in reach for path in edits[commit.sha]}
        if 2 * len(paths & theirs.keys()) > len(paths):
            taken = reach
    status.unmerged = [commit for commit in own if commit not in taken]
    for commit in own:
        missing = ", ".join(sorted(edits[commit.sha].keys() - theirs.keys())[:5])
        took = f'"{candidate.subject}" took part of {commit.task}'
        if commit in whole or not missing:
            continue
        if commit in taken and edits[commit.sha].keys().isdisjoint(theirs):
            status.left_out += commit.keys
        elif commit in taken:
            status.warnings.append(f"{took}. The rest is left out: {missing}.")
        elif commit in found:
            status.warnings.append(f"{took}. The rest stays on the target: {missing}.")


def _may_contain(candidate: Commit, commit: Commit) -> bool:
    """Return False if the candidate has trailers, and they do not name this commit's task."""
    return commit.task is not None and (commit.task in candidate.keys or not candidate.trailers)


async def _read_edits(mirror: Mirror, commits: Sequence[Commit]) -> dict[Sha, Edits]:
    """Return what each commit changes against its first parent."""
    return await batches.changed_files(mirror, [(c.sha, c.parents[0]) for c in commits])
