"""The tools that the builtin coder offers to the model.

The model sees each tool's docstring and fields, so changing them changes the prompt.
"""

import asyncio
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from pydantic_ai.tools import ToolDefinition

from wakeful.coders.builtin import files
from wakeful.coders.protocol import CoderJob
from wakeful.domain.round_results import Asked, CoderResult, Finished, GaveUp
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import plain, storable

MAX_OUTPUT_LENGTH = 16_000

Positive = Annotated[int, Meta(ge=1)]


class Read(Struct):
    """Show a file with line numbers, from line `offset` on, or list a folder."""

    path: str
    offset: Annotated[int, Meta(ge=0)] = 1
    limit: Positive = 400

    async def run(self, job: CoderJob) -> str:
        first, room = max(self.offset, 1), MAX_OUTPUT_LENGTH - 100
        return await asyncio.to_thread(
            files.read, job.sandbox.tree, self.path, first, self.limit, room
        )


class Search(Struct):
    """Find the lines that match an extended regular expression. Ignored files are left out."""

    pattern: str
    path: str = "."

    async def run(self, job: CoderJob) -> str:
        files.resolve_inside(job.sandbox.tree, self.path)
        grep = ["git", "-c", "core.quotePath=false", "grep", "--untracked", "-nIE"]
        # The sandbox keeps only the end of a long output, but here the start is more useful.
        first = ["sh", "-c", f'"$@" 2>&1 | head -c {MAX_OUTPUT_LENGTH * 2}', "sh"]
        process = await job.sandbox.run(
            [*first, *grep, "-e", self.pattern, "--", self.path or "."], timeout=60, network=False
        )
        if process.status is None:
            return f"The search {process.limit or 'ran out of time'}."
        return process.output or "Nothing matches."


class Write(Struct):
    """Make a file, or replace all of it."""

    path: str
    content: str

    async def run(self, job: CoderJob) -> str:
        return files.write(job.sandbox.tree, self.path, self.content)


class Edit(Struct):
    """Replace the text `old`, which must be in the file exactly once unless `all` is set."""

    path: str
    old: str
    new: str
    all: bool = False

    async def run(self, job: CoderJob) -> str:
        return files.edit(job.sandbox.tree, self.path, self.old, self.new, self.all)


class Terminal(Struct):
    """Run a command with sh in the checkout. It gets no input, and nothing outlives it."""

    command: str
    timeout_seconds: Annotated[int, Meta(ge=1, le=3600)] = 300

    async def run(self, job: CoderJob) -> str:
        process = await job.sandbox.run(
            self.command, timeout=self.timeout_seconds, variables=job.variables
        )
        if process.status is None:
            why = (
                f"as it {process.limit}"
                if process.limit
                else f"after {self.timeout_seconds} seconds"
            )
            return f"{plain(process.output)}\n[Killed {why}.]"
        return f"{plain(process.output).rstrip()}\n[Exit status {process.status}.]".lstrip("\n")


class ReportDone(Struct):
    """End your work, once you have tested it. Set `complete` to false if a part is not done."""

    summary: str = ""
    complete: bool = True
    commit_message: str = ""
    follow_ups: list[str] = []

    async def run(self, job: CoderJob) -> CoderResult:
        job.log(f"{self.summary}\n" if self.summary else "")
        job.statement.say(self.summary)
        job.statement.complete = self.complete
        job.statement.commit_message = self.commit_message
        job.statement.follow_ups = list(self.follow_ups)
        return Finished()


class ReportBlocked(Struct):
    """End your work without finishing. Give `question` if a person's answer would let you go on."""

    reason: str = ""
    question: str = ""

    async def run(self, job: CoderJob) -> CoderResult:
        job.statement.say(self.reason)
        if question := plain(self.question).strip():
            return Asked(question[:4000])
        if reason := plain(self.reason).strip():
            return GaveUp("model", f"The coder gave up: {reason[:4000]}")
        raise files.ToolError("Give a reason or a question.")


Tool = Read | Search | Write | Edit | Terminal | ReportDone | ReportBlocked

TOOLS: dict[str, type[Tool]] = {
    "read": Read,
    "search": Search,
    "write": Write,
    "edit": Edit,
    "terminal": Terminal,
    "report_done": ReportDone,
    "report_blocked": ReportBlocked,
}


def build_definitions() -> list[ToolDefinition]:
    _, schemas = msgspec.json.schema_components(TOOLS.values())
    return [
        ToolDefinition(
            name=name,
            description=tool.__doc__,
            parameters_json_schema={
                key: schemas[tool.__name__].get(key, [])
                for key in ("type", "properties", "required")
            },
            strict=False,
        )
        for name, tool in TOOLS.items()
    ]


async def run_tool(job: CoderJob, name: str, arguments: dict[str, Any]) -> str | CoderResult:
    """Run a tool call. Return its output or error for the model, or a result that ends the job."""
    if name not in TOOLS:
        return f"Error: there is no tool {name}. There are: {', '.join(TOOLS)}."
    fields = {key: value for key, value in arguments.items() if value is not None}
    try:
        if any("\0" in value for value in fields.values() if isinstance(value, str)):
            raise files.ToolError("An argument holds a NUL character.")
        tool: Tool = msgspec.convert(fields, TOOLS[name], strict=False)
        outcome = await tool.run(job)
    except (files.ToolError, WakefulError, ValueError) as error:
        outcome = f"Error: {error}"
    except OSError as error:
        outcome = f"Error: {error.strerror or error}"
    return shorten(storable(outcome), MAX_OUTPUT_LENGTH) if isinstance(outcome, str) else outcome


def shorten(text: str, characters: int) -> str:
    """Cut the middle out of a text that is longer than `characters`."""
    if len(text) <= characters:
        return text
    half = characters // 2
    return f"{text[:half]}\n[The middle is left out.]\n{text[len(text) - half :]}"
