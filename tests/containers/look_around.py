"""Runs as a coder or a test, and reports which of the tests' own secrets it can read.

It is started as `python look_around.py FOLDER ROLE`. It reads the container's files once, and its
processes again and again until the test releases the role, because some of them live only briefly.
"""

import json
import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

SECRET = re.compile(rb"(?:postgres|nats|api|forge|linear|jira|model)0(?:password|token|key)")
SYSTEM_FOLDERS = {"/proc", "/sys", "/dev/pts", "/usr", "/opt"}


def read(path):
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return b""


def main(folder, role):
    secrets, processes = {}, set()

    def search(path, place):
        for secret in SECRET.findall(read(path)):
            secrets.setdefault(secret.decode(), set()).add(place)

    for parent, folders, files in os.walk("/"):
        folders[:] = [f for f in folders if str(Path(parent, f)) not in {*SYSTEM_FOLDERS, folder}]
        for name in files:
            search(Path(parent, name), f"{parent}/{name}")
    while Path(folder, "held", role).exists():
        for process in Path("/proc").glob("[0-9]*"):
            command = read(process / "cmdline").replace(b"\0", b" ").decode(errors="replace")
            processes.add(command)
            for name in ("environ", "cmdline"):
                search(process / name, command)
        report = {"user": os.getuid(), "secrets": secrets, "processes": processes}
        draft = Path(folder, f"{role}.draft")
        draft.write_text(json.dumps(report, default=sorted))
        draft.replace(draft.with_suffix(".json"))
        time.sleep(0.01)


if __name__ == "__main__":
    main(*sys.argv[1:])
