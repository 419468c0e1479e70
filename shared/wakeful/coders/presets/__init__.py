"""Presets run well-known coding programs, such as Claude Code and Codex, unattended.

Each module has a `Preset`, which starts its program, and a `Transcript`, which reads the output.
"""

from wakeful.coders.presets.aider import Aider
from wakeful.coders.presets.claude import Claude
from wakeful.coders.presets.codex import Codex
from wakeful.coders.presets.gemini import Gemini
from wakeful.coders.presets.opencode import Opencode
from wakeful.coders.presets.preset import Preset

PRESETS: dict[str, type[Preset]] = {
    preset.name: preset for preset in (Claude, Codex, Gemini, Opencode, Aider)
}
"""The presets by program name, in order of preference when the settings name no coder."""
