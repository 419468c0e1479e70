"""Runs the local stack: a private Postgres and NATS, and the four services.

A command calls `attach` (client.py), which connects to the home's supervisor process, and starts
one if needed. The supervisor (supervisor.py) runs the components that its clients need, each under
a Restarter, and stops them when the last client that needs them has left.
"""

from wakeful_cli.launcher.client import LocalStack, attach, down, pin, remote_url
from wakeful_cli.launcher.protocol import Need

__all__ = ["LocalStack", "Need", "attach", "down", "pin", "remote_url"]
