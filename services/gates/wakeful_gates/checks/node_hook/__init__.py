"""Installs the hook that makes JavaScript test runners report each test. See preload.cjs."""

import json
import shlex
from importlib import resources
from pathlib import Path

_NODE = """\
#!/bin/sh
# Restores the hook for a script that sets NODE_OPTIONS itself, and then runs the real Node.
option={option} bin={bin}
case $NODE_OPTIONS in *"$option"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $option" ;; esac
set -f
IFS=:
for folder in $PATH; do
    if [ "$folder" != "$bin" ] && [ -f "$folder/node" ] && [ -x "$folder/node" ]; then
        exec "$folder/node" "$@"
    fi
done
echo "node: not found" >&2
exit 127
"""


def install(folder: Path, command: str) -> str:
    """Put the hook in a folder, and return a shell command that runs `command` with it."""
    for name in ("preload.cjs", "reporters.cjs"):
        (folder / name).write_bytes(resources.files(__name__).joinpath(name).read_bytes())
    # Node resolves links in the path by which the hook knows itself.
    folder = folder.resolve()
    path = json.dumps(str(folder / "preload.cjs"), ensure_ascii=False)
    option, programs = shlex.quote(f"--require {path}"), shlex.quote(str(folder / "bin"))
    (folder / "bin").mkdir()
    (folder / "bin/node").write_text(_NODE.format(option=option, bin=programs))
    (folder / "bin/node").chmod(0o755)
    variables = f'PATH={programs}:"$PATH" NODE_OPTIONS="$NODE_OPTIONS "{option}'
    return f"command -v node >/dev/null && export {variables}; {command}"
