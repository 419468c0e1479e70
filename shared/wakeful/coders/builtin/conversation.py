"""Holds the builtin coder's messages to the model, and compacts them when they grow long."""

from msgspec import Struct
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from wakeful.coders.builtin.tools import shorten
from wakeful.coders.log_format import describe_call
from wakeful.foundation.text import storable

INSTRUCTIONS = (
    "You are a careful programmer, working alone in a checkout of a git repository. Read the code "
    "that a change touches before you make it, follow the project's ways, and run its tests. Act "
    "only through the tools; paths are relative to the checkout. Calls that do not depend on each "
    "other can go in one reply. End with report_done or report_blocked."
)

# Code averages about 3.5 bytes per token, so this overestimates the number of tokens.
_BYTES_PER_TOKEN = 3
_TOOL_TOKENS = 1500


class _Step(Struct, frozen=True):
    line: str
    output: str = ""


class Conversation:
    def __init__(self, prompt: str) -> None:
        self._prompt = storable(prompt)
        self._steps: list[_Step] = []
        self.messages: list[ModelMessage] = []
        self.tokens = 0
        """The next request's size: the provider's last count, plus an estimate of what is new."""
        self._restart(self._prompt)

    def add_response(self, response: ModelResponse) -> None:
        self.messages.append(response)
        written = [response.text or "", *(call.args_as_json_str() for call in response.tool_calls)]
        counted = response.usage.input_tokens + response.usage.output_tokens
        self.tokens = counted or self.tokens + _estimate_tokens("".join(written))
        if response.text:
            self._steps.append(_Step(f"You said: {shorten(response.text, 600)}"))

    def add_results(self, results: list[tuple[ToolCallPart, str]], reminder: str | None) -> None:
        """Add the output of each tool call, and an optional reminder, as the next request."""
        parts: list[ToolReturnPart | UserPromptPart] = []
        for call, output in results:
            parts.append(ToolReturnPart(call.tool_name, output, call.tool_call_id))
            described = describe_call(call.tool_name, call.args_as_dict())
            self._steps.append(_Step(f"You called: {described}", output))
        if reminder:
            parts.append(UserPromptPart(reminder))
        self.messages.append(ModelRequest(parts, instructions=INSTRUCTIONS))
        self.tokens += sum(_estimate_tokens(str(part.content)) for part in parts)

    def compact(self, tokens: int) -> bool:
        """Replace the history with the task and a summary of about `tokens` tokens.

        If that would not be shorter, change nothing and return False. The summary needs no call to
        the model, and every provider accepts it, unlike a history with messages removed.
        """
        room, summary = tokens * _BYTES_PER_TOKEN, list[str]()
        # Keep much of the newest outputs, and only a few words of the older ones.
        detail = room // 2
        for step in reversed(self._steps):
            kept = shorten(step.output, max(detail // 2, 160))
            detail -= len(kept)
            room -= len(step.line) + len(kept)
            if room < 0:
                summary.append("[Earlier steps are left out.]")
                break
            summary.append(f"{step.line}\n{kept}".strip())
        text = (
            f"{self._prompt}\n\n## Your steps so far\n\nThe files hold your changes, and "
            "`git status` lists them. Go on from here.\n\n" + "\n\n".join(reversed(summary))
        )
        if not self._steps or _TOOL_TOKENS + _estimate_tokens(text) >= self.tokens:
            return False
        self._restart(storable(text))
        return True

    def _restart(self, text: str) -> None:
        self.messages = [ModelRequest([UserPromptPart(text)], instructions=INSTRUCTIONS)]
        self.tokens = _TOOL_TOKENS + _estimate_tokens(text)


def _estimate_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 1
