"""Explains a failure that is caused by a file which git ignores.

The coder's own checkout had the file, so the coder would otherwise not see why the tests fail.
"""

import re

from wakeful.domain.gate_results import Finding
from wakeful.sandbox import Sandbox

_MISSING = re.compile(
    r"""(?:No module named|No such file or directory:|Cannot find module|ENOENT[^'"\n]*)"""
    r""" ?['"]([^'"\n]+)|([^\s:]+): No such file"""
)


async def find_ignored_file(sandbox: Sandbox, failure: str) -> list[Finding]:
    """Return one finding if the failure names a missing file or module that git ignores."""
    names = set()
    for match in _MISSING.finditer(failure):
        path = (match[1] or match[2]).removeprefix(f"{sandbox.tree}/")
        if path.startswith("/"):
            continue
        name = re.sub(r"^(\.{0,2}/)+", "", path)
        module = name.replace(".", "/")
        names |= {name, f"{name}.js", f"{module}.py", f"src/{module}.py", f"{module}/__init__.py"}
    if not names:
        return []
    paths = "".join(f"{name}\n" for name in sorted(names)).encode(errors="replace")
    ended = await sandbox.run(["git", "check-ignore", "--stdin"], timeout=30, stdin=paths)
    message = "The tests need this file, but it is ignored by git, so it was not committed."
    return [Finding(message, name) for name in ended.output.splitlines() if name in names][:1]
