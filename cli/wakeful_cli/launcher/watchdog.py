"""Stops whatever a supervisor left running. The watchdog runs this if the supervisor is killed."""

import sys
from pathlib import Path

from wakeful_cli.launcher.home import Home

if __name__ == "__main__":
    Home(Path(sys.argv[1])).stop_leftovers()
