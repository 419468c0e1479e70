"""Wakeful's use of git.

Each host keeps a bare `mirror` of each project in its `workspace`. Coders and gates work in a
`checkout` that borrows the mirror's objects, and a `snapshot` reads a checkout's files back into
the mirror. Every git process is started by `command`.

`filters`, `submodules`, `partial_clones` and `user_config` make a checkout match the user's own
clone. `repository_problems` says before a run where that is not possible.
"""
