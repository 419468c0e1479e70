"""Delivers each task as a pull request on the forge.

`delivery` pushes a task's branch. From then on, `reconcile` compares the forge with what is stored
at every poll, so a step that a crash cut short is simply found undone the next time.
"""
