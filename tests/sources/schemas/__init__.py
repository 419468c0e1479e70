"""The trackers' schemas, which `scripts/install-test-trackers` installs outside the checkout."""

import os
from pathlib import Path

import pytest

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wakeful-test-trackers"


def read_schema(name):
    if not (_CACHE / "installed").exists():
        pytest.skip("The trackers' schemas are not installed. Run scripts/install-test-trackers.")
    return (_CACHE / name).read_text()
