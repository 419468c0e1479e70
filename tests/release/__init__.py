"""Tests that public names stay compatible, the manual is accurate, and old databases upgrade."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CURRENT = Path(__file__).parent / "copies/current"
RELEASES = sorted(folder for folder in CURRENT.parent.glob("[0-9]*"))
