#!/bin/sh
# The git work of whole tasks, with fresh checkouts and nothing else: bare_git.sh MIRROR KEY...
set -eu
mirror=$1 target=wakeful/integration
shift
cd "$mirror"
for key; do
    git fetch -q origin '+refs/heads/*:refs/heads/*'
    git worktree add -q --detach ../coder "$target"
    (cd ../coder && WAKEFUL_TASK_KEY=$key sh -c "$CODER" && git add -A && git commit -qm "Do $key")
    commit=$(git -C ../coder rev-parse HEAD)
    git worktree add -q --detach ../gates "$commit"
    (cd ../gates && sh -c "$TEST")
    git push -q origin "$commit:refs/heads/$target"
    git worktree remove ../coder
    git worktree remove ../gates
done
