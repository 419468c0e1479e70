"""Reads a preset's output while it runs, to write the log, count the cost and find the result."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from wakeful.coders.log_format import LogFormatter
from wakeful.coders.prices import TokenUsage, price_tokens
from wakeful.coders.protocol import CoderJob
from wakeful.coders.provider_errors import Failure, classify_error
from wakeful.coders.providers import ModelName, versioned_url
from wakeful.coders.safe_open import open_regular
from wakeful.domain.round_results import CoderResult, Finished, GaveUp, Outage, OutOfBudget
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit

Event = dict[str, Any]

# Without these limits, a program would retry through an outage for hours of the round's time.
MAX_RETRY_SECONDS = 90
MAX_RETRIES = 4

_EXPENSIVE_MODEL = ModelName("anthropic", "claude-opus-4-1")
_MAX_LINE_LENGTH = 16 * 1024 * 1024


class StopCoderError(Exception):
    """Raised by a transcript to stop the program, because the round's result is already known."""

    def __init__(self, result: CoderResult) -> None:
        self.result = result


class LineBuffer:
    def __init__(self, on_line: Callable[[str], None]) -> None:
        self._on_line = on_line
        self._rest = ""

    def feed(self, text: str) -> None:
        """Take a chunk of output, and pass on each complete line that is not blank."""
        *whole, rest = text.split("\n")
        for line in whole:
            line, self._rest = self._rest + line, ""
            if line.strip():
                self._on_line(line)
        if len(self._rest) < _MAX_LINE_LENGTH:
            self._rest += rest


class Transcript:
    """Interprets the output of one run of a program.

    Each preset has a subclass, which overrides the `on_` methods and `read_files`. As things
    happen, the subclass calls `charge`, `clear_errors` and `record_retry`, and sets `result`.
    """

    def __init__(self, job: CoderJob, folder: Path, login_hint: str) -> None:
        self.job = job
        self.folder = folder
        self.log = LogFormatter(job.log)
        self.stdout = LineBuffer(self.on_stdout)
        self.stderr = LineBuffer(self.on_stderr)
        self.result: CoderResult | None = None
        """The result that the program itself reported. Its exit status often disagrees."""
        self.costs: dict[str, int | None] = {}
        self.spent_micros = 0
        self.extra_until: float | None = None
        """While calls are billed as extra usage, the Unix time at which the limit resets."""
        self._extra_micros = self._checked_micros = 0
        self._extra_calls: set[str] = set()
        self._login_hint = login_hint
        self._errors: list[tuple[float, Failure]] = []
        self._offsets: dict[Path, int] = {}

    def on_stdout(self, line: str) -> None:
        if (event := _decode_event(line)) is None:
            self.log.write_line(line)
        else:
            self.on_event(event)

    def on_stderr(self, line: str) -> None:
        self.log.write_line(line)

    def on_event(self, event: Event) -> None:
        """Handle one JSON line. Ignore unknown kinds, which a later version may add."""

    def read_files(self) -> None:
        """Read anything that the program reports in files rather than in its output."""

    def poll(self) -> None:
        """Read the files, and stop the program if it has been retrying for too long."""
        self.read_files()
        if self._errors and time.monotonic() - self._errors[0][0] > MAX_RETRY_SECONDS:
            raise StopCoderError(self._errors[-1][1])

    def close(self) -> None:
        """Finish reading after the program has exited or been stopped."""
        with suppress(StopCoderError):
            self.read_files()
        self.log.end_line()

    def conclude(self, process: Exit) -> CoderResult:
        """Return the result that the program reported, or else infer one from how it exited."""
        if self.result:
            return self.result
        if process.status == 0:
            return Finished()
        if self._errors:
            return self._errors[-1][1]
        message = tail(process.output, 800) or "it printed nothing."
        failure = classify_error(message, self._login_hint)
        if isinstance(failure, GaveUp):
            return GaveUp("infra", f"The coder exited with status {process.status}: {message}")
        return failure

    def price(self, model: str, tokens: TokenUsage) -> int | None:
        self.job.statement.use_model(model)
        url = self.job.settings.model_url
        micros = price_tokens(ModelName(None, model, url and versioned_url(url)), tokens)
        if micros is None and self.extra_until is not None:
            # Nobody chose to pay for this model, so a high guess is better than no limit.
            return price_tokens(_EXPENSIVE_MODEL, tokens)
        return micros

    def charge(self, call: str, micros: int | None) -> None:
        """Set the cost of one call to the model, and stop the program if it is over budget.

        `call` identifies the call, so its cost can be updated. `micros` is None if the price is
        unknown.
        """
        if micros is None and None not in self.costs.values():
            self.log.write_line("The model's price is not known, so no budget can stop it.")
        if call not in self.costs:
            self.clear_errors()
        self.costs[call] = micros
        if micros is None:
            return
        total = sum(filter(None, self.costs.values()))
        self.set_total(total)
        self.count_extra_usage(call)
        if self.job.budget_micros is not None and total > self.job.budget_micros:
            raise StopCoderError(OutOfBudget())

    def set_total(self, micros: int) -> None:
        self.spent_micros = micros
        self.job.spent(micros)

    def count_extra_usage(self, call: str) -> None:
        """Count a call as billed, if the subscription's limit is used up."""
        if self.extra_until is not None:
            if not self._extra_calls:
                self.log.write_line("The subscription's limit is used up. Extra usage is billed.")
            self._extra_calls.add(call)
        micros = sum(self.costs.get(call) or 0 for call in self._extra_calls)
        if self.job.extra_usage:
            self.job.extra_usage.add(micros - self._extra_micros)
        self._extra_micros = micros

    async def check_extra_usage(self) -> None:
        """Stop the program if its extra usage has exceeded a budget."""
        meter, until = self.job.extra_usage, self.extra_until
        is_news = self._extra_micros != self._checked_micros
        if meter is None or until is None or self.result or not is_news:
            return
        self._checked_micros = self._extra_micros
        if (exceeded := await meter.find_exceeded()) is None:
            return
        if not exceeded.partial:
            raise StopCoderError(OutOfBudget())
        # The subscription's reset comes long before a new day's budget does.
        reason = "The subscription's limit is used up, and so is the daily budget for extra usage."
        raise StopCoderError(Outage(reason, until - time.time() if until > time.time() else None))

    def clear_errors(self) -> None:
        """Forget the retries so far, because the provider has answered."""
        self._errors.clear()

    def classify(self, text: str, status: int | None = None, wait: float | None = None) -> Failure:
        """Return the result for a provider's error. See `from_provider` in `classify_error`."""
        return classify_error(
            text, self._login_hint, status=status, retry_after=wait, from_provider=True
        )

    def record_retry(self, failure: Failure) -> None:
        """Note that the program will retry after an error, and stop it if that takes too long."""
        self.log.write_line(f"Trying again. {failure.reason}")
        self._errors.append((time.monotonic(), failure))
        wait = failure.retry_after_seconds if isinstance(failure, Outage) else None
        if len(self._errors) >= MAX_RETRIES or (wait or 0) > MAX_RETRY_SECONDS:
            raise StopCoderError(failure)

    def read_new_events(self, pattern: str) -> Iterator[Event]:
        """Yield the JSON lines added since the last call to the folder's files that match."""
        for path in self.folder.glob(pattern):
            with suppress(OSError), open_regular(path) as file:
                file.seek(self._offsets.get(path, 0))
                while line := file.readline(_MAX_LINE_LENGTH):
                    if len(line) < _MAX_LINE_LENGTH and not line.endswith(b"\n"):
                        break
                    self._offsets[path] = file.tell()
                    if event := _decode_event(line):
                        yield event


def sum_counts(usage: Event, *names: str) -> int:
    """Add up the named token counts, any of which may be missing or null."""
    return sum(value for name in names if isinstance(value := usage.get(name), int) and value > 0)


def _decode_event(line: str | bytes) -> Event | None:
    try:
        return msgspec.json.decode(line, type=Event)
    except (ValueError, RecursionError):
        return None
