"""The preset for Codex, which runs `codex exec --json`."""

import json
import os
import re
import tomllib
from pathlib import Path

from wakeful.coders.presets.preset import Invocation, Preset, link_into, read_json_object
from wakeful.coders.presets.transcript import MAX_RETRY_SECONDS, Event, Transcript, sum_counts
from wakeful.coders.protocol import CoderJob, make_job_folder
from wakeful.coders.providers import ModelName, TokenUsage, parse_model, versioned_url
from wakeful.domain.round_results import Finished
from wakeful.sandbox import Grant, Sandbox

_PREFERENCES = ("config.toml", "AGENTS.md", "rules")
_RETRY = re.compile(r"Reconnecting\.\.\. ?(?:\d+/\d+)? ?(.*)", re.S)
# Codex reports how long it will sleep before a retry only in its log, so turn that part on.
_LOG_FILTER = "error,codex_core::responses_retry=warn"
_SLEEP = re.compile(r"responses_retry: .* delay=(\d+)[.\d]*s .*http_status_code=(\d{3})")


class CodexTranscript(Transcript):
    def on_event(self, event: Event) -> None:
        match event:
            case {"type": "item.started", "item": {"command": str(command)}}:
                self.clear_errors()
                self.log.write_call("shell", command)
            case {"type": "item.completed", "item": dict(item)}:
                self._log_item(item)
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
                    self.charge(call, self.price(model, _read_usage(used)))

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
        if self.url or os.environ.get("CODEX_API_KEY") or _custom_provider():
            return False
        login = read_json_object(_config_folder() / "auth.json")
        return bool(login.get("tokens")) and not login.get("OPENAI_API_KEY")

    def login_grant(self) -> Grant:
        key = _custom_provider().get("env_key")
        return Grant(
            ("CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL", *([str(key)] if key else [])),
            read=tuple(_config_folder() / name for name in _PREFERENCES),
            write=(_config_folder() / "auth.json",),
        )

    async def is_logged_in(self, sandbox: Sandbox) -> bool:
        variables = self._variables(make_job_folder(sandbox))
        if "CODEX_API_KEY" in variables or _custom_provider():
            return True
        return (await self.probe(sandbox, Invocation(["login", "status"], variables))).status == 0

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
        variables = self._variables(folder) | {"RUST_LOG": _LOG_FILTER}
        return Invocation([*arguments, "-"], variables, job.prompt.encode(errors="replace"))

    def _variables(self, folder: Path) -> dict[str, str]:
        """Make `folder` Codex's home, so that we can read its session files, and pick a key."""
        login = self.login_grant()
        link_into(folder, [*login.read, *login.write])
        key = os.environ.get("CODEX_API_KEY")
        if not key and (self.url or not (_config_folder() / "auth.json").exists()):
            key = os.environ.get("OPENAI_API_KEY") or ("none" if self.url else None)
        return {"CODEX_HOME": str(folder)} | ({"CODEX_API_KEY": key} if key else {})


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
