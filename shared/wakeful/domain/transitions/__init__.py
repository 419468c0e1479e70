"""Every transition of a task or an agent, as a function with no I/O.

`agents` holds the engine's transitions, `verdicts` the gates', `forge` those of a pull request and
`people` a person's. Each returns a `Change`, which only `wakeful.db.unit_of_work` commits.
"""
