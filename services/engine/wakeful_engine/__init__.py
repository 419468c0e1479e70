"""The engine service, which claims tasks for agents and runs a coder on each.

A task passes through these modules, in this order:

1. `scheduler.wakes` receives a wake for an agent, and opens a transaction.
2. `scheduler.claims` claims a task for the agent, reserves its budget and grants the round a lease.
3. `rounds.runner` runs the round: it prepares a worktree, builds the prompt and runs the coder.
4. `rounds.worktree` turns the coder's files into a commit.
5. `rounds.finishing` stores that commit in Postgres, and submits the task to the gates.

The gates' verdict wakes the agent again. `recovery` ends the rounds of engines that died, and
`queries` holds the engine's SQL.
"""
