"""Checks what must be true of a project at rest, whatever faults it has been through.

The checks read git and Postgres directly, so they do not depend on what the api reports.
"""

import json
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import until
from wakeful.db import bundles
from wakeful.db.connection import Database
from wakeful.git.mirror import Mirror


def audit(project):
    """Run every check. None of the project's work may have been merged into its base."""
    each_done_task_is_on_the_target_once_and_nothing_else(project)
    audit_work(project, project.repository.path)


def audit_work(project, remote):
    """Run the checks that hold however the work is delivered. `remote` is a folder."""
    no_task_is_held(project)
    no_agent_sleeps_beside_a_claimable_task(project)
    breakers_match_the_events(project)
    until(lambda: not worktree_processes(project), explain=lambda: str(worktree_processes(project)))
    saved_work_can_be_had_on_a_new_host(project, remote)


def each_done_task_is_on_the_target_once_and_nothing_else(project):
    done = _rows(project, "SELECT key, landed FROM tasks WHERE project = $1 AND status = 'done'")
    assert sorted(project.repository.landed()) == sorted(task["key"] for task in done)
    if done:
        commits = project.repository.git("rev-list", "main..wakeful/integration").split()
        assert set(commits) == {task["landed"] for task in done}
    refs = project.repository.git("for-each-ref", "--format=%(refname)").split()
    assert set(refs) <= {"refs/heads/main", "refs/heads/wakeful/integration"}


def no_task_is_held(project):
    for query in (
        "SELECT key FROM tasks WHERE project = $1 AND status IN ('in_progress', 'in_review')",
        "SELECT name FROM agents WHERE project = $1 AND task IS NOT NULL",
        "SELECT FROM tasks JOIN attempts ON task = tasks.id WHERE project = $1 AND outcome IS NULL",
        "SELECT FROM tasks JOIN rounds ON task = tasks.id WHERE project = $1 AND ended_at IS NULL",
        "SELECT landing FROM landings WHERE project = $1",
    ):
        assert _rows(project, query) == [], query


def no_agent_sleeps_beside_a_claimable_task(project):
    # This reads the stories and dependencies themselves, not the `ready` column that claims use.
    assert not _rows(
        project,
        """SELECT a.name, t.key FROM agents a JOIN tasks t USING (project, module)
           JOIN projects p ON p.id = project LEFT JOIN stories s ON s.id = t.story
           WHERE p.id = $1 AND p.paused IS NULL AND a.state = 'idle' AND held_back IS NULL
             AND t.status = 'todo' AND coalesce(s.ready, true) AND NOT EXISTS (
                 SELECT FROM dependencies d JOIN tasks first ON first.id = d.after
                 WHERE d.task = t.id AND first.status <> 'done')""",
    )


def breakers_match_the_events(project):
    streaks, holders = Counter(), {}
    for event in _rows(project, "SELECT * FROM events WHERE project = $1 ORDER BY id"):
        if event["type"] == "pr.opened":
            holders[event["task"]] = event["agent"]
        elif event["type"] == "pr.pushed":
            # The event names no agent. Only a round's first push ends an attempt.
            streaks[holders.pop(event["task"], None)] = 0
        elif json.loads(event["data"]).get("held"):
            streaks[holders.pop(event["task"], event["agent"])] += 1
        elif event["type"] in ("task.done", "approval.requested", "dev.rearmed", "dev.freed"):
            streaks[event["agent"]] = 0
        elif event["type"] == "dev.blocked":
            streaks[event["agent"]] += json.loads(event["data"])["counts"]
    for agent in _rows(project, "SELECT * FROM agents WHERE project = $1"):
        assert agent["consecutive_blocked"] == streaks[agent["name"]], agent["name"]


def worktree_processes(project):
    """Return the live processes that run in one of the project's worktrees or checkouts."""
    processes = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            place = process.cwd() + " ".join(process.cmdline())
            if f"{project.id}/worktrees" in place or f"{project.id}/checkouts" in place:
                processes.append(process)
    return processes


def saved_work_can_be_had_on_a_new_host(project, remote):
    saved = _rows(
        project,
        """SELECT r.commit FROM rounds r JOIN tasks t ON t.id = r.task
           WHERE project = $1 AND r.commit IS NOT NULL
           UNION SELECT work_commit FROM tasks WHERE project = $1 AND work_commit IS NOT NULL""",
    )

    async def restore(folder):
        database = Database(project.stack.postgres.url, service="audit", idle_timeout=60)
        mirror = Mirror(Path(folder, "mirror.git"), str(remote))
        try:
            for (commit,) in saved:
                await bundles.restore(database, project.id, mirror, commit)
                assert await mirror.has_commit(commit)
        finally:
            await database.close()

    with tempfile.TemporaryDirectory() as folder:
        project.stack.wait_on(restore(folder))


def _rows(project, query):
    return project.stack.sql(query, project.id)
