"""Names a file that a failed command misses and git ignores: the coder's own checkout had it."""

import re

from wakeful.domain.gate_results import Finding
from wakeful.sandbox import Sandbox

_MISSING = re.compile(
    r"""(?:No module named|No such file or directory:|Cannot find module|ENOENT[^'"\n]*)"""
    r""" ?['"]([^'"\n]+)|([^\s:]+): No such file"""
)


async def find_ignored_file(sandbox: Sandbox, failure: str) -> list[Finding]:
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
    asked = "".join(f"{name}\n" for name in sorted(names)).encode(errors="replace")
    ended = await sandbox.run(["git", "check-ignore", "--stdin"], timeout=30, stdin=asked)
    message = "The tests need this file, but it is ignored by git, so a clean checkout lacks it."
    return [Finding(message, name) for name in ended.output.splitlines() if name in names][:1]
