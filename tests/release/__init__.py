"""What a release promises: its names, its manual, and that its database opens in the next."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CURRENT = Path(__file__).parent / "copies/current"
RELEASES = sorted(folder for folder in CURRENT.parent.glob("[0-9]*"))
