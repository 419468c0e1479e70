"""Chooses the coder, and the reviewer's coder, from a project's settings."""

from msgspec.structs import replace

from wakeful.coders.acp import AcpCoder
from wakeful.coders.builtin import BuiltinCoder
from wakeful.coders.command import CommandCoder
from wakeful.coders.presets import PRESETS
from wakeful.coders.program_lookup import find_program
from wakeful.coders.protocol import Coder
from wakeful.coders.providers import parse_model
from wakeful.foundation.errors import InvalidError
from wakeful.settings import Settings
from wakeful.settings.catalogue import CODERS


def choose_coder(settings: Settings) -> Coder:
    """Return the coder that the settings select, or raise InvalidError if there is none.

    If they name none, this is the first installed preset that supports the model, or else the
    builtin coder. It starts no program and imports nothing slow, so every claim can call it.
    """
    if settings.coder_command:
        return CommandCoder(settings.coder_command)
    if settings.acp_command:
        return AcpCoder(settings.acp_command, settings)
    if settings.coder in PRESETS:
        preset = PRESETS[settings.coder]
        if preset.url_needs_model and settings.model_url and not settings.model:
            # Without a model, it would ignore the URL and send the code to another provider.
            raise InvalidError(
                f"{preset.name} uses model_url only with a model. Name one with --model."
            )
        return preset(settings)
    if settings.coder == "builtin":
        return BuiltinCoder(settings)
    if settings.coder:
        raise InvalidError(f'"{settings.coder}" cannot work on tasks. Choose another with --coder.')

    # A URL without a model skips the presets: only builtin can ask a server for its model.
    if settings.model or not settings.model_url:
        model = parse_model(settings.model, settings.model_url) if settings.model else None
        for name, preset in PRESETS.items():
            if (model is None or preset.supports(model)) and find_program(name):
                return preset(settings)
    if settings.model or settings.model_url:
        return BuiltinCoder(settings)
    raise InvalidError(
        f"No coder was found. Install one of {', '.join(PRESETS)}; or use an API key with "
        "--coder builtin, a local model with --model-url URL, or any program with "
        "--coder-command 'COMMAND'."
    )


def as_reviewer(settings: Settings) -> Settings | None:
    """Return the reviewer's settings for `choose_coder`, or None if it is not a coder."""
    if settings.review == "coder" or settings.review == settings.coder != "builtin":
        return settings
    if settings.review in CODERS and settings.review != "builtin":
        # The project's model was chosen for its own coder, and another coder may not know it.
        cleared = dict.fromkeys(("coder_command", "acp_command", "model", "model_url"))
        return replace(settings, coder=settings.review, **cleared)
    return None
