"""The preset for Codex, which runs `codex exec --json`."""

import base64
import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from wakeful.coders.logins import LoginFile, lookup
from wakeful.coders.presets.preset import Invocation, Login, Preset, link_into, read_json_object
from wakeful.coders.presets.transcript import MAX_RETRY_SECONDS, Event, Transcript, sum_counts
from wakeful.coders.prices import TokenUsage
from wakeful.coders.protocol import CoderJob, make_job_folder
from wakeful.coders.providers import ModelName, parse_model, provider_hosts, versioned_url
from wakeful.domain.round_results import Finished
from wakeful.sandbox import Grant, Sandbox

_PREFERENCES = ("config.toml", "AGENTS.md", "rules")
_REFRESH_TOKEN = ("tokens", "refresh_token")
_RENEWED = (_REFRESH_TOKEN, ("tokens", "access_token"), ("tokens", "id_token"), ("last_refresh",))
_RETRY = re.compile(r"Reconnecting\.\.\. ?(?:\d+/\d+)? ?(.*)", re.S)
# Codex reports how long it will sleep before a retry only in its log, so turn that part on.
_LOG_FILTER = "error,codex_core::responses_retry=warn"
_SLEEP = re.compile(r"responses_retry: .* delay=(\d+)[.\d]*s .*http_status_code=(\d{3})")


class CodexTranscript(Transcript):
    _last_call = ""

    def on_event(self, event: Event) -> None:
        match event:
            case {"type": "item.started", "item": {"command": str(command)}}:
                self.clear_errors()
                self.log.write_call("shell", command)
            case {"type": "item.completed", "item": dict(item)}:
                self._log_item(item)
            case {"type": "error", "message": str(message)} if "websocket" in message.lower():
                # Where WebSockets are blocked, Codex turns to plain requests after five tries.
                self.log.write_line(message)
            case {"type": "error", "message": str(message)} if retry := _RETRY.match(message):
                self.record_retry(self.classify(retry[1].removeprefix("(").removesuffix(")")))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.log.write_line(message)
                self.result = self.classify(message)
            case {"type": "turn.completed", "usage": dict(usage)}:
                self.result = Finished()
                self.read_files()
                if not self.costs and self.job.settings.model:
                    model = parse_model(self.job.settings.model, self.job.settings.model_url)
                    self.charge("turn", self.price(model.name, _read_usage(usage)))

    def on_stderr(self, line: str) -> None:
        if (sleep := _SLEEP.search(line)) and int(sleep[1]) > MAX_RETRY_SECONDS:
            message = f"The provider asked Codex to wait for {sleep[1]} s."
            self.record_retry(self.classify(message, int(sleep[2]), int(sleep[1])))
        elif "codex_core::responses_retry" not in line:
            self.log.write_line(line)

    def read_files(self) -> None:
        """Charge each call from the session files. The output has usage only at the very end."""
        for record in self.read_new_events("sessions/*/*/*/*.jsonl"):
            match record:
                case {
                    "type": "token_usage_record",
                    "payload": {"response_id": str(call), "model": str(model), "usage": dict(used)},
                }:
                    self._last_call = call
                    self.charge(call, self.price(model, _read_usage(used)))
                case {"payload": {"type": "token_count", "rate_limits": dict(limits)}}:
                    self.extra_until = _credits_spent_until(limits)
                    self.count_extra_usage(self._last_call)

    def _log_item(self, item: Event) -> None:
        match item:
            case {"type": "agent_message", "text": str(text)}:
                self.clear_errors()
                self.log.write_line(text)
                self.job.statement.say(text)
            case {"type": "error", "message": str(text)}:
                self.log.write_line(text)
            case {"aggregated_output": str(output)}:
                self.log.write_output(output)
            case {"type": "file_change", "changes": list(changes)}:
                for change in changes:
                    self.log.write_call("edit", change)
            case {"type": "mcp_tool_call" | "web_search" as kind}:
                self.log.write_call(str(item.get("tool", kind)), item)


class Codex(Preset):
    name = "codex"
    install_command = "npm install -g @openai/codex"
    login_hint = "Run `codex login`, with its tokens kept in auth.json, or set OPENAI_API_KEY."
    transcript = CodexTranscript

    @staticmethod
    def supports(model: ModelName) -> bool:
        """Accept only OpenAI itself: Codex needs the Responses API, which most servers lack."""
        return model.provider == "openai" and not model.url

    @property
    def prepaid(self) -> bool:
        if self.url or self.environment.get("CODEX_API_KEY") or _custom_provider():
            return False
        login = read_json_object(_config_folder() / "auth.json")
        return bool(login.get("tokens")) and not login.get("OPENAI_API_KEY")

    def login_grant(self) -> Grant:
        key = _custom_provider().get("env_key")
        return Grant(
            ("CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL", *([str(key)] if key else [])),
            read=tuple(_config_folder() / name for name in _PREFERENCES),
        )

    def hosts(self) -> tuple[str, ...]:
        url = self.url or _custom_provider().get("base_url")
        return provider_hosts(["openai"], str(url) if url else None, self.environment)

    def login_file(self) -> LoginFile:
        provider = _custom_provider()
        has_key = self.url or self.environment.get("CODEX_API_KEY")
        in_use = not has_key and (not provider or bool(provider.get("requires_openai_auth")))
        renewed = dict.fromkeys(_RENEWED, str)
        return LoginFile(_config_folder() / "auth.json", renewed, _REFRESH_TOKEN, _expiry, in_use)

    async def is_logged_in(self, sandbox: Sandbox, login: Login) -> bool:
        status = self._in_home(make_job_folder(sandbox), ["login", "status"])
        if "CODEX_API_KEY" in status.variables or _custom_provider():
            return True
        if login.has_expired:
            # Listing the models is free, and renews the tokens. It succeeds even if that fails.
            listing = self._in_home(make_job_folder(sandbox), ["debug", "models"])
            if (await self.probe(sandbox, login, listing)).status == 0 and login.has_expired:
                return False
        return (await self.probe(sandbox, login, status)).status == 0

    def build_invocation(self, job: CoderJob, folder: Path) -> Invocation:
        # A login shell would reset PATH and lose the checkout's own tools. Plugins would be
        # downloaded again for every round.
        settings = ["allow_login_shell=false", "features.plugins=false"]
        if self.url:
            address = json.dumps(versioned_url(self.url))
            provider = f'{{name="model_url",base_url={address},env_key="CODEX_API_KEY"}}'
            settings += ["model_provider=wakeful", f"model_providers.wakeful={provider}"]
        # Codex's own sandbox cannot start inside ours, and would block downloads.
        arguments = ["exec", "--json", "--dangerously-bypass-approvals-and-sandbox"]
        arguments += [f"--config={setting}" for setting in settings]
        if self.model:
            parsed = parse_model(self.model, self.url)
            name = parsed.name if parsed.provider == "openai" else self.model
            arguments.append(f"--model={name}")
        return self._in_home(folder, [*arguments, "-"], job.prompt.encode(errors="replace"))

    def _in_home(self, folder: Path, arguments: list[str], stdin: bytes = b"") -> Invocation:
        """Make `folder` Codex's home, so that we can read its session files, and pick a key."""
        link_into(folder, self.login_grant().read)
        key = self.environment.get("CODEX_API_KEY")
        if not key and (self.url or not (_config_folder() / "auth.json").exists()):
            key = self.environment.get("OPENAI_API_KEY") or ("none" if self.url else None)
        variables = {"CODEX_HOME": str(folder), "RUST_LOG": _LOG_FILTER}
        variables |= {"CODEX_API_KEY": key} if key else {}
        variables |= {"OPENAI_API_KEY": ""} if self.shares_keys and self.prepaid else {}
        return Invocation(arguments, variables, stdin, login_link=folder / "auth.json")


def _expiry(login: Event) -> float | None:
    """Return the time in the access token, which is a JSON Web Token."""
    with suppress(ValueError, IndexError):
        claims = str(lookup(login, "tokens", "access_token")).split(".")[1]
        expiry = lookup(json.loads(base64.urlsafe_b64decode(f"{claims}==")), "exp")
        return expiry if isinstance(expiry, int | float) else None
    return None


def _credits_spent_until(limits: Event) -> float | None:
    """Return when the subscription takes over again, if bought credits are paying for the calls."""
    windows = [limits.get("primary"), limits.get("secondary")]
    resets = [
        sum_counts(window, "resets_at")
        for window in windows
        if isinstance(window, dict)
        and isinstance(used := window.get("used_percent"), int | float)
        and used >= 100
    ]
    return max(resets) if resets and lookup(limits, "credits", "has_credits") else None


def _read_usage(usage: Event) -> TokenUsage:
    return TokenUsage(
        input=sum_counts(usage, "input_tokens"),
        cache_read=sum_counts(usage, "cached_input_tokens"),
        cache_write=sum_counts(usage, "cache_write_input_tokens"),
        output=sum_counts(usage, "output_tokens"),
    )


def _custom_provider() -> Event:
    """Return the provider that the user's config.toml selects, or {} if that is OpenAI."""
    try:
        config = tomllib.loads((_config_folder() / "config.toml").read_text("utf-8-sig"))
    except (OSError, ValueError):
        return {}
    name = config.get("model_provider", "openai")
    match config.get("model_providers"):
        case dict(providers) if isinstance(providers.get(name), dict):
            return dict(providers[name])
    return {} if name == "openai" else {"name": name}


def _config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
