"""Runs the `wakeful` command as `python -m wakeful_cli`."""

from wakeful_cli.main import main

main()
