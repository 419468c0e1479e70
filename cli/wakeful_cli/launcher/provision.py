"""Run by scripts/run and scripts/test: installs the missing programs without asking."""

import sys
from pathlib import Path

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher import programs


def provision(marker: Path) -> int:
    """Optional programs get one try, so that a user without sudo is not asked on every run."""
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
