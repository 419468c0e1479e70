"""Gemini CLI, through `gemini --output-format stream-json`."""

import json
import os
import re
from pathlib import Path

from wakeful.coders.presets.preset import Call, Preset, link_into, read_object
from wakeful.coders.presets.transcript import Event, Transcript, count
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import ModelName, Tokens, unversioned
from wakeful.domain.round_results import CoderResult, Finished, GaveUp, Unavailable
from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Grant, Sandbox

_TOKENS = ("oauth_creds.json", "gemini-credentials.json")
_PREFERENCES = ("settings.json", "google_accounts.json", ".env", "GEMINI.md")
_LOGINS = ("GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA")
_NOT_LOGGED_IN = 41
_RETRY = re.compile(r"Attempt \d+ failed")
_API_STATUS = re.compile(r'ApiError: .*?"code\\*": ?([45]\d\d)')
_NOISE = re.compile(r"\s+at |\s*(status: \d+|\})$|YOLO mode|Warning: .*color|Ripgrep is not")


class GeminiTranscript(Transcript):
    _failed = False
    _status: int | None = None
    _said = "Gemini CLI failed without saying why."

    def on_event(self, event: Event) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                self.progressed()
                self.narration.fragment(text)
            case {"type": "tool_use", "tool_name": str(name)}:
                self.progressed()
                self.narration.tool(name, event.get("parameters"))
            case {"type": "tool_result", "error": {"message": str(text)}} | {
                "type": "tool_result",
                "output": str(text),
            }:
                self.narration.result(text)
            case {"type": "error", "message": str(said)}:
                self.narration.line(said)
                self._said = said
                # It then reports success.
                if said.startswith(("Loop detected", "Maximum session turns")):
                    self.ending = GaveUp("model", f"Gemini CLI stopped: {said}")
            case {"type": "result", "status": "success"}:
                self.ending = self.ending or Finished()
            case {"type": "result", "error": {"type": "FatalTurnLimitedError", "message": said}}:
                self.ending = GaveUp("model", f"Gemini CLI stopped: {said}")
            case {"type": "result"}:
                self.ending = None
                self._failed = True
                match event:
                    case {"error": {"message": str(said)}}:
                        self._said = said

    def on_stderr(self, line: str) -> None:
        if found := _API_STATUS.search(line):
            self._status = int(found[1])
        if _RETRY.match(line):
            self.retrying(self.failure(line))
        elif not _NOISE.match(line):
            self.narration.line(line)

    def progressed(self) -> None:
        super().progressed()
        self._status = None

    def read_files(self) -> None:
        # The output gives usage only at the very end. The chat files give it after each call.
        for record in self.appended(".gemini/tmp/*/chats/**/*.jsonl"):
            match record:
                case {"id": str(call), "model": str(model), "tokens": dict(used)}:
                    tokens = Tokens(
                        input=count(used, "input", "tool"),
                        cache_read=count(used, "cached"),
                        output=count(used, "output", "thoughts"),
                    )
                    self.charge(call, self.price(model, tokens))

    def conclude(self, ended: Exit) -> CoderResult:
        if ended.status == _NOT_LOGGED_IN:
            said = tail(ended.output, 500)
            return Unavailable(f"gemini is not logged in. {Gemini.log_in} It said: {said}")
        # The status of a failed call is only on standard error, which is read apart from the rest.
        return self.failure(self._said, self._status) if self._failed else super().conclude(ended)


class Gemini(Preset):
    name = "gemini"
    install = "npm install -g @google/gemini-cli"
    log_in = "Run `gemini` once and sign in, or set GEMINI_API_KEY."
    transcript = GeminiTranscript

    @staticmethod
    def runs(model: ModelName) -> bool:
        return model.name.startswith("gemini") and not model.url

    @property
    def prepaid(self) -> bool:
        return not self.url and _method() == "oauth-personal"

    def login(self) -> Grant:
        names = [name for name in os.environ if name.startswith(("GEMINI_", "GOOGLE_GEN"))]
        cloud = ("API_KEY", "GEMINI_BASE_URL", "CLOUD_PROJECT", "CLOUD_LOCATION")
        return Grant(
            (*names, *(f"GOOGLE_{name}" for name in cloud)),
            read=tuple(_folder() / name for name in _PREFERENCES),
            write=tuple(_folder() / name for name in _TOKENS),
        )

    async def logged_in(self, sandbox: Sandbox) -> bool:
        """It has no command that tells, so this looks for what it would use."""
        stored = any((_folder() / name).exists() for name in (*_TOKENS, ".env"))
        return bool(self.url or stored or any(map(os.environ.get, _LOGINS)))

    def call(self, job: CoderJob, folder: Path) -> Call:
        # A home of its own puts the chat files where they can be read.
        home, login = folder / ".gemini", self.login()
        link_into(home, [*login.read, *login.write])
        variables = {"GEMINI_CLI_HOME": str(folder), "GEMINI_SANDBOX": "false", "NO_BROWSER": "1"}
        if self.url:
            variables["GOOGLE_GEMINI_BASE_URL"] = unversioned(self.url)
            variables["GEMINI_API_KEY"] = os.environ.get("GEMINI_API_KEY") or "none"
            # Only a key goes to that address. A Google login would ignore it.
            settings = read_object(home / "settings.json")
            settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
            (home / "settings.json").unlink(missing_ok=True)
            (home / "settings.json").write_text(json.dumps(settings))
        arguments = ["--output-format=stream-json", "--approval-mode=yolo", "--skip-trust"]
        arguments.append(f"--include-directories={job.result_file.parent}")
        if self.model:
            arguments.append(f"--model={re.sub(r'^(google|gemini)[:/]', '', self.model)}")
        return Call(arguments, variables, job.prompt.encode(errors="replace"))


def _method() -> str | None:
    match read_object(_folder() / "settings.json"):
        case {"security": {"auth": {"selectedType": str(method)}}}:
            return method
    return None


def _folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
