"""The preset for Gemini CLI, which runs `gemini --output-format stream-json`."""

import json
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from wakeful.coders.logins import LoginFile
from wakeful.coders.presets.hooks import hook_commands, hook_paths
from wakeful.coders.presets.preset import Invocation, Login, Preset, link_into, read_json_object
from wakeful.coders.presets.transcript import Event, Transcript, sum_counts
from wakeful.coders.prices import TokenUsage
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import ModelName, provider_hosts, unversioned_url
from wakeful.domain.round_results import CoderResult, Finished, GaveUp, Unavailable
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Grant, Sandbox

_TOKEN_FILES = _PLAIN_TOKENS, _ENCRYPTED_TOKENS = ("oauth_creds.json", "gemini-credentials.json")
_PREFERENCES = ("settings.json", "google_accounts.json", ".env", "GEMINI.md", "hooks")
_LOGIN_VARIABLES = ("GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA")
_NOT_LOGGED_IN = 41
_RETRY = re.compile(r"Attempt \d+ failed")
_API_STATUS = re.compile(r'ApiError: .*?"code\\*": ?([45]\d\d)')
_NOISE = re.compile(r"\s+at |\s*(status: \d+|\})$|YOLO mode|Warning: .*color|Ripgrep is not")


class GeminiTranscript(Transcript):
    _failed = False
    _status: int | None = None
    _message = "Gemini CLI failed without saying why."

    def on_event(self, event: Event) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                self.clear_errors()
                self.log.write_text(text)
                self.job.statement.stream(text)
            case {"type": "tool_use", "tool_name": str(name)}:
                self.clear_errors()
                self.job.statement.end_message()
                self.log.write_call(name, event.get("parameters"))
            case {"type": "tool_result", "error": {"message": str(text)}}:
                self.log.write_output(text)
            case {"type": "tool_result", "output": str(text)}:
                self.log.write_output(text)
            case {"type": "error", "message": str(message)}:
                self.log.write_line(message)
                self._message = message
                # Gemini CLI reports success after these errors, although it stopped early.
                if message.startswith(("Loop detected", "Maximum session turns")):
                    self.result = GaveUp("model", f"Gemini CLI stopped: {message}")
            case {"type": "result", "status": "success"}:
                self.result = self.result or Finished()
            case {"type": "result", "error": {"type": "FatalTurnLimitedError", "message": message}}:
                self.result = GaveUp("model", f"Gemini CLI stopped: {message}")
            case {"type": "result"}:
                self.result = None
                self._failed = True
                match event:
                    case {"error": {"message": str(message)}}:
                        self._message = message

    def on_stderr(self, line: str) -> None:
        if match := _API_STATUS.search(line):
            self._status = int(match[1])
        if _RETRY.match(line):
            self.record_retry(self.classify(line))
        elif not _NOISE.match(line):
            self.log.write_line(line)

    def clear_errors(self) -> None:
        super().clear_errors()
        self._status = None

    def read_files(self) -> None:
        """Charge each call from the chat files. The output has usage only at the very end."""
        for record in self.read_new_events(".gemini/tmp/*/chats/**/*.jsonl"):
            match record:
                case {"id": str(call), "model": str(model), "tokens": dict(usage)}:
                    tokens = TokenUsage(
                        input=sum_counts(usage, "input", "tool"),
                        cache_read=sum_counts(usage, "cached"),
                        output=sum_counts(usage, "output", "thoughts"),
                    )
                    self.charge(call, self.price(model, tokens))

    def conclude(self, process: Exit) -> CoderResult:
        if process.status == _NOT_LOGGED_IN:
            message = tail(process.output, 500)
            return Unavailable(f"gemini is not logged in. {Gemini.login_hint} It said: {message}")
        # Classify only now: the HTTP status comes on standard error, which is read separately.
        if self._failed:
            return self.classify(self._message, self._status)
        return super().conclude(process)


class Gemini(Preset):
    name = "gemini"
    install_command = "npm install -g @google/gemini-cli"
    login_hint = "Run `gemini` once and sign in, or set GEMINI_API_KEY."
    transcript = GeminiTranscript

    @staticmethod
    def supports(model: ModelName) -> bool:
        return model.name.startswith("gemini") and not model.url

    @property
    def prepaid(self) -> bool:
        return not self.url and _auth_method() == "oauth-personal"

    def login_grant(self) -> Grant:
        names = [name for name in os.environ if name.startswith(("GEMINI_", "GOOGLE_GEN"))]
        cloud = ("API_KEY", "GEMINI_BASE_URL", "CLOUD_PROJECT", "CLOUD_LOCATION")
        return Grant(
            (*names, *(f"GOOGLE_{name}" for name in cloud)),
            read=(*(_config_folder() / name for name in _PREFERENCES), *hook_paths(_user_hooks())),
        )

    def hosts(self) -> tuple[str, ...]:
        return provider_hosts(["google"], self.url, self.environment)

    def login_file(self) -> LoginFile:
        """Write nothing back, since Google's refresh tokens can be used many times."""
        return LoginFile(_config_folder() / _PLAIN_TOKENS)

    @asynccontextmanager
    async def log_in(self, sandbox: Sandbox) -> AsyncIterator[Login]:
        async with super().log_in(sandbox) as login:
            with suppress(FileNotFoundError):
                shutil.copy(_config_folder() / _ENCRYPTED_TOKENS, login.folder)
            yield login

    def commands_in_settings(self, tree: Path) -> list[str]:
        return list(hook_commands(_user_hooks()))

    async def is_logged_in(self, sandbox: Sandbox, login: Login) -> bool:
        """Look for the keys and files that Gemini CLI would use; it has no status command."""
        stored = any((_config_folder() / name).exists() for name in (*_TOKEN_FILES, ".env"))
        return bool(self.url or stored or any(map(self.environment.get, _LOGIN_VARIABLES)))

    def build_invocation(self, job: CoderJob, folder: Path) -> Invocation:
        """Make `folder` Gemini CLI's home, so that we can read its chat files."""
        home = folder / ".gemini"
        link_into(home, [_config_folder() / name for name in (*_PREFERENCES, *_TOKEN_FILES)])
        variables = {"GEMINI_CLI_HOME": str(folder), "GEMINI_SANDBOX": "false", "NO_BROWSER": "1"}
        if self.url:
            variables["GOOGLE_GEMINI_BASE_URL"] = unversioned_url(self.url)
            variables["GEMINI_API_KEY"] = self.environment.get("GEMINI_API_KEY") or "none"
            # Force the use of an API key, because a Google login would ignore the URL.
            settings = read_json_object(home / "settings.json")
            settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
            (home / "settings.json").unlink(missing_ok=True)
            (home / "settings.json").write_text(json.dumps(settings))
        arguments = ["--output-format=stream-json", "--approval-mode=yolo", "--skip-trust"]
        arguments.append(f"--include-directories={job.result_file.parent}")
        if self.model:
            arguments.append(f"--model={re.sub(r'^(google|gemini)[:/]', '', self.model)}")
        return Invocation(arguments, variables, job.prompt.encode(errors="replace"))


def _user_hooks() -> object:
    return read_json_object(_config_folder() / "settings.json").get("hooks")


def _auth_method() -> str | None:
    match read_json_object(_config_folder() / "settings.json"):
        case {"security": {"auth": {"selectedType": str(method)}}}:
            return method
    return None


def _config_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
