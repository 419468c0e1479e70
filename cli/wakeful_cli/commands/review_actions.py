"""What the keys of `wakeful review` do to the task on the screen."""

from collections.abc import Callable
from dataclasses import dataclass

import click

from wakeful.foundation.text import listed
from wakeful.schemas.request_bodies import Accept, Deny, Revert, Revise, Unblock
from wakeful.schemas.response_bodies import ApprovalView, TaskDetail
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.commands import approval as approval_commands
from wakeful_cli.output import keyboard, terminal

Action = Callable[[], bool]
"""It returns False if the user has changed their mind, so that the task stays on the screen."""


@dataclass(frozen=True)
class TaskActions:
    project: ProjectClient
    task: TaskDetail
    approval: ApprovalView | None

    def offered(self) -> dict[str, tuple[str, Action]]:
        """Return the label and the action of each key that applies to the task.

        A key means the same for every task. So one that is held down to accept approves nothing.
        """
        task = self.task
        revise: dict[str, tuple[str, Action]] = {"r": ("revise", self._revise)}
        if task.question:
            return {"n": ("answer", self._answer), "c": ("cancel", self._cancel)}
        if task.blocked:
            return {"u": ("unblock", self._unblock), "c": ("cancel", self._cancel)}
        if self.approval:
            return {"p": ("approve", self._approve), **revise, "e": ("deny", self._deny)}
        if task.status == "done":
            return {"a": ("accept", self._accept), **revise, "v": ("revert", self._revert)}
        if task.status == "approved":
            return {"a": ("accept", self._accept), **revise}
        return revise if task.revision_notes else {}

    def _accept(self) -> bool:
        self._post("accept", Accept(commit=self.task.saved_commit), f"Accepted {self.task.key}.")
        return True

    def _revise(self) -> bool:
        if note := keyboard.read_text("What should change? "):
            self._ask_gates("revise", Revise(note=note))
        return bool(note)

    def _revert(self) -> bool:
        key, later = self.task.key, self._landed_dependents()
        along = f", with what comes after it ({listed(later, 5)})" if later else ""
        if confirmed := keyboard.confirm(f"Take {key} off the target{along}?"):
            terminal.echo("Testing the target without it…")
            self._ask_gates("revert", Revert(cascade=bool(later)))
        return confirmed

    def _answer(self) -> bool:
        if note := keyboard.read_text("Your answer: "):
            self._post("unblock", Unblock(note=note), f"{self.task.key} is back in the queue.")
        return bool(note)

    def _unblock(self) -> bool:
        note = keyboard.read_text("A note for the coder, if any: ") or None
        self._post("unblock", Unblock(note=note), f"{self.task.key} is back in the queue.")
        return True

    def _cancel(self) -> bool:
        key, has_landed = self.task.key, self.task.commit is not None
        what = f"the new work on {key}" if has_landed else key
        if confirmed := keyboard.confirm(f"Cancel {what}?"):
            self._post("cancel", None, f"Cancelled {what}.")
        return confirmed

    def _approve(self) -> bool:
        assert self.approval
        click.get_current_context().invoke(approval_commands.approve, name=str(self.approval.id))
        return True

    def _deny(self) -> bool:
        assert self.approval
        if note := keyboard.read_text("Your reason: "):
            self.project.post_action("approvals", self.approval.id, "deny", body=Deny(note=note))
            terminal.echo(f"Denied. {self.task.key} is blocked.")
        return bool(note)

    def _post(self, action: str, body: object, message: str) -> None:
        self.project.post_action("tasks", self.task.key, action, body=body)
        terminal.echo(message)

    def _ask_gates(self, action: str, body: object) -> None:
        request = self.project.ask_gates("tasks", self.task.key, action, body=body)
        terminal.warn(*request.warnings)
        terminal.echo(request.message or "")

    def _landed_dependents(self) -> list[str]:
        """Return the landed tasks that come after this one, directly or not."""
        tasks, reached = self.project.tasks(), {self.task.key}
        while more := {t.key for t in tasks if not reached.isdisjoint(t.after)} - reached:
            reached |= more
        return [t.key for t in tasks if t.commit and t.key in reached - {self.task.key}]
