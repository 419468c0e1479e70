"""Writes a service's log to standard error as JSON lines, including what libraries log."""

import json
import logging
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import structlog
from structlog.typing import EventDict, Processor

from wakeful.foundation.secrets import known_secrets, redacted

_LEADING_FIELDS = ("timestamp", "level", "service", "event", "project", "agent", "task", "attempt")
# These libraries log pieces of a notification's secret URL, which no pattern could recognise.
_SILENCED_LOGGERS = ("apprise", "urllib3")
_URL = re.compile(r"""\b([a-z][a-z0-9+.-]{0,31})://([^\s"<>]*[^\s"'<>,.;:)\]])""", re.IGNORECASE)
_SCHEMES = ("http", "https", "ssh", "git", "postgres", "postgresql", "nats", "tls", "ws", "wss")
"""The URL schemes in which the host really is a host, and so is safe to log."""
_HOST = re.compile(r"(?:[^/?#]*@)?((?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d+)?)(?:$|(?=[/?#]))")

log = structlog.get_logger()


def configure(service: str, on_error: Callable[[], None]) -> None:
    """Send all logs, warnings and uncaught errors to the JSON log. `on_error` counts errors."""

    def add_service(_logger: object, _method: str, line: EventDict) -> EventDict:
        if line["level"] in ("error", "critical"):
            on_error()
        return {**line, "service": service}

    known_secrets.add_variables(os.environ)
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        add_service,
        _render,
    ]
    structlog.configure(processors, logger_factory=_StderrLogger, cache_logger_on_first_use=True)
    logging.basicConfig(handlers=[_LibraryHandler()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _SILENCED_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    sys.excepthook = lambda *error: log.critical("crashed", exc_info=error)
    sys.unraisablehook = lambda hook: log.error("error ignored", exc_info=hook.exc_value)
    threading.excepthook = lambda hook: log.error("thread failed", exc_info=hook.exc_value)


def _render(_logger: object, _method: str, line: EventDict) -> str:
    fields = dict.fromkeys(_LEADING_FIELDS) | dict(line)
    return json.dumps({key: _redact_field(key, v) for key, v in fields.items() if v is not None})


def _redact_field(name: str, value: object) -> object:
    if isinstance(value, int | float):
        return value
    # Names such as the project's stay searchable, even if a password happens to match one.
    return str(value) if name in _LEADING_FIELDS and name != "event" else redact(str(value))


def redact(text: str) -> str:
    """Hide more than in stored text. A service's log quotes no code, and often leaves the host."""
    return redacted(_URL.sub(_keep_only_host, text), every_label=True)


def _keep_only_host(url: re.Match[str]) -> str:
    """Return the URL with at most its scheme and host.

    A webhook's secret is its path, and most Apprise URLs have a secret in place of the host.
    """
    scheme, rest = url.groups()
    host = _HOST.match(rest) if scheme.lower() in _SCHEMES else None
    if not host:
        return f"{scheme}://***"
    return f"{scheme}://{host[1]}" + ("/***" if rest[host.end() :].strip("/") else "")


class _LibraryHandler(logging.Handler):
    """Passes the records of the standard `logging` module on to structlog."""

    def emit(self, record: logging.LogRecord) -> None:
        write = log.error if record.levelno >= logging.ERROR else log.warning
        try:
            write(record.getMessage().strip(), logger=record.name, exc_info=record.exc_info)
        except (TypeError, ValueError):
            write(str(record.msg), logger=record.name)


class _StderrLogger:
    """Writes to standard error and ignores failures, so that a full disk does not stop the work."""

    def __getattr__(self, _level: str) -> Callable[[str], None]:
        return self._write

    def _write(self, line: str) -> None:
        with suppress(OSError):
            os.write(2, f"{line}\n".encode())
