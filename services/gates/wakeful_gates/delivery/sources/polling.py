"""Polls each source of a project's issues once, and schedules its next poll."""

import hashlib
import time
from datetime import timedelta

import msgspec
import structlog
from msgspec.structs import replace

from wakeful.db import task_sources
from wakeful.db.leases import LeaseLostError
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain import source_polls
from wakeful.domain.issues import followed_sources
from wakeful.domain.source_polls import SourcePoll
from wakeful.domain.transitions.transition import Event
from wakeful.forges import ForgeUnavailableError
from wakeful.foundation.errors import NotFoundError, WakefulError
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import listed
from wakeful.git.command import RemoteError
from wakeful.importer.backlog_import import import_backlog
from wakeful.runtime.job_context import JobContext
from wakeful.sources import TaskSource
from wakeful_gates.delivery.forge.clients import ForgeClients, poll_interval
from wakeful_gates.delivery.sources import reading, reporting
from wakeful_gates.delivery.sources.clients import open_source
from wakeful_gates.queries.project_warnings import replace_project_warning
from wakeful_gates.review.findings import describe_error

log = structlog.get_logger()


async def poll_due_sources(job: JobContext, forges: ForgeClients) -> None:
    """Poll the sources whose time has come. To the others, only send their tasks' news."""
    await _poll_sources(job, forges, on_request=False)


async def poll_all_sources(job: JobContext, forges: ForgeClients) -> list[str]:
    """Poll every source for a user's command, and return the warnings for it to show."""
    return await _poll_sources(job, forges, on_request=True)


async def _poll_sources(job: JobContext, forges: ForgeClients, *, on_request: bool) -> list[str]:
    async def load(tx: UnitOfWork) -> list[_Poller]:
        polls = await task_sources.load_polls(tx.db, tx.project.id, only_due=not on_request)
        return [
            _Poller(job, forges, poll, on_request, is_due=bool(poll.due and poll.due <= tx.now))
            for poll in polls
        ]

    return [warning for poller in await job.database.read(load) for warning in await poller.run()]


class _Poller:
    """One poll of one source."""

    def __init__(
        self,
        job: JobContext,
        forges: ForgeClients,
        poll: SourcePoll,
        on_request: bool,
        *,
        is_due: bool,
    ) -> None:
        self._job, self._forges, self._poll = job, forges, poll
        self._on_request = on_request
        self._only_news = not (is_due or on_request)
        settings = job.project.settings
        wants_import = settings.follow_issues or poll.digest is None
        self._imports = wants_import and poll.name in followed_sources(settings)
        self._digest = poll.digest
        self._warnings: list[str] = []
        self._failure_prefix = source_polls.failure_prefix(poll.name)

    async def run(self) -> list[str]:
        """Poll, record the outcome, and return the warnings. A failure is one of them."""
        started, error, is_watched = time.monotonic(), None, True
        try:
            is_watched = await self._exchange()
        except (LeaseLostError, NotFoundError):
            raise
        except Exception as caught:
            if not isinstance(caught, WakefulError):
                log.error("polling a source failed", exc_info=caught)
            error = caught
        # However many issues there are, most of the worker's time is left for delivery.
        pause = max(poll_interval(), timedelta(seconds=10 * (time.monotonic() - started)))
        return await self._job.database.write(
            lambda tx: self._record(tx, error, pause if is_watched else None), lock_project=True
        )

    async def _exchange(self) -> bool:
        """Report, read answers and import. Return whether there is a reason to poll again."""
        job, name = self._job, self._poll.name
        items = await job.database.read(
            lambda tx: task_sources.list_issue_tasks(tx.db, tx.project.id, name)
        )
        if not (items or self._imports):
            return False
        async with open_source(job.project, self._forges, name) as source:
            await reporting.report_progress(job, source, items, self._warnings)
            if not self._only_news:
                # The import comes first, so that an answered task starts from its issue's new text.
                if self._imports:
                    await self._import(source)
                await reporting.take_answers(job, source, items, self._warnings)
        return True

    async def _import(self, source: TaskSource) -> None:
        parsed = await reading.read_source(self._job, self._forges, source, self._poll.name)
        self._warnings += parsed.warnings
        digest = hashlib.sha256(msgspec.json.encode(parsed.backlog)).hexdigest()
        if digest == self._digest:
            return

        async def store(tx: UnitOfWork) -> list[str]:
            if self._is_outdated(tx):
                return []
            imported = await import_backlog(tx, parsed.backlog)
            lines = [f"{reading.headline(source, parsed.backlog)}, {len(imported.added):,} new."]
            if imported.updated:
                lines.append(f"Updated: {listed(imported.updated)}.")
            if imported.cancelled:
                why = "are closed, no longer selected or left out"
                lines.append(f"Cancelled, because they {why}: {listed(imported.cancelled, 50)}.")
            if imported.added or imported.updated or imported.cancelled:
                tx.record(Event("source.imported", " ".join(lines)))
            return imported.warnings

        warnings = await self._job.database.write(store, lock_project=True, failpoint="import")
        self._warnings += warnings
        # A task that is under way is not changed, so the same backlog must be imported again later.
        self._digest = "" if warnings else digest

    def _is_outdated(self, tx: UnitOfWork) -> bool:
        """Return whether the project was activated or configured during this poll."""
        before, now = self._job.project, tx.project
        return (before.activations, before.layers) != (now.activations, now.layers)

    async def _record(
        self, tx: UnitOfWork, error: Exception | None, pause: timedelta | None
    ) -> list[str]:
        before, failure = self._poll, None
        is_outage = isinstance(error, ForgeUnavailableError | RemoteError)
        if error:
            failure = redacted(self._failure_prefix + describe_error(error))
        warnings = list(dict.fromkeys(filter(None, [*map(redacted, self._warnings), failure])))
        # An outage's message changes from poll to poll, so only its start is announced.
        said = (
            [*before.warnings, failure] if is_outage and before.failing_since else before.warnings
        )
        if not self._on_request:
            tx.record(*(Event("source.warning", text) for text in warnings if text not in said))
        if before.failing_since and not error:
            tx.record(Event("source.back", "The issues are up to date again."))
        await replace_project_warning(tx.db, tx.project.id, self._failure_prefix, failure)

        if is_outage:
            wait = error.retry_after_seconds if isinstance(error, ForgeUnavailableError) else None
            after = source_polls.unavailable(before, tx.now, poll_interval(), wait)
        elif error:
            after = source_polls.refused(before, tx.now, poll_interval())
        elif self._only_news and before.due:
            after = before
        else:
            after = source_polls.succeeded(before, tx.now + pause if pause else None)
        # A poll that did not read everything cannot tell which earlier warnings still hold.
        kept = before.warnings if error or self._only_news else []
        remembered = list(dict.fromkeys([*kept, *warnings]))
        if not self._is_outdated(tx):
            after = replace(after, digest=self._digest, warnings=remembered)
            await task_sources.save_poll(tx.db, tx.project.id, after)
        return warnings
