"""Checks the guarantees that concern a whole night's history, and not only its end.

Like the audit of a project at rest, they read git, Postgres and the scripts' own logs directly.
"""

import re

from tests.support.waiting import until

_UNHANDLED = re.compile("Task exception was never retrieved|step failed|message failed")
_DISK_FULL = re.compile("No space left|Out of diskspace")
_MARKED_ROUNDS = """
    SELECT key, number, ending, r.commit, worktree,
           0 < position(convert_to('b/marks/' || key || '.' || number, 'UTF8') IN patch) AS has_mark
    FROM rounds r JOIN tasks t ON t.id = r.task
    LEFT JOIN bundles b ON b.project = t.project AND b.commit = r.commit WHERE t.project = $1"""
_VIOLATIONS = {
    "An agent held two tasks at once, or a task had two holders": """
        SELECT t.key, a.agent, b.agent FROM attempts a JOIN tasks t ON t.id = a.task
        JOIN attempts b ON a.id <> b.id AND (a.agent = b.agent OR a.task = b.task)
        JOIN tasks other ON other.id = b.task AND other.project = t.project
        WHERE t.project = $1 AND a.started_at < b.started_at AND b.ended_at < a.ended_at""",
    "A round has no event of its own": """
        SELECT key, number FROM rounds r JOIN tasks t ON t.id = r.task
        WHERE project = $1 AND 1 <> (
            SELECT count(*) FROM events e WHERE e.project = $1 AND e.task = key
            AND type = 'dev.working' AND data->>'round' = number::text)""",
    "A task is done, and no event says so": """
        SELECT key FROM tasks WHERE project = $1 AND status = 'done'
        EXCEPT SELECT task FROM events WHERE project = $1 AND type = 'task.done'""",
    "A round was interrupted, and no event says so": """
        SELECT key, number FROM rounds r JOIN tasks t ON t.id = r.task
        WHERE project = $1 AND ending = 'interrupted' AND NOT EXISTS (
            SELECT FROM events e WHERE e.project = $1 AND e.task = key
            AND type IN ('task.blocked', 'task.requeued')
            AND data::text LIKE '%Round ' || number || ' was interrupted%')""",
    "Something other than a person resumed work": """
        SELECT type, actor FROM events WHERE project = $1 AND actor <> 'user'
        AND type IN ('dev.rearmed', 'task.unblocked', 'approval.granted')""",
}
_APPROVED_BEFORE_DONE = """
    SELECT task FROM events WHERE project = $1 GROUP BY task
    HAVING min(id) FILTER (WHERE type = 'approval.granted')
         < min(id) FILTER (WHERE type = 'task.done')"""
_REVISIONS = """
    SELECT status, arguments::text, (
        SELECT count(*) FROM events WHERE project = $1 AND type = 'task.revision_requested'
        AND position($2 IN data::text) > 0) AS events
    FROM requests WHERE project = $1 AND kind = 'revise' AND position($2 IN arguments::text) > 0"""


def check_history(project, backlog, user):
    user.check_base()
    for rule, query in _VIOLATIONS.items():
        rows = project.stack.sql(query, project.id)
        assert not rows, f"{rule}: {rows}"
    approved = {key for (key,) in project.stack.sql(_APPROVED_BEFORE_DONE, project.id)}
    assert approved >= set(backlog.of_kind("held")), "A held task was done without an approval."
    every_pushed_tree_has_passed_its_tests(project, user.git)
    until(
        lambda: not _unsaved_rounds(project),
        explain=lambda: f"The work of these rounds is not saved: {_unsaved_rounds(project)}",
    )


def check_stack(stack):
    """Check that every message was handled, no error escaped, and lost hosts hold nothing."""
    until(lambda: not stack.sql("SELECT FROM outbox"), explain=lambda: "The outbox is not empty.")
    assert not (letters := stack.sql("SELECT * FROM set_aside")), letters
    assert not (errors := _unhandled_errors(stack)), "".join(errors)
    lost = [host.node.address for host in stack.lost_hosts if host.node.namespace]
    query = "SELECT state, query FROM pg_stat_activity WHERE host(client_addr) = ANY($1)"
    until(
        lambda: not stack.sql(query, lost),
        explain=lambda: f"Lost hosts still have these sessions: {stack.sql(query, lost)}",
    )


def accepted_notes(project, user):
    """Return the files of the revisions that Wakeful took on, each of which it must do once."""
    accepted = []
    for name, is_confirmed in user.notes.items():
        requests = project.stack.sql(_REVISIONS, project.id, name)
        assert is_confirmed <= len(requests) <= 1, f"{name} has {len(requests)} requests."
        for request in requests:
            assert request["status"] != "pending" and request["events"] <= 1, (name, request)
            if request["status"] == "done":
                accepted.append(name)
    return accepted


def every_pushed_tree_has_passed_its_tests(project, git):
    passed = set((project.scripts.folder / "passed").read_text().split())
    for ref in git("for-each-ref", "--format=%(refname)", "refs/heads/wakeful").split():
        pushes = git("log", "--walk-reflogs", "--format=%T %H", ref, "--").splitlines()
        assert pushes, f"{ref} has no reflog."
        untested = [push for push in pushes if push.split()[0] not in passed]
        assert not untested, f"{ref} was pushed with trees that had not passed: {untested}"


def _unhandled_errors(stack):
    """Return the lines in which a service logged an error that it had no plan for."""
    logs = [service.log for host in stack.hosts + stack.lost_hosts for service in host.services]
    lines = [line for log in logs if log.exists() for line in log.read_text().splitlines(True)]
    return [line for line in lines if _UNHANDLED.search(line) and not _DISK_FULL.search(line)]


def _unsaved_rounds(project):
    """Return the rounds whose files are not in Postgres, except those lost with their host."""
    lost = tuple(f"{host.workspace}/" for host in project.stack.lost_hosts)
    accounted = {
        f"{row['key']} {row['number']}"
        for row in project.stack.sql(_MARKED_ROUNDS, project.id)
        if row["has_mark"]
        or (row["worktree"].startswith(lost) and row["ending"] != "finished" and not row["commit"])
    }
    return set((project.scripts.folder / "marked").read_text().splitlines()) - accounted
