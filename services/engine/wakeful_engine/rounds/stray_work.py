"""Finds work that a coder left in a stash or on another branch, where Wakeful does not take it.

The coder controls the checkout's git directory, so git reads it only inside the coder's sandbox.
"""

import os
import shlex

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed, one_line
from wakeful.git.command import split_fields
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox
from wakeful_engine.rounds.worktree import WorktreeState

_TIMEOUT_SECONDS = 60
_MAX_PLACES = 5
# For each stash, and each branch with commits of its own, this prints a name and then its files.
# Every field ends with NUL, and an empty field ends the record.
_LIST_PLACES = """
export GIT_DIR=.git GIT_ALLOW_PROTOCOL=none GIT_NO_REPLACE_OBJECTS=1
files() {
    git -c core.fsmonitor= diff-tree -r -z --name-only --no-commit-id --no-renames "$@" 2>/dev/null
}
{
n=0
while [ $n -lt 20 ] && git rev-parse -q --verify "stash@{$n}" >/dev/null 2>&1; do
    printf 'stash@{%s}\\0' $n
    files "stash@{$n}^" "stash@{$n}"; files --root "stash@{$n}^3"
    printf '\\0'; n=$((n + 1))
done
git for-each-ref --count=20 --format='%(refname)' refs/heads | while read -r ref; do
    printf '%s\\0' "$ref"
    git rev-list --ignore-missing "$ref" --not HEAD "$START" | files --stdin
    printf '\\0'
done
} | head -c 1000000
"""


async def describe_stray_work(
    sandbox: Sandbox, mirror: Mirror, state: WorktreeState, work: Sha
) -> str | None:
    """Return where the coder left work that its files lack, and how to bring that back.

    A branch may be an experiment that was given up, so it counts only if the round changed nothing.
    A stash counts whenever the task changes none of its files, as `git stash` leaves new files.
    """
    tree = await mirror.tree(work)
    is_unchanged = tree in (await mirror.tree(state.base), await mirror.tree(state.start))
    if not is_unchanged and not os.path.lexists(sandbox.tree / ".git/logs/refs/stash"):
        return None
    output: list[str] = []
    await sandbox.run(
        _LIST_PLACES,
        timeout=_TIMEOUT_SECONDS,
        variables={"START": await mirror.filters.clear(state.start)},
        stdout=output.append,
        network=False,
    )
    names = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", state.base, work)
    changed = set() if is_unchanged else set(split_fields(await mirror.git(*names)))
    places = []
    for record in "".join(output).split("\0\0"):
        name, *files = record.split("\0")
        if files and changed.isdisjoint(files) and (is_unchanged or name.startswith("stash")):
            places.append(_describe_place(name, files))
    if not places:
        return None
    lead = "Only the files in the folder are taken, and they lack work that was left in git:"
    return "\n".join([lead, *places[:_MAX_PLACES]])


def _describe_place(name: str, files: list[str]) -> str:
    short = name.removeprefix("refs/heads/")
    place, restore, drop = f"The branch {short}", "merge", "branch -D"
    if short == name:
        place, restore, drop = f"The stash {name}", "stash pop", "stash drop"
    argument = shlex.quote(short)
    return one_line(
        f"- {place} changes {listed(dict.fromkeys(files))}. Bring that back with "
        f"`git {restore} {argument}`, or if it is not needed, run `git {drop} {argument}`."
    )
