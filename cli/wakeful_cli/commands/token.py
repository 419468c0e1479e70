"""`wakeful token`: named tokens for people and programs."""

import click

from wakeful.schemas.tokens import IssuedToken, NewToken, TokenView
from wakeful_cli.client.api import connect, path
from wakeful_cli.commands.parsing.options import GlobalGroup
from wakeful_cli.output import formatting, terminal


@click.group(cls=GlobalGroup)
def token() -> None:
    """Add, list and revoke the api's tokens. A token is valid for every project."""


@token.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="Allow no changes, and hide secret settings.")
def add(name: str, read_only: bool) -> None:
    """Create a token and print it.

    It is shown only this once. Events record the name of the token that caused them.
    """
    with connect() as api:
        issued = api.post(path("tokens"), IssuedToken, NewToken(name=name, read_only=read_only))
    terminal.print_result(issued, issued.token)
    click.echo(f"Added the {_access(issued)} token {issued.name}. It is not shown again.", err=True)


@token.command("list")
def list_tokens() -> None:
    """List the tokens' names."""
    with connect() as api:
        tokens = list(api.each(path("tokens"), TokenView))
    rows = [
        [
            t.name,
            _access(t),
            formatting.local_time(t.created_at) if t.created_at else "WAKEFUL_TOKEN",
        ]
        for t in tokens
    ]
    terminal.print_result(tokens, *terminal.table(["token", "rights", "added"], rows))


@token.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke a token. This signs its browsers out, and closes its open event feeds."""
    with connect() as api:
        api.request("DELETE", path("tokens", name))
    terminal.print_result({"revoked": name}, f"Revoked {name}.")


def _access(view: TokenView) -> str:
    return "read-only" if view.read_only else "full"
