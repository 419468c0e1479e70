"""Routes that add, list, promote and demote stories, which are groups of tasks."""

from litestar import Response, get, post
from litestar.params import FromPath, JSONBody

from wakeful.db import stories
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.foundation.keys import KEY_RULE, is_key, make_key
from wakeful.foundation.text import quote
from wakeful.schemas.request_bodies import NewStory
from wakeful.schemas.response_bodies import StoryView
from wakeful_api.backend import BackendDep
from wakeful_api.routes.paging import PageDep


@post("/{project:str}/stories")
async def add_story(
    backend: BackendDep, project: FromPath[str], data: JSONBody[NewStory]
) -> StoryView:
    """Add a story. Unless a key is given, one is made from the title."""
    key = make_key(data.title) if data.key is None else data.key
    if not is_key(key):
        raise InvalidError(f"{quote(key)} cannot be a key. {KEY_RULE}")
    async with backend.change(project) as tx:
        if story := await stories.insert_story(tx.db, tx.project.id, key, data):
            return story
        raise ConflictError(f'There is already a story "{key}".')


@get("/{project:str}/stories")
async def list_stories(
    backend: BackendDep, project: FromPath[str], page: PageDep
) -> Response[list[StoryView]]:
    """List the project's stories, oldest first."""
    async with backend.read(project) as (db, loaded):
        return page.respond(await stories.list_story_views(db, loaded.id, page.after, page.limit))


@post("/{project:str}/stories/{story:str}/promote", status_code=200)
async def promote_story(
    backend: BackendDep, project: FromPath[str], story: FromPath[str]
) -> StoryView:
    """Make a draft story ready, so that its tasks can be claimed. Name it by key or title."""
    async with backend.change(project) as tx:
        id = await stories.find_story_id(tx.db, tx.project.id, story)
        if title := await stories.promote_draft(tx.db, id):
            await tx.refresh_readiness(await stories.list_tasks_of_stories(tx.db, [id]))
            tx.record(Event("story.promoted", title))
        return await stories.load_story_view(tx.db, id)


@post("/{project:str}/stories/{story:str}/demote", status_code=200)
async def demote_story(
    backend: BackendDep, project: FromPath[str], story: FromPath[str]
) -> StoryView:
    """Make a promoted story a draft again. Its tasks that are under way continue."""
    async with backend.change(project) as tx:
        id = await stories.find_story_id(tx.db, tx.project.id, story)
        if (await stories.load_story_view(tx.db, id)).status == "ready":
            if not (title := await stories.demote(tx.db, id)):
                raise ConflictError("Its backlog makes this story ready. Mark it as a draft there.")
            await tx.refresh_readiness(await stories.list_tasks_of_stories(tx.db, [id]))
            tx.record(Event("story.demoted", title))
        return await stories.load_story_view(tx.db, id)
