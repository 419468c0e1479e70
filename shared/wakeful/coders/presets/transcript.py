"""Reads a program's output as it comes: for the log, for the cost, and for how it ends."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from wakeful.coders.log_format import LogFormatter
from wakeful.coders.protocol import CoderJob
from wakeful.coders.provider_errors import Failure, classify
from wakeful.coders.providers import ModelName, Tokens, price_tokens, versioned
from wakeful.coders.safe_open import open_regular
from wakeful.domain.round_results import CoderResult, Finished, GaveUp, Outage, OutOfBudget
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit

Event = dict[str, Any]

# Left alone, these programs sleep through an outage for hours, inside the round's time limit.
PATIENCE_SECONDS = 90
PATIENCE_ERRORS = 4

_LINE_CHARACTERS = 16 * 1024 * 1024


class CutShortError(Exception):
    """Ends the program: how the round ends is already known."""

    def __init__(self, ending: CoderResult) -> None:
        self.ending = ending


class Lines:
    def __init__(self, take: Callable[[str], None]) -> None:
        self._take = take
        self._rest = ""

    def feed(self, text: str) -> None:
        *whole, rest = text.split("\n")
        for line in whole:
            line, self._rest = self._rest + line, ""
            if line.strip():
                self._take(line)
        if len(self._rest) < _LINE_CHARACTERS:
            self._rest += rest


class Transcript:
    """Each program has a subclass, which calls the methods from `charge` on as things happen."""

    def __init__(self, job: CoderJob, folder: Path, log_in: str) -> None:
        self.job = job
        self.folder = folder
        self.narration = LogFormatter(job.log)
        self.stdout = Lines(self.on_stdout)
        self.stderr = Lines(self.on_stderr)
        self.ending: CoderResult | None = None
        """What the program has said of its own end. Its exit status often says otherwise."""
        self.costs: dict[str, int | None] = {}
        self._log_in = log_in
        self._errors: list[tuple[float, Failure]] = []
        self._offsets: dict[Path, int] = {}

    def on_stdout(self, line: str) -> None:
        if (event := _decoded(line)) is None:
            self.narration.line(line)
        else:
            self.on_event(event)

    def on_stderr(self, line: str) -> None:
        self.narration.line(line)

    def on_event(self, event: Event) -> None:
        """Take one JSON line. Kinds that a later version adds are passed over."""

    def read_files(self) -> None:
        """Take what the program writes to files and not to its output."""

    def poll(self) -> None:
        self.read_files()
        if self._errors and time.monotonic() - self._errors[0][0] > PATIENCE_SECONDS:
            raise CutShortError(self._errors[-1][1])

    def close(self) -> None:
        """The program is gone, however it went."""
        with suppress(CutShortError):
            self.read_files()
        self.narration.end_line()

    def conclude(self, ended: Exit) -> CoderResult:
        if self.ending:
            return self.ending
        if ended.status == 0:
            return Finished()
        if self._errors:
            return self._errors[-1][1]
        said = tail(ended.output, 800) or "it printed nothing."
        failure = classify(said, log_in=self._log_in)
        if isinstance(failure, GaveUp):
            return GaveUp("infra", f"The coder exited with status {ended.status}: {said}")
        return failure

    def price(self, model: str, tokens: Tokens) -> int | None:
        url = self.job.settings.model_url
        return price_tokens(ModelName(None, model, url and versioned(url)), tokens)

    def charge(self, call: str, micros: int | None) -> None:
        """Set what one call to the model has cost. None stands for a model without a price."""
        if micros is None and None not in self.costs.values():
            self.narration.line("The model's price is not known, so no budget can stop it.")
        if call not in self.costs:
            self.progressed()
        self.costs[call] = micros
        if micros is None:
            return
        total = sum(filter(None, self.costs.values()))
        self.job.spent(total)
        if self.job.budget_micros is not None and total > self.job.budget_micros:
            raise CutShortError(OutOfBudget())

    def progressed(self) -> None:
        """The provider has answered."""
        self._errors.clear()

    def failure(self, said: str, status: int | None = None, wait: float | None = None) -> Failure:
        """The ending for a provider's error. One with no status at all is not the task's fault."""
        return classify(
            said, log_in=self._log_in, status=status, retry_after=wait, from_provider=True
        )

    def retrying(self, failure: Failure) -> None:
        """The program has met an error, and means to try again."""
        self.narration.line(f"Trying again. {failure.reason}")
        self._errors.append((time.monotonic(), failure))
        wait = failure.retry_after_seconds if isinstance(failure, Outage) else None
        if len(self._errors) >= PATIENCE_ERRORS or (wait or 0) > PATIENCE_SECONDS:
            raise CutShortError(failure)

    def appended(self, pattern: str) -> Iterator[Event]:
        """The JSON lines that are new in the folder's files."""
        for path in self.folder.glob(pattern):
            with suppress(OSError), open_regular(path) as file:
                file.seek(self._offsets.get(path, 0))
                while line := file.readline(_LINE_CHARACTERS):
                    if len(line) < _LINE_CHARACTERS and not line.endswith(b"\n"):
                        break
                    self._offsets[path] = file.tell()
                    if event := _decoded(line):
                        yield event


def count(usage: Event, *names: str) -> int:
    """The sum of some token counts, of which any may be missing or null."""
    return sum(value for name in names if isinstance(value := usage.get(name), int) and value > 0)


def _decoded(line: str | bytes) -> Event | None:
    try:
        return msgspec.json.decode(line, type=Event)
    except (ValueError, RecursionError):
        return None
