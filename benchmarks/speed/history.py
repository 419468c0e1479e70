"""Gives a project a long history of landed tasks, written directly to Postgres and git."""

import subprocess

from benchmarks.speed.harness import Project

_TARGET = "wakeful/integration"
_ID = "md5('{}' || new.id)::uuid"
_COPIED = {
    "attempts": {"id": _ID.format("attempt")},
    "rounds": {"id": _ID.format("round"), "attempt": _ID.format("attempt")},
    "costs": {"id": "gen_random_uuid()", "attempt": _ID.format("attempt")},
    "logs": {"writer": "gen_random_uuid()"},
    "verdicts": {},
    "events": {"task": "new.key"},
}
"""The tables in which a task leaves rows, with the columns that differ in each copy."""


def seed(project: Project, count: int) -> None:
    """Land one task, and then add copies of its rows and commits until `count` are unmerged."""
    project.add(1)
    project.time("task.done", 1)
    sql = project.stack.sql
    ((model, model_key),) = sql("SELECT id, key FROM tasks WHERE project = $1", project.id)
    keys = project.next_keys(count - 1)
    project.import_tasks([{"key": key, "title": key} for key in keys])
    commits = _commit_each(project, keys)
    sql(
        """UPDATE tasks t SET status = 'done', rounds = 1, landed = commit, work_commit = commit,
                              work_base = parent
           FROM unnest($2::text[], $3::text[], $4::text[]) AS new (key, commit, parent)
           WHERE project = $1 AND t.key = new.key""",
        *(project.id, keys, commits[1:], commits[:-1]),
    )
    sql("UPDATE targets SET tip = $2 WHERE project = $1", project.id, commits[-1])
    for table, own in _COPIED.items():
        described = """SELECT column_name FROM information_schema.columns
                       WHERE table_name = $1 AND is_identity = 'NO' AND is_generated = 'NEVER'"""
        values = {name: f"old.{name}" for (name,) in sql(described, table)}
        values |= {"task": "new.id"} | own
        sql(
            f"""INSERT INTO {table} ({", ".join(values)}) SELECT {", ".join(values.values())}
                FROM {table} old, tasks new
                WHERE old.task = $1 AND new.project = $2 AND new.id <> $3""",
            *(model_key if table == "events" else model, project.id, model),
        )
    sql("ANALYZE")
    assert len(project.remote.landed()) == count


def _commit_each(project: Project, keys: list[str]) -> list[str]:
    """Put a commit for each task on the target. Return the earlier tip, and then those commits."""
    remote, stream = project.remote, []
    tip = remote.tip()
    for key in keys:
        message = f"{key}\n\nWakeful-Task: {key}\n"
        stream += [
            f"commit refs/heads/{_TARGET}\ncommitter Wakeful <wakeful@localhost> now\n",
            f"data {len(message)}\n{message}",
            f"from {tip}\n" if key == keys[0] else "",
            f"M 100644 inline history.txt\ndata {len(key)}\n{key}\n",
        ]
    command = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(command, cwd=remote.path, input="".join(stream), text=True, check=True)
    return [tip, *remote.git("rev-list", "--reverse", f"{tip}..{_TARGET}").split()]
