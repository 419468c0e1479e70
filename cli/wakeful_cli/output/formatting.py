"""Formats money, times and long text for the terminal."""

from datetime import datetime, timedelta

from wakeful.foundation.text import dollars


def shorten(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 1].rstrip()}…"


def money(micros: int | None) -> str:
    return "unknown" if micros is None else dollars(micros)


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"


def elapsed(time: timedelta) -> str:
    minutes, seconds = divmod(max(round(time.total_seconds()), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"
