"""Combine the settings from flags, wakeful.toml and the api, in order of precedence."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import reduce
from typing import Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.settings.catalogue import CATALOGUE, CHOICES_OF_CODER, Settings, Stored
from wakeful.settings.parsing import find, parse
from wakeful.settings.values import UNLIMITED

Layer = Literal["remembered", "patch", "file", "activation"]

_NOT_REMEMBERED = ("until", "allow_red_base", "issues", "linear", "jira", "follow_issues")
_LIMIT_ENDINGS = ("_blocked", "_corrections", "_budget_micros", "_timeout", "_limit")


class Layers(Struct, frozen=True, kw_only=True):
    """A project's stored settings, in four layers. A later layer overrides an earlier one."""

    remembered: Stored = {}
    """The flags of earlier activations, so that a bare `wakeful run` continues like the last."""
    patched: Stored = {}
    """The settings that were changed through the api."""
    file: Stored = {}
    """The settings in wakeful.toml."""
    activation: Stored = {}
    """The flags of the current activation."""
    replaced_in_file: Stored = {}
    """The settings in wakeful.toml that a patch has replaced, until the file is read again."""

    def merged(self) -> Stored:
        """Return the winning value of each setting that is set, in its stored form."""
        return reduce(_overlay, (self.remembered, self.patched, self.file, self.activation))

    def resolve(self) -> Settings:
        """Return the effective settings as typed values, with defaults filled in."""
        merged = self.merged()
        typed = {
            name: None if value == UNLIMITED and name.endswith(_LIMIT_ENDINGS) else value
            for name, value in merged.items()
        }
        return msgspec.convert({**typed, "given": list(merged)}, Settings)

    def origins(self) -> dict[str, Layer]:
        """Return the name of the winning layer for each setting that is set."""
        layers: dict[Layer, Stored] = {
            "remembered": self.remembered,
            "patch": self.patched,
            "file": self.file,
            "activation": self.activation,
        }
        strongest = {name: layer for layer, stored in layers.items() for name in stored}
        return {name: strongest[name] for name in sorted(self.merged())}

    def effective(self) -> dict[str, object]:
        """Return every setting in its stored form, including the defaults."""
        defaults = Settings()
        return {s.stored_as: getattr(defaults, s.stored_as) for s in CATALOGUE} | self.merged()

    def with_file(self, file: Stored) -> Self:
        return replace(self, file=file, replaced_in_file={})

    def resume(self, flags: Stored, now: datetime) -> Self:
        """Continue the last activation with these flags added. An expired `until` is dropped."""
        until = self.resolve().until
        kept = _without(self.activation, ["until"] if until and until <= now else [])
        return replace(self, activation=_overlay(kept, flags))

    def activate(self, flags: Stored) -> Self:
        """Start a new activation with these flags, and move the previous flags to `remembered`.

        The noop coder and the flags in `_NOT_REMEMBERED` apply to one activation.
        """
        carried_over = {
            name: value
            for name, value in self.activation.items()
            if name not in _NOT_REMEMBERED and (name, value) != ("coder", "noop")
        }
        return replace(self, remembered=_overlay(self.remembered, carried_over), activation=flags)

    def patch(self, written: Mapping[str, object]) -> Self:
        """Set values so that they replace those in every layer. None restores a default."""
        changes = parse({name: value for name, value in written.items() if value is not None})
        unset = [find(name).stored_as for name, value in written.items() if value is None]
        removed = [*unset, *_overridden_by(changes)]
        return replace(
            self,
            remembered=_without(self.remembered, removed),
            patched=_without(self.patched, removed) | changes,
            file=_without(self.file, removed),
            activation=_without(self.activation, removed),
            replaced_in_file=self.replaced_in_file
            | {name: value for name, value in self.file.items() if name in removed},
        )


def _overridden_by(settings: Stored) -> list[str]:
    """Return the names that these settings override. One way to choose a coder overrides all."""
    chooses_coder = any(name in settings for name in CHOICES_OF_CODER)
    return [*settings, *(CHOICES_OF_CODER if chooses_coder else ())]


def _without(settings: Stored, names: Collection[str]) -> Stored:
    return {name: value for name, value in settings.items() if name not in names}


def _overlay(weaker: Stored, stronger: Stored) -> Stored:
    return _without(weaker, _overridden_by(stronger)) | stronger
