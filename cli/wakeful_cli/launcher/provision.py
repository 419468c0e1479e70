"""Installs the missing programs without asking. scripts/setup runs this module."""

import sys
from pathlib import Path

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher import programs


def provision(marker: Path) -> int:
    """Install what is missing, and return an exit status.

    Optional programs are tried only once, which `marker` records, so that a user without sudo is
    not asked for a password on every run.
    """
    absent = programs.missing()
    if marker.exists() and all(program.optional for program in absent):
        return 0
    try:
        programs.install(absent)
    except WakefulError as error:
        print(error, file=sys.stderr)
        if not all(program.optional for program in programs.missing()):
            return 2
    marker.touch()
    return 0


if __name__ == "__main__":
    sys.exit(provision(Path(sys.prefix, ".programs-tried")))
