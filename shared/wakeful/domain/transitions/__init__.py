"""The state machine: every change of a task's or an agent's state, as a function with no I/O.

How it works

A transition takes the current values and returns a `Transition`: the new values, the events to log
and the wakes to send. The caller locks the rows, calls the function, and hands the result to
`wakeful.db.unit_of_work`, which commits all of it together. Time and randomness are arguments.

This is a task's usual way, with its agent's state beside it:

    transition                    task                   agent
    agents.claim                  in_progress            working
    agents.end_round              in_review (review)     awaiting_gate
    verdicts.apply(Passed)        in_review (queued)     awaiting_gate
    verdicts.apply(PushStored)    in_review (landing)    awaiting_gate
    verdicts.apply(Landed)        done                   awaiting_gate
    agents.resume_after_gates     done                   idle

A rejection returns the task to `in_progress`, and the same agent runs another round. So does a
`Passed` with doubts that are new to the coder. If they remain, warnings become flags, and a hold
leaves the task `approved` until a person decides.

An attempt has one coder. When a task goes to another, as a fallback or to escalate it, it returns
to `todo` with its work. The next claim reserves money for that coder, and gives it a new folder.

A task whose push has to wait stays queued, and `verdicts.free_agent` ends its attempt.

With pull requests, `BranchPushed` replaces `Landed`. That frees the agent, and the task is
`approved` until it is merged. A task that is sent back after that returns to `todo`, for any agent
of its module.

Three rules make this safe when messages are late, repeated or lost:

1. `awaiting_gate` is a lock. The agent claims nothing else until its attempt has an outcome.
2. The gates and the user never free an agent. They write the attempt's outcome, once, and wake the
   agent. It reads the outcome from the attempt and not from the task, which may have moved on.
3. A wake carries no state, and a verdict names the submission that it is about. If the state has
   moved on, the function returns `NO_CHANGE`. Only a user's action raises an error instead.

The modules are named for what causes the change: `agents` for the engine, `verdicts` for the gates,
`pull_requests` for the forge and `user_actions` for the user. `reworks` has a landed task
worked on again, `revisions` records a person's request for a change, and `projects`
changes a project.
Creating or deleting a row, and editing what a task asks for, are plain queries and not transitions.
"""
