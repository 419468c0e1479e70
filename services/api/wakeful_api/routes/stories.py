from litestar import Response, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import ConflictError, InvalidError, NotFoundError
from wakeful.foundation.keys import KEY_RULE, is_key, make_key
from wakeful.foundation.text import quote, storable
from wakeful.schemas.api import NewStory, StoryView
from wakeful_api.backend import Backend
from wakeful_api.routes.paging import Page

_VIEW = """key, title, description, CASE WHEN ready THEN 'ready' ELSE 'draft' END AS status,
    (SELECT count(*) FROM tasks WHERE story = stories.id) AS tasks"""


@post("/{project:str}/stories")
async def add_story(
    backend: NamedDependency[Backend], project: FromPath[str], data: JSONBody[NewStory]
) -> StoryView:
    key = make_key(data.title) if data.key is None else data.key
    if not is_key(key):
        raise InvalidError(f"{quote(key)} cannot be a key. {KEY_RULE}")
    async with backend.change(project) as tx:
        row = await tx.db.fetchrow(
            f"""INSERT INTO stories (project, key, title, description, ready)
                VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING {_VIEW}""",
            *(tx.project.id, key, storable(data.title), storable(data.description), data.ready),
        )
        if row is None:
            raise ConflictError(f'There is already a story "{key}".')
    return StoryView(**row)


@get("/{project:str}/stories")
async def list_stories(
    backend: NamedDependency[Backend], project: FromPath[str], page: NamedDependency[Page]
) -> Response[list[StoryView]]:
    async with backend.read(project) as (db, loaded):
        query = f"SELECT {_VIEW} FROM stories WHERE project = $1 ORDER BY id OFFSET $2 LIMIT $3"
        rows = await db.fetch(query, loaded.id, page.after, page.limit)
    return page.of([StoryView(**row) for row in rows])


@post("/{project:str}/stories/{story:str}/promote", status_code=200)
async def promote_story(
    backend: NamedDependency[Backend], project: FromPath[str], story: FromPath[str]
) -> StoryView:
    """Make a draft ready, so that its tasks can be claimed. The story is named by key or title."""
    async with backend.change(project) as tx:
        id = await find_story(tx, story)
        promote = "UPDATE stories SET ready = true, promoted = true WHERE id = $1 AND NOT ready"
        if title := await tx.db.fetchval(f"{promote} RETURNING title", id):
            rows = await tx.db.fetch("SELECT id FROM tasks WHERE story = $1", id)
            await tx.refresh_readiness([row["id"] for row in rows])
            tx.record(Event("story.promoted", title))
        (row,) = await tx.db.fetch(f"SELECT {_VIEW} FROM stories WHERE id = $1", id)
    return StoryView(**row)


async def find_story(tx: UnitOfWork, name: str) -> int:
    rows = await tx.db.fetch(
        """SELECT id, key FROM stories WHERE project = $1 AND (key = $2 OR lower(title) = lower($2))
           ORDER BY key = $2 DESC""",
        tx.project.id,
        storable(name),
    )
    if not rows:
        raise NotFoundError(f"There is no story {quote(name)}.")
    if len(rows) > 1 and rows[0]["key"] != name:
        keys = ", ".join(row["key"] for row in rows)
        raise InvalidError(f"Several stories have that title. Name one by its key: {keys}.")
    return int(rows[0]["id"])


ROUTES = (add_story, list_stories, promote_story)
