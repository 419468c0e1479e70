"""`wakeful open`: opens the dashboard in a browser that is signed in."""

import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlencode

import click

from wakeful.schemas.tokens import SignInCode
from wakeful_cli.client.api import ApiClient, connect, path
from wakeful_cli.client.project import find_project, get_repository_if_any
from wakeful_cli.commands.parsing.options import ProjectCommand
from wakeful_cli.global_options import global_options
from wakeful_cli.output import hints, terminal

# This runs in its own process, so that the browser outlives Ctrl-C and prints nothing here.
# Without TERM, `webbrowser` skips text browsers, which could not run the page.
_OPEN_BROWSER_SCRIPT = """import os, sys, webbrowser
os.environ.pop("TERM", None)
sys.exit(not webbrowser.open(sys.stdin.read()))"""


@click.command(cls=ProjectCommand)
@click.option("--no-browser", is_flag=True, help="Only print the address, as --json does.")
def open(no_browser: bool) -> None:
    """Open the dashboard in a browser, signed in.

    If the local stack is down, this starts the api alone, and keeps it up until Ctrl-C.
    """
    with connect() as api:
        project = _current_project_name(api)
        issued = api.post(path("sign-in-codes"), SignInCode)
        fragment = urlencode({"code": issued.code} | ({"project": project} if project else {}))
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
            api.stack.wait_until_stopped()
            terminal.echo("The stack was stopped.")


def _current_project_name(api: ApiClient) -> str | None:
    """Return the project to open, or None to open the list of projects."""
    repository = get_repository_if_any()
    project = find_project(api, repository) if repository or global_options().project else None
    return project.name if project else None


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
