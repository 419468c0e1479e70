"""The local stack: a private Postgres and NATS, and the four services, under one supervisor."""

from wakeful_cli.launcher.client import LocalStack, attach, down, pin, remote_url
from wakeful_cli.launcher.protocol import Need

__all__ = ["LocalStack", "Need", "attach", "down", "pin", "remote_url"]
