"""`wakeful open`: opens the dashboard in a browser that is signed in."""

import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlencode

import click

from wakeful.foundation.errors import WakefulError
from wakeful.schemas.tokens import SignInCode
from wakeful_cli.client.api import ApiClient, connect, path
from wakeful_cli.client.current_project import find_project, get_repository_if_any
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.commands.parsing.options import ProjectCommand
from wakeful_cli.global_options import global_options
from wakeful_cli.output import hints, terminal

_POLL_SECONDS = 1
# This runs in its own process, so that the browser outlives Ctrl-C and prints nothing here.
# Without TERM, `webbrowser` skips text browsers, which could not run the page.
_OPEN_BROWSER_SCRIPT = """import os, sys, webbrowser
os.environ.pop("TERM", None)
sys.exit(not webbrowser.open(sys.stdin.read()))"""


@click.command(cls=ProjectCommand)
@click.option("--no-browser", is_flag=True, help="Only print the address, as --json does.")
def open(no_browser: bool) -> None:
    """Open the dashboard in a browser, signed in.

    If the local stack is down, this starts what the pages need, and keeps that up until Ctrl-C.
    No coder is started.
    """
    with connect("bus") as api:
        if (project := _current_project(api)) and not api.stack.shared:
            project.workers.start_worker("gates", project.name, "requests")
        issued = api.post(path("sign-in-codes"), SignInCode)
        fragment = urlencode({"code": issued.code} | ({"project": project.name} if project else {}))
        url = f"{api.stack.api_url}/sign-in#{fragment}"
        if global_options().json:
            terminal.print_json({"url": url, "expires_at": issued.expires_at})
        elif no_browser or not _open_browser(url):
            until = f"{issued.expires_at.astimezone():%H:%M}"
            terminal.echo(f"This address signs one browser in, until {until}:", (url, "command"))
        else:
            terminal.echo(hints.hint("The dashboard is open in your browser", api.stack.api_url))
        if not api.stack.shared:
            terminal.echo("The dashboard stays up until you press Ctrl-C. No coder is started.")
            if project:
                _land_once_approved(project)
            api.stack.wait_until_stopped()
            terminal.echo("The stack was stopped.")


def _land_once_approved(project: ProjectClient) -> None:
    """Wait until a person approves a commit, and then let the gates land work.

    Until then they only answer requests, so that opening the dashboard resumes nothing.
    """
    last = project.view.last_event
    while project.workers.alive():
        time.sleep(_POLL_SECONDS)
        with suppress(WakefulError):
            events = list(project.events(last))
            if any(event.type == "approval.granted" for event in events):
                project.workers.start_worker("gates", project.name, "landings")
                return
            last = events[-1].id if events else last


def _current_project(api: ApiClient) -> ProjectClient | None:
    """Return the project to open, or None to open the list of projects."""
    repository = get_repository_if_any()
    return find_project(api, repository) if repository or global_options().project else None


def _open_browser(url: str) -> bool:
    """Open the URL in the user's browser, and return whether that seems to have worked."""
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN_BROWSER_SCRIPT],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    # Some browser commands do not return until their window closes.
    with suppress(subprocess.TimeoutExpired):
        opener.communicate(url.encode(), timeout=3)
    return not opener.returncode
