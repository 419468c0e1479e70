"""Suggests the `copy` setting when the user's checkout has a .env that the tests will lack."""

import asyncio
import json
import re
from pathlib import Path

from wakeful.foundation.text import listed, one_line
from wakeful.git.copy_list import INCLUDE_FILE, list_ignored, read_patterns
from wakeful.settings import Settings

_ENV_FILE = re.compile(r"(^|/)\.env(\.(local|test|testing|dev|development))*$")


def suggest_copy(checkout: Path | None, settings: Settings) -> str | None:
    """Return the advice, unless there is no such file or the user has chosen what to copy."""
    if checkout is None or read_patterns(checkout, settings.copy):
        return None
    names = [path for path in asyncio.run(list_ignored(checkout)) if _ENV_FILE.search(path)]
    if not names:
        return None
    setting = json.dumps(names[:5], ensure_ascii=False)
    return one_line(
        f"Git ignores {listed(names, 5)}, so coders and tests will not have that. If they need it, "
        f"set copy = {setting} in wakeful.toml, or list it in {INCLUDE_FILE}. A coder can read "
        "what is copied."
    )
