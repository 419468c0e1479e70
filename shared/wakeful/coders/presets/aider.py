"""The preset for aider, which runs `aider --message-file`.

aider prints plain text and exits with 0 whatever happens, so the result is read from its output.
"""

import os
import re
from pathlib import Path

from wakeful.coders.presets.preset import Invocation, Login, Preset
from wakeful.coders.presets.transcript import StopCoderError, Transcript
from wakeful.coders.prices import to_micros
from wakeful.coders.protocol import CoderJob
from wakeful.coders.provider_errors import Failure
from wakeful.coders.providers import all_provider_variables, model_variables, parse_model
from wakeful.domain.round_results import Asked, GaveUp, Unavailable
from wakeful.sandbox import Grant, Sandbox

_CONFIG = ".aider.conf.yml"
_OAUTH_KEYS = ".aider/oauth-keys.env"
_MODEL_FILES = (
    ".aider.model.settings.yml",
    ".aider.model.metadata.json",
    ".aider/caches/model_prices_and_context_window.json",
)
_DISABLED_FEATURES = (
    "pretty stream fancy-input check-update show-release-notes show-model-warnings analytics "
    "gitignore auto-commits dirty-commits detect-urls suggest-shell-commands"
)
_COST = re.compile(r"(?:Tokens: .*)?Cost: \$[\d.]+ message, \$(\d+\.?\d*) session\.")
_STATUSES = {"Authentication": 401, "PermissionDenied": 403, "NotFound": 404, "RateLimit": 429}
_ERROR = re.compile(r"litellm\.(\w+)Error: ")
_LABEL = re.compile(r"[*# ]*(SUMMARY|INCOMPLETE|COMMIT MESSAGE|FOLLOW-UP)\**:\** *(.*)")
_GAVE_UP = re.compile(r"Only \d+ reflections allowed|Model \S+ has hit a token limit")


class AiderTranscript(Transcript):
    _error: Failure | None = None
    _question: str | None = None
    _summary: list[str] | None = None
    """The lines since "SUMMARY:" in this reply. Nothing else marks where the model's prose is."""

    def on_stdout(self, line: str) -> None:
        line = line.rstrip()
        self.log.write_line(line)
        self._read_statement(line)
        if line.startswith("Tokens: "):
            # This line follows each reply, so anything that looked like an error was just prose.
            self.result = self._error = None
            if self._question:
                self.result, self._question = Asked(self._question), None
            self.clear_errors()
        if cost := _COST.fullmatch(line):
            self.charge("session", to_micros(float(cost[1])))
        elif error := _ERROR.match(line):
            self.result = self._error = self.classify(line, _STATUSES.get(error[1]))
        elif line.startswith("Retrying in ") and self._error:
            self.record_retry(self._error)
        elif line.startswith("Empty response received from LLM"):
            self.result = self.classify(line)
        elif line.startswith("No LLM model was specified"):
            # aider would now wait for the user to sign in through a browser.
            raise StopCoderError(Unavailable(f"aider has no model and no key. {Aider.login_hint}"))
        elif _GAVE_UP.match(line):
            self.result = GaveUp("model", f"aider stopped: {line}")
        elif line.startswith("QUESTION:"):
            self._question = line.removeprefix("QUESTION:").strip()

    def _read_statement(self, line: str) -> None:
        statement = self.job.statement
        label, text = match.groups() if (match := _LABEL.match(line)) else (None, line)
        if label == "COMMIT MESSAGE":
            statement.commit_message = text
        elif label == "FOLLOW-UP":
            statement.follow_ups.append(text)
        elif label:
            statement.complete = statement.complete and label != "INCOMPLETE"
            self._summary = [*(self._summary or []), text]
        elif line.startswith(("Tokens: ", "```", "<<<<<<<", "QUESTION:")):
            self._summary = None
        elif self._summary is not None:
            self._summary.append(line)
        statement.say("\n".join(self._summary or []))


class Aider(Preset):
    name = "aider"
    install_command = "uv tool install --python 3.12 aider-chat"
    login_hint = "Set the provider's API key, or put it in ~/.aider.conf.yml."
    transcript = AiderTranscript
    url_needs_model = True
    how_to_report = (
        'After your edits, end with a line that starts with "SUMMARY:" and says what you did. If '
        'any part of the task is not done, start it with "INCOMPLETE:" instead. A line that starts '
        'with "COMMIT MESSAGE:" gives the message for the whole task\'s commit. '
        'A line that starts with "FOLLOW-UP:" proposes a task for a real problem outside this one '
        "that you noticed and left alone. Most tasks have none. "
        "If you cannot go on without an answer from a person, change nothing and reply with one "
        'line that starts with "QUESTION:". Nobody reads a question that is put in any other way.'
    )

    def login_grant(self) -> Grant:
        variables = [name for name in os.environ if name.startswith(("AIDER_", "LITELLM_"))]
        return Grant(
            (*variables, *model_variables(self.model, self.url)),
            read=tuple(Path.home() / name for name in (_CONFIG, _OAUTH_KEYS, *_MODEL_FILES)),
        )

    async def is_logged_in(self, sandbox: Sandbox, login: Login) -> bool:
        """Look for the keys and files that aider would use, since it has no status command."""
        files = [Path.home() / _CONFIG, Path.home() / _OAUTH_KEYS, sandbox.tree / _CONFIG]
        has_key = any(map(self.environment.get, all_provider_variables(self.model)))
        local = self.url or (self.model or "").startswith("ollama")
        return bool(local or has_key or any(file.exists() for file in files))

    def build_invocation(self, job: CoderJob, folder: Path) -> Invocation:
        arguments = [
            *(f"--message-file={job.prompt_file}", "--yes-always", "--encoding=utf-8"),
            *(f"--{kind}-history-file={folder / kind}" for kind in ("chat", "input")),
            *(f"--no-{feature}" for feature in _DISABLED_FEATURES.split()),
        ]
        # aider wraps its messages at the terminal's width, and agrees to open web pages.
        variables = {"COLUMNS": "100000", "BROWSER": "true", "PYTHONUNBUFFERED": "1"}
        if self.model:
            model = parse_model(self.model, self.url)
            prefix = f"{model.provider}/" if model.provider else ""
            arguments.append(f"--model={prefix}{model.name}")
            if model.url and model.root_url:
                anthropic = model.provider == "anthropic"
                name = "ANTHROPIC" if anthropic else "OPENAI"
                variables[f"{name}_API_BASE"] = model.root_url if anthropic else model.url
                variables[f"{name}_API_KEY"] = self.environment.get(f"{name}_API_KEY") or "none"
        return Invocation(arguments, variables)
