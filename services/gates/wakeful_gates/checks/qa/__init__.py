"""The QA gate, which decides whether a change passes the tests, and passes them honestly.

`gate.run_qa` takes these steps, and the first that raises `QaRejectedError` ends it:

1. `diff_rules` rejects forbidden edits, going by the diff alone.
2. Setup runs in a clean checkout. Lint runs next, or beside the tests if a core is free.
3. `regressions` runs the tests, and rejects new failures. `comparison` and `matching` set the
   results beside the target's, helped by what `edited_tests` reads from the tests' source.
4. `integrity` runs `experiments`, to find forged results and `weakened_tests`, and to see whether
   the new tests fail without the change.
5. The task's own check runs.

A lost, skipped or weakened test does not end QA. `lost_tests` records it as a hold, which matters
only if nothing rejects the change.

"Old" and "before" refer to the target, and "new" and "after" to the commit being checked.
"""
