"""Records which lines of the changed files a Python process executes, by means of coverage.py.

This runs in the project's Python, which is 3.8 or later, and imports nothing of Wakeful's. It
starts coverage.py only when a changed file is about to run, so other processes pay almost nothing.
If the project runs coverage.py itself, that measurement is left alone and its results are copied.

Each process appends records to a file of its own, one on each line:

    project            a file of the checkout was run, which shows that recording works
    hidden             a Python was started that will not load this recorder
    loaded N           the lines of the Nth changed file are being measured
    arcs N FROM,TO...  the jumps between its lines, if the measurement follows branches
    ran N LINE...      the measurement has finished
    yielded N          the project's own measurement has taken over from ours
    shared N           the project's own measurement covers the file
"""

# Importing pathlib or contextlib would slow every process, and change what it has imported.
# ruff: noqa: PTH123

from __future__ import annotations

import atexit
import builtins
import os
import sys
from _thread import get_ident
from os import close, getpid, write
from os import open as open_descriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FOLDER = __file__.rpartition("/")[0]
_IMPORT = builtins.__import__


class Recorder:
    def __init__(self, tree: str, watched: dict[str, str], branches: bool) -> None:
        """`watched` maps the path of each changed file to the end of it that an import uses."""
        self.tree, self.watched, self.branches = tree + "/", watched, branches
        self.names = {ending.rpartition("/")[2] for ending in watched.values()}
        self.numbers = {path: number for number, path in enumerate(watched)}
        self.main_thread = get_ident()
        self.token = os.urandom(6).hex()
        self.reported: set[str] = set()
        self.loaded: dict[str, str] = {}
        self.coverage: Any = None
        self.own: Any = None
        self.tracer: object = None

    def on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("exec", "subprocess.Popen", "os.exec"):
            return
        try:
            if event == "exec":
                self.on_run(arguments[0].co_filename)
            elif event == "subprocess.Popen":
                self.on_subprocess(arguments[1], arguments[3])
            elif self.own and sys.gettrace() is self.tracer:
                # Another program is about to replace this one. That may fail, so keep measuring.
                _run_unobserved(self.own.get_data)
        except Exception:
            # An error here would fail a test. The file is reported as not measured instead.
            pass

    def on_run(self, filename: str) -> None:
        if filename.startswith(self.tree) and "-packages/" not in filename:
            self.report_once("project")
        if filename.rpartition("/")[2] not in self.names:
            return
        filename = os.path.realpath(filename)
        if filename not in self.loaded and (path := self.identify(filename)):
            self.loaded[filename] = path
            self.record("loaded", self.numbers[path])
            if not self.coverage:
                _run_unobserved(self.start)

    def on_subprocess(self, words: list[Any], variables: dict[str, str] | None) -> None:
        search_path = (os.environ if variables is None else variables).get("PYTHONPATH", "")
        is_isolated = _FOLDER not in search_path or any(w in ("-I", "-S", "-E") for w in words)
        if is_isolated and "python" in str(words[0]).rpartition("/")[2]:
            self.report_once("hidden")

    def identify(self, filename: str) -> str | None:
        """Return the changed file that this is, or of which it is an installed copy."""
        if filename.startswith(self.tree) and filename[len(self.tree) :] in self.watched:
            return filename[len(self.tree) :]
        for path, ending in self.watched.items():
            if filename.endswith("/" + ending):
                with open(filename, "rb") as copy, open(self.tree + path, "rb") as original:
                    if copy.read() == original.read():
                        return path
        return None

    def start(self) -> None:
        coverage = self.coverage = _import_coverage()
        self.copy_results(coverage.CoverageData)
        # Starting would displace another tracer, and would not reach a thread that is running.
        if coverage.Coverage.current() or sys.gettrace() or get_ident() != self.main_thread:
            return
        literal = str.maketrans("[]*$", "????")
        include = ["*/" + ending.translate(literal) for ending in self.watched.values()]
        own = coverage.Coverage(data_file=None, config_file=False, include=include)
        can_monitor = sys.version_info >= (3, 12) and coverage.version_info >= (7, 9)
        # Branches need a tracer. Without the compiled one, that is many times slower.
        if self.branches and ("coverage.tracer" in sys.modules or not can_monitor):
            own.set_option("run:branch", True)
        elif can_monitor:
            own.set_option("run:core", "sysmon")
        own.start()
        self.own, self.tracer = own, sys.gettrace()
        self.stop_before(os, "_exit")
        self.stop_before(coverage.Coverage, "start")
        atexit.register(self.stop)
        os.register_at_fork(after_in_child=lambda: self.record_all("loaded"))

    def stop(self) -> None:
        """End our own measurement, and record it unless something has displaced it."""
        if self.own and sys.gettrace() is self.tracer:
            _run_unobserved(self.own.stop)
            _run_unobserved(self.own.get_data)
        self.own = None

    def stop_before(self, owner: Any, name: str) -> None:
        original = getattr(owner, name)

        def stop_first(*arguments: Any, **options: Any) -> Any:
            was_measuring = bool(self.own)
            self.stop()
            if was_measuring and name == "start":
                self.record_all("yielded")
            return original(*arguments, **options)

        setattr(owner, name, stop_first)

    def copy_results(self, data_class: Any) -> None:
        """Record the changed files' lines whenever any measurement in this process is saved."""

        def copying(original: Any, are_arcs: bool) -> Any:
            def add(data: Any, results: dict[str, Any]) -> Any:
                for filename, path in list(self.loaded.items()):
                    if found := results.get(filename) or results.get(path):
                        lines = {line for arc in found for line in arc} if are_arcs else found
                        if are_arcs:
                            self.record("arcs", self.numbers[path], *(f"{a},{b}" for a, b in found))
                        self.record("ran", self.numbers[path], *lines)
                        if not self.own:
                            self.report_once(f"shared {self.numbers[path]}")
                return original(data, results)

            return add

        data_class.add_lines = copying(data_class.add_lines, False)
        data_class.add_arcs = copying(data_class.add_arcs, True)

    def record_all(self, event: str) -> None:
        for path in self.loaded.values():
            self.record(event, self.numbers[path])

    def report_once(self, fact: str) -> None:
        if fact not in self.reported:
            self.reported.add(fact)
            self.record(fact)

    def record(self, *fields: object) -> None:
        """Append a record, with functions that were imported before a test could mock them."""
        name = f"{_FOLDER}/{getpid()}-{self.token}.record"
        try:
            descriptor = open_descriptor(name, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
            write(descriptor, (" ".join(map(str, fields)) + "\n").encode())
            close(descriptor)
        except OSError:
            pass


def _run_unobserved(action: Callable[[], object]) -> None:
    """Run our own code, hidden from a test that watches imports or warnings, and ignore errors."""
    replaced, builtins.__import__ = builtins.__import__, _IMPORT
    try:
        import warnings

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            action()
    except Exception:
        pass
    finally:
        builtins.__import__ = replaced


def _import_coverage() -> Any:
    """Import the project's coverage.py, or else the copy that Wakeful lends."""
    sys.path.append(_FOLDER + "/lent")
    try:
        import coverage
    finally:
        sys.path.remove(_FOLDER + "/lent")
    return coverage


def install(tree: str, watched: dict[str, str], branches: bool) -> None:
    sys.addaudithook(Recorder(tree, watched, branches).on_event)
