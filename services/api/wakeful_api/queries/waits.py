"""Loads what `wakeful.domain.waits` needs in order to say why work is not moving."""

from collections import defaultdict
from collections.abc import Collection

from wakeful.db.connection import Connection
from wakeful.db.tasks import CLAIMABLE, RELEASES_DEPENDENTS
from wakeful.domain import waits
from wakeful.domain.model import Project
from wakeful.domain.waits import AgentSummary, Conditions, TaskSummary, Wait

_WAITING_ON = f"""FROM dependencies d JOIN tasks p ON p.id = d.after
    WHERE d.task = t.id AND t.status = 'todo' AND NOT {RELEASES_DEPENDENTS}"""


async def load_waits(
    db: Connection, project: Project, keys: Collection[str] | None = None
) -> dict[str, Wait]:
    """Return why these tasks wait, by key. With no `keys`, do so for all of the project's."""
    rows = await db.fetch(
        f"""WITH RECURSIVE reached AS (
                SELECT id, status FROM tasks WHERE project = $1
                AND status IN ('todo', 'in_review') AND coalesce(key = ANY($2), true)
                UNION SELECT earlier.* FROM reached t,
                LATERAL (SELECT p.id, p.status {_WAITING_ON}) earlier)
            SELECT key, status, stage, module,
                   (SELECT key FROM stories WHERE id = t.story AND NOT ready) AS draft,
                   ARRAY(SELECT p.key {_WAITING_ON} ORDER BY p.id) AS waiting_on
            FROM tasks t WHERE id IN (SELECT id FROM reached)""",
        project.id,
        keys,
    )
    tasks = {key: TaskSummary(*state) for key, *state in rows}
    return waits.explain_waits(tasks, await _load_conditions(db, project)) if tasks else {}


async def load_obstacles(db: Connection, project: Project, *, has_todo: bool) -> list[Wait]:
    """Return what waits for a person, apart from blocked tasks and approvals."""
    (row,) = await db.fetch(
        f"""SELECT
            ARRAY(SELECT DISTINCT module FROM tasks WHERE project = $1 AND {CLAIMABLE}) AS modules,
            ARRAY(SELECT ARRAY[key, status] FROM tasks t
                  WHERE project = $1 AND status IN ('cancelled', 'reverted') AND EXISTS (
                      SELECT FROM dependencies d JOIN tasks later ON later.id = d.task
                      WHERE d.after = t.id AND later.status = 'todo')
                  ORDER BY position) AS dropped,
            ARRAY(SELECT key FROM stories s WHERE project = $1 AND NOT ready AND EXISTS (
                      SELECT FROM tasks WHERE story = s.id AND status = 'todo')
                  ORDER BY id) AS drafts""",
        project.id,
    )
    return waits.find_obstacles(
        await _load_conditions(db, project),
        has_todo=has_todo,
        claimable_modules=row["modules"],
        dropped=dict(row["dropped"]),
        drafts=row["drafts"],
    )


async def _load_conditions(db: Connection, project: Project) -> Conditions:
    query = """SELECT module, name, state, held_back FROM agents WHERE project = $1
               ORDER BY module, ordinal"""
    agents = defaultdict(list)
    for module, *state in await db.fetch(query, project.id):
        agents[module].append(AgentSummary(*state))
    settings = project.settings
    # A default budget counts only paid costs.
    ((until_has_passed, budget_is_spent),) = await db.fetch(
        """SELECT $2 <= now(),
                  $3::bigint <= coalesce(sum(CASE WHEN $4 THEN micros ELSE paid END), 0)
           FROM costs WHERE project = $1 AND at > now() - interval '24 hours'""",
        *(project.id, settings.until, settings.daily_budget_micros),
        "daily_budget_micros" in settings.given,
    )
    return Conditions(
        paused=project.paused,
        landing_waits=project.landing_waits,
        cannot_follow=project.cannot_follow,
        until_has_passed=bool(until_has_passed),
        budget_is_spent=bool(budget_is_spent),
        agents=dict(agents),
    )
