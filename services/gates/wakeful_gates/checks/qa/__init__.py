"""The QA gate, which decides whether a change passes the tests, and passes them honestly.

`gate.run_qa` takes these steps, and the first that raises `QaRejectedError` ends it:

1. `diff_rules` rejects forbidden edits, going by the diff alone.
2. Setup runs in a clean checkout.
3. `regressions` runs the tests, and rejects new failures and lost tests. `comparison` matches the
   results with the target's, helped by what `edited_tests` reads from the tests' source.
4. `integrity` runs `experiments`, to find forged results and `weakened_tests`, and to see whether
   the new tests fail without the change.
5. The task's own check runs.

"Old" and "before" refer to the target, and "new" and "after" to the commit being checked.
"""
