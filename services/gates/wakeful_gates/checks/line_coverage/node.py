"""Measures JavaScript and TypeScript with V8's coverage, which `node_recorder` collects."""

import json
import re
import shlex
import shutil
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from wakeful_gates.checks.line_coverage.meter import (
    Executed,
    Meter,
    MeterRequest,
    NotMeasuredError,
    never_loaded,
    read_records,
)
from wakeful_gates.checks.line_coverage.source_maps import decode_mappings
from wakeful_gates.checks.statements import CodeChange, CodeStatement

_RECORDER = Path(__file__).with_name("recorders") / "node_recorder.cjs"
_BUILT = re.compile(r"(^|/)(dist|build|out|cjs|esm|umd)/|\.(min|bundle)\.")
_INCOMPLETE = "a process that ran the file ended without saving its coverage"


class _Range(Struct, rename="camel"):
    start_offset: int
    end_offset: int
    count: int


class _Function(Struct):
    ranges: list[_Range]


class _Counts(Struct, rename="camel"):
    """V8's counters for one script. Offsets count UTF-16 units."""

    script_id: str
    functions: list[_Function]


class _NodeReport(Struct):
    result: list[_Counts]


class _Script(Struct, frozen=True):
    """The text that V8 ran, with its source map if it has one."""

    id: str
    path: str
    text: str
    sources: tuple[str, ...] = ()
    mappings: str = ""


class _Record(Struct):
    loaded: str | None = None
    saved: bool = False
    scripts: list[_Script] = []
    counts: list[_Counts] = []
    elsewhere: str | None = None
    """A pattern for the files in the checkout to which Node wrote the counters instead."""


class NodeMeter(Meter):
    def __init__(self, request: MeterRequest) -> None:
        self._tree, self._folder = request.tree, request.folder
        watched = {"tree": str(request.tree.resolve()), "watched": request.paths}
        (request.folder / "watched.json").write_text(json.dumps(watched))
        shutil.copy(_RECORDER, request.folder)

    def wrap(self, command: str) -> str:
        option = shlex.quote(f'--require "{self._folder / _RECORDER.name}"')
        return f'export NODE_OPTIONS={option}" $NODE_OPTIONS"; {command}'

    def read(self, change: CodeChange) -> Executed:
        runs: dict[_Script, list[_Counts]] = defaultdict(list)
        for records in self._threads:
            events = [record for record in records if record.saved or record.loaded == change.path]
            if events and not events[-1].saved:
                raise NotMeasuredError(_INCOMPLETE)
            counts = [entry for record in records for entry in record.counts]
            for script in (script for record in records for script in record.scripts):
                if change.path in (script.path, *script.sources):
                    same = msgspec.structs.replace(script, id="")
                    runs[same] += [entry for entry in counts if entry.script_id == script.id]
        if not runs:
            loaded = {r.loaded for records in self._threads for r in records if r.loaded}
            # A file that was built without a source map may hold the changed file's code.
            is_built = any(_BUILT.search(path) or _is_twin(path, change.path) for path in loaded)
            is_typed = change.path.endswith(("ts", "tsx"))
            has_maps = not is_typed or any(path.endswith(("ts", "tsx")) for path in loaded)
            return never_loaded(bool(loaded) and has_maps and not is_built)
        # A script with no counters was only parsed, as when Node tries a module as CommonJS first.
        readers = [(_locate(script, change), counts) for script, counts in runs.items() if counts]
        if not readers:
            raise NotMeasuredError(_INCOMPLETE)

        def executed(statement: CodeStatement) -> bool | None:
            places = [(locate(statement), counts) for locate, counts in readers]
            results = [_ran(c, at) for at, counts in places if at is not None for c in counts]
            return any(results) if results else None

        return executed

    @cached_property
    def _threads(self) -> list[list[_Record]]:
        decoder = msgspec.json.Decoder(_Record)
        threads = [decoder.decode_lines(data) for data in read_records(self._folder, "*.record")]
        for last in (records[-1] for records in threads if records):
            if last.elsewhere:
                inside = not last.elsewhere.startswith(("/", ".."))
                reports = list(read_records(self._tree, last.elsewhere)) if inside else []
                last.saved = bool(reports)
                for report in reports:
                    last.counts += msgspec.json.decode(report, type=_NodeReport).result
        return threads


def _is_twin(one: str, other: str) -> bool:
    return Path(one).stem == Path(other).stem != "index"


def _ran(counts: _Counts, offset: int) -> bool:
    """Return whether the narrowest range around an offset was executed."""
    ranges = (part for function in counts.functions for part in function.ranges)
    around = [part for part in ranges if part.start_offset <= offset < part.end_offset]
    return bool(around) and min(around[::-1], key=lambda r: r.end_offset - r.start_offset).count > 0


def _locate(script: _Script, change: CodeChange) -> Callable[[CodeStatement], int | None]:
    """Return a function that finds where a statement begins in the text that V8 ran."""
    source = change.file.new or ""
    lines = source.split("\n")

    def start_of(statement: CodeStatement) -> tuple[int, int]:
        before = lines[statement.line - 1].encode()[: statement.column].decode(errors="ignore")
        return statement.line - 1, _length(before)

    if change.path in script.sources:
        starts, index = _line_starts(script.text), script.sources.index(change.path)
        points = sorted(
            ((point.line, point.column), starts[point.compiled_line] + point.compiled_column)
            for point in decode_mappings(script.mappings)
            if point.source == index and point.compiled_line < len(starts)
        )

        def find_mapped(statement: CodeStatement) -> int | None:
            at = bisect_left(points, (start_of(statement), 0))
            is_inside = at < len(points) and points[at][0][0] < statement.last_line
            return points[at][1] if is_inside else None

        return find_mapped

    # A runner may wrap the file in a function, and may replace a first line that starts with #!.
    skipped = lines[0] if source.startswith("#!") else ""
    before, found, _ = script.text.partition(source[len(skipped) :])
    if not found:
        raise NotMeasuredError("the tests run a compiled form of the file that has no source map")
    shift, starts = _length(before) - _length(skipped), _line_starts(source)
    return lambda statement: shift + starts[statement.line - 1] + start_of(statement)[1]


def _line_starts(text: str) -> list[int]:
    starts = [0]
    for line in text.split("\n"):
        starts.append(starts[-1] + _length(line) + 1)
    return starts


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
