"""Waits for a condition, so that no test depends on how long something takes."""

import time


def until(condition, seconds=90, explain=lambda: ""):
    """Return the condition's first true value. Only a failing test should reach the deadline."""
    deadline, pause = time.monotonic() + seconds, 0.03
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Still false after {seconds} s.\n{explain()}")
        time.sleep(pause)
        # Polling takes CPU from the work that is awaited, while a pause leaves it to other tests.
        pause = min(pause * 1.5, 0.4)
    return value
