"""A service's log: one JSON object a line on standard error, whichever library writes it."""

import json
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import structlog
from structlog.typing import EventDict, Processor

from wakeful.runtime.telemetry.redaction import Redactor

_NAMES = ("timestamp", "level", "service", "event", "project", "agent", "task", "attempt")
# These quote pieces of a notification's URL, which no pattern can tell from other text.
_SILENCED = ("apprise", "urllib3")

redact = Redactor()
log = structlog.get_logger()


def configure(service: str, on_error: Callable[[], None]) -> None:
    def stamp(_logger: object, _method: str, line: EventDict) -> EventDict:
        if line["level"] in ("error", "critical"):
            on_error()
        return {**line, "service": service}

    redact.learn(os.environ)
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        stamp,
        _render,
    ]
    structlog.configure(processors, logger_factory=_Stderr, cache_logger_on_first_use=True)
    logging.basicConfig(handlers=[_Libraries()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _SILENCED:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    sys.excepthook = lambda *error: log.critical("crashed", exc_info=error)
    sys.unraisablehook = lambda lost: log.error("error ignored", exc_info=lost.exc_value)
    threading.excepthook = lambda lost: log.error("thread failed", exc_info=lost.exc_value)


def _render(_logger: object, _method: str, line: EventDict) -> str:
    fields = dict.fromkeys(_NAMES) | dict(line)
    return json.dumps({name: _safe(name, v) for name, v in fields.items() if v is not None})


def _safe(name: str, value: object) -> object:
    if isinstance(value, int | float):
        return value
    # A name must stay whole to be searched for, also one that a password happens to match.
    return str(value) if name in _NAMES and name != "event" else redact(str(value))


class _Libraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        write = log.error if record.levelno >= logging.ERROR else log.warning
        try:
            write(record.getMessage().strip(), logger=record.name, exc_info=record.exc_info)
        except (TypeError, ValueError):
            write(str(record.msg), logger=record.name)


class _Stderr:
    """A log that cannot be written, as on a full disk, must not stop the work."""

    def __getattr__(self, _level: str) -> Callable[[str], None]:
        return self._write

    def _write(self, line: str) -> None:
        with suppress(OSError):
            os.write(2, f"{line}\n".encode())
