"""Which value of a setting wins."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import reduce
from typing import Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.settings.catalogue import CATALOGUE, Settings, Stored
from wakeful.settings.reading import CHOICES_OF_CODER, find, parse
from wakeful.settings.values import UNLIMITED

Layer = Literal["remembered", "patch", "file", "activation"]

_LIMITS = ("max_", "task_budget", "daily_budget", "round_timeout", "test_timeout")


class Layers(Struct, frozen=True, kw_only=True):
    """A project's stored settings, weakest layer first."""

    remembered: Stored = {}
    """Flags of earlier activations, so that a bare `wakeful run` goes on as the last one did."""
    patched: Stored = {}
    file: Stored = {}
    activation: Stored = {}

    def merged(self) -> Stored:
        return reduce(_overlay, (self.remembered, self.patched, self.file, self.activation))

    def resolve(self) -> Settings:
        merged = self.merged()
        typed = {
            name: None if value == UNLIMITED and name.startswith(_LIMITS) else value
            for name, value in merged.items()
        }
        return msgspec.convert({**typed, "given": list(merged)}, Settings)

    def origins(self) -> dict[str, Layer]:
        """The strongest layer that holds each setting in `merged`."""
        layers: dict[Layer, Stored] = {
            "remembered": self.remembered,
            "patch": self.patched,
            "file": self.file,
            "activation": self.activation,
        }
        strongest = {name: layer for layer, stored in layers.items() for name in stored}
        return {name: strongest[name] for name in sorted(self.merged())}

    def in_force(self) -> dict[str, object]:
        """Every setting in its stored form, defaults included."""
        defaults = Settings()
        return {s.stored_as: getattr(defaults, s.stored_as) for s in CATALOGUE} | self.merged()

    def with_file(self, file: Stored) -> Self:
        return replace(self, file=file)

    def resume(self, flags: Stored, now: datetime) -> Self:
        """The last activation goes on, with these flags over it, and without a past `until`."""
        until = self.resolve().until
        kept = _without(self.activation, ["until"] if until and until <= now else [])
        return replace(self, activation=_overlay(kept, flags))

    def activate(self, flags: Stored) -> Self:
        """A new run, in which the last one's flags are the weakest layer."""
        carried_over = {
            name: value
            for name, value in self.activation.items()
            if name not in ("until", "allow_red_base") and (name, value) != ("coder", "noop")
        }
        return replace(self, remembered=_overlay(self.remembered, carried_over), activation=flags)

    def patch(self, written: Mapping[str, object]) -> Self:
        """Overwrite settings in every layer. A null puts one back to its default."""
        changes = parse({name: value for name, value in written.items() if value is not None})
        unset = [find(name).stored_as for name, value in written.items() if value is None]
        removed = [*unset, *_overridden_by(changes)]
        return replace(
            self,
            remembered=_without(self.remembered, removed),
            patched=_without(self.patched, removed) | changes,
            file=_without(self.file, removed),
            activation=_without(self.activation, removed),
        )


def _overridden_by(settings: Stored) -> list[str]:
    chooses_coder = any(name in settings for name in CHOICES_OF_CODER)
    return [*settings, *(CHOICES_OF_CODER if chooses_coder else ())]


def _without(settings: Stored, names: Collection[str]) -> Stored:
    return {name: value for name, value in settings.items() if name not in names}


def _overlay(weaker: Stored, stronger: Stored) -> Stored:
    return _without(weaker, _overridden_by(stronger)) | stronger
