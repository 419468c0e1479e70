"""`wakeful story`: lists stories, which are groups of tasks, and makes drafts ready."""

import click

from wakeful.foundation.text import counted
from wakeful.schemas.response_bodies import StoryView
from wakeful_cli.client.current_project import open_project
from wakeful_cli.client.project import ProjectClient, suggest_name
from wakeful_cli.commands.parsing.options import Group
from wakeful_cli.output import terminal


@click.group(cls=Group)
def story() -> None:
    """List stories, promote drafts, and take that back."""


@story.command("list")
def list_stories() -> None:
    """List the stories."""
    with open_project() as project:
        stories = _fetch_stories(project)
    rows = [[s.key, s.status, f"{s.tasks:,}", s.title] for s in stories]
    table = terminal.table(["story", "status", "tasks", "title"], rows)
    terminal.print_result(stories, *(table if stories else ["No stories."]))


@story.command()
@click.argument("name", metavar="STORY")
def promote(name: str) -> None:
    """Make a draft story ready, so that agents can take its tasks.

    STORY is its key or its title.
    """
    with open_project() as project:
        ready = _change_story(project, name, "promote")
        message = f"{ready.key} is ready, with {counted(ready.tasks, 'task')}."
        terminal.print_result(ready, message, *project.resume_hint())


@story.command()
@click.argument("name", metavar="STORY")
def demote(name: str) -> None:
    """Make a promoted story a draft again. Its tasks that are under way continue.

    STORY is its key or its title.
    """
    with open_project() as project:
        draft = _change_story(project, name, "demote")
    terminal.print_result(draft, f"{draft.key} is a draft.")


def _change_story(project: ProjectClient, name: str, action: str) -> StoryView:
    if "/" in name:
        # A title with a slash cannot be a segment of the URL, so look up its key.
        titled = (s.key for s in _fetch_stories(project) if s.title.lower() == name.lower())
        name = next(titled, name)
    with suggest_name(name, lambda: (each.key for each in _fetch_stories(project))):
        return project.api.post(project.path("stories", name, action), StoryView)


def _fetch_stories(project: ProjectClient) -> list[StoryView]:
    return list(project.api.each(project.path("stories"), StoryView))
