"""Lists the coders that may work on a project's tasks, in the order in which they are tried."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from wakeful.coders.factory import choose_coder
from wakeful.domain.model import Task
from wakeful.domain.outages import ProviderOutage
from wakeful.foundation.errors import InvalidError
from wakeful.settings import Settings

_USE_ANY_KEY = ("builtin", "opencode", "aider")
"""The coders that take the API key of any provider."""
_NEVER = datetime.max.replace(tzinfo=UTC)


class CoderChoice(Struct, frozen=True):
    """One coder with its model."""

    name: str
    """What reports call it. A command is named for its setting, since its text may be secret."""
    settings: Settings
    """The project's settings, as they would be if this were the project's own coder."""

    @property
    def model(self) -> str | None:
        return None if self.settings.coder_command else self.settings.model

    @property
    def label(self) -> str:
        return f"{self.name}:{self.model}" if self.model else self.name

    @property
    def provider(self) -> str:
        """Identifies what an outage belongs to.

        The model is part of it, because providers limit and retire their models one by one.
        """
        settings = self.settings
        program = settings.coder_command or settings.acp_command or self.name
        facts = (program, self.model, settings.model_url)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def outage(self, outages: Mapping[str, ProviderOutage], now: datetime) -> ProviderOutage | None:
        """Return the outage that keeps this coder from running now, if there is one."""
        outage = outages.get(self.provider)
        return outage if outage and outage.is_in_force(now) else None


class Lineup:
    """A project's own coder, its `fallback` and `escalate` coders, and those that tasks name."""

    def __init__(self, settings: Settings) -> None:
        try:
            name = choose_coder(settings).name
        except InvalidError:
            name = settings.coder or "none"  # Its round reports what is wrong.
        others = [
            written.partition(":")[0] for written in (*settings.fallback, settings.escalate or "")
        ]
        shares_keys = any(each in _USE_ANY_KEY for each in (name, *others))
        self._settings = replace(settings, shares_keys=shares_keys)
        self.own = CoderChoice(name, self._settings)

    @cached_property
    def fallbacks(self) -> list[CoderChoice]:
        numbered = enumerate(self._settings.fallback, 1)
        return [self.named(written, f"fallback {number}") for number, written in numbered]

    @cached_property
    def stronger(self) -> CoderChoice | None:
        written = self._settings.escalate
        return self.named(written, "escalate") if written else None

    def for_task(self, task: Task) -> list[CoderChoice]:
        """Return the coder that the task's next round should have, followed by the fallbacks."""
        if self._settings.coder == "noop":
            return [self.own]
        first = self.stronger if task.escalated else None
        return [first or (self.named(task.coder) if task.coder else self.own), *self.fallbacks]

    def for_review(self, outages: Mapping[str, ProviderOutage], now: datetime) -> list[CoderChoice]:
        """Return the coders whose settings a review may use, with those that are out last.

        Of those, the one that returns soonest comes first. Only `review = "coder"` follows the
        fallbacks. A reviewer that is named is waited for.
        """

        def usable_from(coder: CoderChoice) -> datetime:
            outage = coder.outage(outages, now)
            return (outage.until or _NEVER) if outage else now

        coders = [self.own, *self.fallbacks] if self._settings.review == "coder" else [self.own]
        return sorted({coder.provider: coder for coder in coders}.values(), key=usable_from)

    def named(self, written: str, setting: str = "") -> CoderChoice:
        """Return the coder for the stored form of `NAME`, `NAME:MODEL` or `command:SHELL`.

        `model` and `model_url` were chosen for the project's own coder, so no other gets them.
        """
        name, _, rest = written.partition(":")
        settings = replace(self._settings, coder=None, coder_command=None, acp_command=None)
        if name != self.own.name:
            settings = replace(settings, model=None, model_url=None)
        if name == "command":
            return CoderChoice(f"command ({setting})", replace(settings, coder_command=rest))
        return CoderChoice(name, replace(settings, coder=name, model=rest or settings.model))
