"""Runs `wakeful` in a pseudo-terminal, for commands that ask for keys."""

import os
import select
import subprocess
import sys
from contextlib import suppress

from tests.support.user import _IN_TERMINAL
from tests.support.waiting import until
from wakeful.foundation.text import plain


class Terminal:
    def __init__(self, *arguments):
        self._keyboard, terminal = os.openpty()
        self._process = subprocess.Popen(
            [sys.executable, "-c", _IN_TERMINAL, sys.executable, "-m", "wakeful_cli", *arguments],
            env=os.environ | {"TERM": "xterm", "PAGER": "cat", "LINES": "30"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        )
        os.close(terminal)
        self.raw, self._seen = b"", 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._keyboard)

    def press(self, keys, until_shown="> "):
        """Type, and return what appears from then on, up to and including `until_shown`."""
        os.write(self._keyboard, keys.encode())
        until(lambda: self._read_new().endswith(until_shown), explain=self._read_new)
        shown, self._seen = self._read_new(), len(self.raw)
        return shown

    def finish(self, keys):
        """Type, and return the exit status and the rest of the output."""
        os.write(self._keyboard, keys.encode())
        until(lambda: self._read_new() and self._process.poll() is not None, explain=self._read_new)
        return self._process.returncode, self._read_new()

    def _read_new(self):
        with suppress(OSError):
            while select.select([self._keyboard], [], [], 0)[0]:
                self.raw += os.read(self._keyboard, 65536)
        return plain(self.raw[self._seen :].decode(errors="replace"))
