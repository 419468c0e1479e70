"""The preset for opencode, which runs `opencode run --format json`."""

import json
import os
import re
from pathlib import Path

from wakeful.coders.logins import LoginFile, lookup
from wakeful.coders.presets.preset import Invocation, Login, Preset, read_json_object
from wakeful.coders.presets.transcript import Event, StopCoderError, Transcript, sum_counts
from wakeful.coders.prices import TokenUsage, to_micros
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import (
    all_provider_variables,
    model_variables,
    parse_model,
    provider_hosts,
)
from wakeful.domain.round_results import CoderResult, GaveUp, Unavailable
from wakeful.sandbox import Exit, Grant, Sandbox

_CONFIGS = ("opencode.json", "opencode.jsonc", "config.json")
# A retried call shows only in the log. Calls marked `small` are side jobs, such as titles.
_STREAM_ERROR = re.compile(r'message="stream error".* small=false .*?error\.error[\w.]*="?(.*?)"?$')
_MAX_REJECTIONS = 3
_LOG_LINE = re.compile(r"timestamp=\S+ level=")


class OpencodeTranscript(Transcript):
    _unknown_model = False
    _rejections = 0
    """How many requests the provider has rejected since a tool last ran."""

    def on_event(self, event: Event) -> None:
        match event:
            case {"type": "text", "part": {"text": str(text)}}:
                self.log.write_line(text)
                self.job.statement.say(text)
            case {"type": "tool_use", "part": {"tool": str(name), "state": dict(state)}}:
                self._rejections = 0
                self.log.write_call(name, state.get("input"))
                self.log.write_output(str(state.get("output") or state.get("error") or ""))
            case {"type": "step_finish", "part": {"id": str(call), "tokens": dict(used)} as step}:
                self.result = None
                self.charge(call, self._step_cost(step.get("cost"), used))
            case {"type": "error", "error": {"name": str(kind)} as error}:
                self._on_error(kind, data if isinstance(data := error.get("data"), dict) else {})

    def on_stderr(self, line: str) -> None:
        if match := _STREAM_ERROR.search(line):
            failure = self.classify(match[1].removeprefix("AI_APICallError: "))
            # If its own prompt overflows the context, opencode summarises and retries for ever.
            self._rejections += isinstance(failure, GaveUp)
            if self._rejections >= _MAX_REJECTIONS:
                raise StopCoderError(failure)
            self.record_retry(failure)
        elif not _LOG_LINE.match(line):
            self.log.write_line(line)
        elif "ModelNotFound" in line:
            self._unknown_model = True

    def _on_error(self, kind: str, data: Event) -> None:
        message = str(data.get("message") or kind)
        self.log.write_line(message)
        if kind in ("APIError", "ProviderAuthError", "UnknownError"):
            self.result = self.classify(message, sum_counts(data, "statusCode") or None)
        else:
            self.result = GaveUp("model", f"opencode stopped: {message}")

    def conclude(self, process: Exit) -> CoderResult:
        if self._unknown_model and process.status != 0:
            return Unavailable(
                "opencode does not know the model, or has no login for its provider. "
                f"`opencode models` lists the names to give. {Opencode.login_hint}"
            )
        return super().conclude(process)

    def _step_cost(self, dollars: object, used: Event) -> int | None:
        if isinstance(dollars, int | float) and dollars > 0:
            return to_micros(dollars)
        # opencode reports zero for any model whose price it does not know.
        settings = self.job.settings
        if not settings.model:
            return None
        cache = found if isinstance(found := used.get("cache"), dict) else {}
        tokens = TokenUsage(
            input=sum_counts(used, "input") + sum_counts(cache, "read", "write"),
            cache_read=sum_counts(cache, "read"),
            cache_write=sum_counts(cache, "write"),
            output=sum_counts(used, "output", "reasoning"),
        )
        return self.price(parse_model(settings.model, settings.model_url).name, tokens)


class Opencode(Preset):
    name = "opencode"
    install_command = "npm install -g opencode-ai"
    login_hint = "Run `opencode auth login`, or set the provider's API key."
    transcript = OpencodeTranscript
    url_needs_model = True

    @property
    def prepaid(self) -> bool:
        if self.url:
            return False
        logins = read_json_object(_auth_file())
        if self.model:
            used = [logins.get(parse_model(self.model, None).provider or "")]
        else:
            used = [] if self._has_key() else list(logins.values())
        return bool(used) and all(isinstance(u, dict) and u.get("type") == "oauth" for u in used)

    def login_grant(self) -> Grant:
        variables = [name for name in os.environ if name.startswith("OPENCODE_")]
        variables += model_variables(self.model, self.url)
        config = _xdg("CONFIG", ".config")
        return Grant(
            (*variables, "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
            read=(
                *(config / name for name in (*_CONFIGS, "AGENTS.md", "agents", "skills")),
                _xdg("STATE", ".local/state") / "model.json",
            ),
        )

    def hosts(self) -> tuple[str, ...]:
        logins = () if self.model else read_json_object(_auth_file())
        return (*super().hosts(), *provider_hosts(logins, self.url, {}), "models.dev:443")

    def login_file(self) -> LoginFile:
        """Let every copy renew, since the file has a login for each provider."""
        logins = read_json_object(_auth_file())
        kinds = {"access": str, "refresh": str, "expires": float}
        renewed: dict[tuple[str, ...], type] = {
            (provider, name): kind
            for provider in logins
            for name, kind in kinds.items()
            if lookup(logins, provider, "type") == "oauth"
        }
        return LoginFile(_auth_file(), renewed)

    async def is_logged_in(self, sandbox: Sandbox, login: Login) -> bool:
        """Require some setup. With none, opencode would send the code to its own free service."""
        configured = any((_xdg("CONFIG", ".config") / name).exists() for name in _CONFIGS)
        return bool(self.url or configured or self._has_key() or read_json_object(_auth_file()))

    def build_invocation(self, job: CoderJob, folder: Path) -> Invocation:
        config: Event = {"share": "disabled", "autoupdate": False, "snapshot": False}
        if job.budget_micros is not None:
            # Forbid subagents, because what they spend is missing from the output.
            config["permission"] = {"task": "deny"}
        arguments = ["run", "--format=json", "--auto", "--print-logs", "--log-level=ERROR"]
        # Giving a title saves the call to the model that would generate one.
        arguments.append("--title=Wakeful")
        variables = {}
        if self.model:
            model = parse_model(self.model, self.url)
            provider = "wakeful" if self.url else model.provider
            provider = provider or ("google" if model.name.startswith("gemini") else None)
            prefix = f"{provider}/" if provider else ""
            arguments.append(f"--model={prefix}{model.name}")
            if self.url:
                anthropic = model.provider == "anthropic"
                key = "ANTHROPIC_API_KEY" if anthropic else "OPENAI_API_KEY"
                variables[key] = self.environment.get(key) or "none"
                config["provider"] = {
                    provider: {
                        "npm": "@ai-sdk/anthropic" if anthropic else "@ai-sdk/openai-compatible",
                        "options": {"baseURL": model.url, "apiKey": f"{{env:{key}}}"},
                        "models": {model.name: {}},
                    }
                }
        variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
        return Invocation(arguments, variables, job.prompt.encode(errors="replace"))

    def _has_key(self) -> bool:
        return any(map(self.environment.get, all_provider_variables(self.model)))


def _auth_file() -> Path:
    return _xdg("DATA", ".local/share") / "auth.json"


def _xdg(kind: str, default: str) -> Path:
    return Path(os.environ.get(f"XDG_{kind}_HOME") or Path.home() / default, "opencode")
