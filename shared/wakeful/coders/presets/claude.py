"""The preset for Claude Code, which runs `claude --print --output-format stream-json`."""

import json
import os
import shlex
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec.structs import replace

from wakeful.coders.logins import LoginFile, lookup, write_private
from wakeful.coders.presets.hooks import hook_commands, hook_paths
from wakeful.coders.presets.key_helper import keep_key_fresh
from wakeful.coders.presets.preset import Invocation, Login, Preset, read_json_object
from wakeful.coders.presets.transcript import Event, Transcript, sum_counts
from wakeful.coders.prices import TokenUsage, price_tokens, to_micros
from wakeful.coders.protocol import CoderJob
from wakeful.coders.providers import ModelName, parse_model, provider_hosts, unversioned_url
from wakeful.domain.round_results import Finished, GaveUp, OutOfBudget
from wakeful.sandbox import Grant, Sandbox

_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_",
    "CLAUDE_CODE_USE_VERTEX": "CLOUD_ML_",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_",
}
_PREFIXES = ("ANTHROPIC_", "CLAUDE_CODE_", "CLAUDE_CONFIG_DIR", "DISABLE_", "MAX_THINKING_TOKENS")
_PREFERENCES = ("settings.json", "CLAUDE.md", "agents", "commands", "rules", "skills", "hooks")
_HELPERS = ("awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper")
_RENEWAL_SECONDS = 300
"""How long before its token expires Claude Code renews it."""
_LOGIN = "claudeAiOauth"
_RENEWED: dict[tuple[str, ...], type] = {
    (_LOGIN, "accessToken"): str,
    (_LOGIN, "refreshToken"): str,
    (_LOGIN, "expiresAt"): float,
    (_LOGIN, "refreshTokenExpiresAt"): float,
}
# Listing tools works as root and under a company's policy, where skipping permissions does not.
_TOOLS = "Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,Task,WebFetch,WebSearch,Write"


class ClaudeTranscript(Transcript):
    def __init__(self, job: CoderJob, folder: Path, login_hint: str) -> None:
        super().__init__(job, folder, login_hint)
        self._calls: dict[str, tuple[str, Event]] = {}
        self._streaming: dict[object, str] = {}
        self._resets_at: float | None = None

    def on_event(self, event: Event) -> None:
        thread = str(event.get("parent_tool_use_id"))
        match event:
            case {"type": "stream_event", "event": {"message": {"id": str(call)} as message}}:
                self._streaming[thread] = call
                self._record_usage(call, message)
            case {"type": "stream_event", "event": {"type": "message_delta"} as delta}:
                self._record_usage(self._streaming.get(thread, ""), delta)
            case {"type": "assistant", "message": {"content": list(blocks)} as message}:
                self._log_blocks(blocks)
                if not event.get("error"):
                    # A message with a parent comes from a subagent.
                    if not event.get("parent_tool_use_id"):
                        self.job.statement.say(_text_of(blocks))
                    self._record_usage(str(message.get("id")), message)
            case {"type": "user", "message": {"content": list(blocks)}}:
                self._log_blocks(blocks)
            case {"rate_limit_info": dict(limit)}:
                self._on_limit(limit)
            case {"type": "system", "subtype": "api_retry", "retry_delay_ms": int(ms) | float(ms)}:
                status = sum_counts(event, "error_status") or None
                wait = ms / 1000 if ms > 60_000 else None
                self.record_retry(self.classify(str(event.get("error")), status, wait))
            case {"type": "result"}:
                self._on_result(event)

    def _on_limit(self, limit: Event) -> None:
        resets_at = at if isinstance(at := limit.get("resetsAt"), int | float) else 0
        is_billed = limit.get("isUsingOverage") or limit.get("overageInUse")
        self.extra_until = resets_at if is_billed else None
        if limit.get("status") == "rejected" and not is_billed:
            self._resets_at = resets_at
        # The limit comes with a call's reply, so that call is the first to be billed.
        self.count_extra_usage(next(reversed(self._calls), ""))

    def _log_blocks(self, blocks: list[object]) -> None:
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)}:
                    self.log.write_line(text)
                case {"type": "tool_use", "name": str(name), "input": arguments}:
                    self.log.write_call(name, arguments)
                case {"type": "tool_result", "content": str(text) | [{"text": str(text)}, *_]}:
                    self.log.write_output(text)

    def _record_usage(self, call: str, message: Event) -> None:
        """Update a call's cost. Its input is reported when it starts, and its output later."""
        if not isinstance(usage := message.get("usage"), dict):
            return
        model, totals = self._calls.setdefault(call, (str(message.get("model")), {}))
        for name in usage:
            totals[name] = max(sum_counts(usage, name), sum_counts(totals, name))
        read, written = "cache_read_input_tokens", "cache_creation_input_tokens"
        tokens = TokenUsage(
            input=sum_counts(totals, "input_tokens", read, written),
            cache_read=sum_counts(totals, read),
            cache_write=sum_counts(totals, written),
            output=sum_counts(totals, "output_tokens"),
        )
        micros = self.price(model, tokens)
        # If we lack the price of a new Anthropic model, Claude Code enforces the budget itself.
        if micros is not None or _misprices_model(self.job):
            self.charge(call, micros)
        self.clear_errors()

    def _on_result(self, event: Event) -> None:
        dollars = event.get("total_cost_usd")
        if isinstance(dollars, int | float) and not _misprices_model(self.job):
            self.set_total(to_micros(dollars))
        text = str(event.get("result") or " ".join(map(str, event.get("errors") or [])))
        if event.get("subtype") == "error_max_budget_usd":
            self.result = OutOfBudget()
        elif event.get("subtype") != "success":
            self.result = GaveUp("model", f"Claude Code stopped ({event.get('subtype')}). {text}")
        elif event.get("is_error"):
            status = sum_counts(event, "api_error_status") or None
            limited = self._resets_at and status in (None, 429)
            wait = max(0, self._resets_at - time.time()) if self._resets_at and limited else None
            self.result = self.classify(text, status, wait)
        else:
            self.job.statement.say(text)
            self.result = Finished()


class Claude(Preset):
    name = "claude"
    install_command = "npm install -g @anthropic-ai/claude-code"
    login_hint = (
        "Set ANTHROPIC_API_KEY, or set CLAUDE_CODE_OAUTH_TOKEN to what `claude setup-token` "
        "prints. The sandbox hides the keychain, in which `claude auth login` keeps a login."
        if sys.platform == "darwin"
        else "Run `claude auth login`, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN."
    )
    transcript = ClaudeTranscript

    @staticmethod
    def supports(model: ModelName) -> bool:
        return model.provider in ("anthropic", None) and not model.name.startswith("gemini")

    @property
    def prepaid(self) -> bool:
        return not self._has_key() and self._has_subscription()

    def _has_subscription(self) -> bool:
        if _all_variables().get("CLAUDE_CODE_OAUTH_TOKEN"):
            return True
        if sys.platform == "darwin":
            # On macOS the tokens are in the keychain, and only the account is on disk.
            match _read_state():
                case {"oauthAccount": {"billingType": str(billing)}}:
                    return "subscription" in billing
        match read_json_object(_config_folder() / ".credentials.json"):
            case {"claudeAiOauth": {"scopes": list(scopes)}}:
                return "user:inference" in scopes
        return False

    def login_grant(self) -> Grant:
        prefixes = (*_PREFIXES, *(start for flag, start in _CLOUDS.items() if os.environ.get(flag)))
        preferences = [_config_folder() / name for name in _PREFERENCES]
        return Grant(
            tuple(name for name in os.environ if name.startswith(prefixes)),
            read=(*preferences, *hook_paths(_read_settings().get("hooks"))),
        )

    def hosts(self) -> tuple[str, ...]:
        return provider_hosts(["anthropic"], self.url, self.environment | _variables_in_settings())

    def login_file(self) -> LoginFile:
        in_use = not self._has_key() and not _all_variables().get("CLAUDE_CODE_OAUTH_TOKEN")
        path = _config_folder() / ".credentials.json"
        return LoginFile(path, _RENEWED, (_LOGIN, "refreshToken"), _expiry, in_use)

    @asynccontextmanager
    async def log_in(self, sandbox: Sandbox) -> AsyncIterator[Login]:
        """Also run any `apiKeyHelper`, and give Claude Code settings that only read its output."""
        async with super().log_in(sandbox) as login:
            settings = _read_settings()
            helper = settings.get("apiKeyHelper")
            if not (helper and isinstance(helper, str) and await sandbox.is_confined()):
                yield login
                return
            key_file = login.folder / "api-key"
            settings["apiKeyHelper"] = shlex.join(["cat", str(key_file)])
            write_private(login.folder / "settings.json", json.dumps(settings))
            replaced = _config_folder() / "settings.json"
            grant = replace(login.grant, read=tuple(set(login.grant.read) - {replaced}))
            async with keep_key_fresh(helper, _variables_in_settings(), key_file):
                yield replace(login, grant=grant)

    async def is_logged_in(self, sandbox: Sandbox, login: Login) -> bool:
        variables = self._variables()
        if login.copy and login.copy.expires_within(_RENEWAL_SECONDS):
            # `auth status` would begin a renewal too, but exits before a slow answer, which is
            # then lost. This free command waits for it, and discards the tokens if they are dead.
            renewal = ["--print", "--no-session-persistence", "/context"]
            await self.probe(sandbox, login, Invocation(renewal, variables))
        check = await self.probe(sandbox, login, Invocation(["auth", "status"], variables))
        return check.status == 0

    def commands_in_settings(self, tree: Path) -> list[str]:
        own, shared = _read_settings(), read_json_object(tree / ".claude/settings.json")
        helpers = [each.get(name) for each in (own, shared) for name in _HELPERS]
        helpers.append(shared.get("apiKeyHelper"))
        hooks = hook_commands([own.get("hooks"), shared.get("hooks")])
        return [*hooks, *(helper for helper in helpers if isinstance(helper, str))]

    def build_invocation(self, job: CoderJob, folder: Path) -> Invocation:
        arguments = [
            *("--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"),
            *("--permission-mode=acceptEdits", f"--allowedTools={_TOOLS}"),
            *("--no-session-persistence", f"--add-dir={job.sandbox.scratch}"),
        ]
        if self.model:
            parsed = parse_model(self.model, self.url)
            name = parsed.name if self.url or self.supports(parsed) else self.model
            arguments.append(f"--model={name}")
        if job.budget_micros is not None and not _misprices_model(job):
            arguments.append(f"--max-budget-usd={max(job.budget_micros, 1) / 1_000_000:.6f}")
        return Invocation(arguments, self._variables(), job.prompt.encode(errors="replace"))

    def _has_key(self) -> bool:
        """Return whether Claude Code is set up to use anything in place of a subscription."""
        variables = self.environment | self._withheld_key() | _variables_in_settings()
        has_variable = any(map(variables.get, [*_KEYS, *_CLOUDS]))
        return bool(self.url or has_variable or _read_settings().get("apiKeyHelper"))

    def _withheld_key(self) -> dict[str, str]:
        """Blank a key that is there for another coder, or it would replace the subscription."""
        is_for_another_coder = self.shares_keys and not self.url and self._has_subscription()
        return {"ANTHROPIC_API_KEY": ""} if is_for_another_coder else {}

    def _variables(self) -> dict[str, str]:
        variables = {"DISABLE_AUTOUPDATER": "1"} | self._withheld_key()
        has_key = any(map(self.environment.get, _KEYS))
        if self.url:
            variables["ANTHROPIC_BASE_URL"] = unversioned_url(self.url)
            if not has_key and not _read_settings().get("apiKeyHelper"):
                # Without any key, it would send the subscription's token to that server.
                variables["ANTHROPIC_AUTH_TOKEN"] = "none"
        elif not has_key and not self.prepaid and (key := _read_state().get("primaryApiKey")):
            # Pass a Console login's key, but hide its file, which lists projects and MCP servers.
            variables["ANTHROPIC_API_KEY"] = str(key)
        return variables


def _text_of(blocks: list[object]) -> str:
    return "\n\n".join(
        str(block.get("text", ""))
        for block in blocks
        if isinstance(block, dict) and block.get("type") == "text"
    )


def _misprices_model(job: CoderJob) -> bool:
    """Return whether Claude Code's costs are wrong: it gives a local model Anthropic's prices."""
    model, url = job.settings.model, job.settings.model_url
    if not model or not url or model in ("fable", "opus", "sonnet", "haiku"):
        return False
    return price_tokens(parse_model(model, url), TokenUsage()) is None


def _expiry(login: Event) -> float | None:
    milliseconds = lookup(login, _LOGIN, "expiresAt")
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else None


def _read_settings() -> Event:
    return read_json_object(_config_folder() / "settings.json")


def _variables_in_settings() -> dict[str, str]:
    variables = found if isinstance(found := _read_settings().get("env"), dict) else {}
    return {name: str(value) for name, value in variables.items()}


def _all_variables() -> dict[str, str]:
    return os.environ | _variables_in_settings()


def _config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _read_state() -> Event:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()
    return read_json_object(Path(folder, ".claude.json"))
