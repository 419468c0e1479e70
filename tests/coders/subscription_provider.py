"""Stands in for Anthropic's and OpenAI's subscriptions, with made-up, single-use refresh tokens.

The programs have their providers' addresses built in. So this is their HTTPS proxy, on loopback,
and it answers every request itself, with a certificate that only the test's programs trust.
"""

import base64
import json
import secrets
import shutil
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from urllib.parse import parse_qsl

from tests.coders import real_programs
from tests.coders.model_server import ModelHandler, ModelServer

LOGIN_FILES = {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json"}
_HOSTS = ("api.anthropic.com", "platform.claude.com", "chatgpt.com", "auth.openai.com")
_OPENSSL = shutil.which("openssl")
_SCOPES = ["user:inference", "user:profile"]
_ACCOUNT = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "an-account"}


class Subscription:
    """One account. `usage` is "included", "extra" or "used up"."""

    def __init__(self, coder):
        self.coder = coder
        self.usage = "included"
        self.resets_at = int(time.time()) + 7200
        self.was_last_call = False
        """If so, the next call finds the subscription used up."""
        self.renewals = 0
        self.refused_renewals = []
        self.renewal_status = 200
        self.renewal_seconds = 0.3
        self._lock = threading.Lock()
        self._issue(3600)

    def log_in(self, home, *, expires_in=3600):
        """Write the login file that the program itself would."""
        self._issue(expires_in)
        self.file = home / LOGIN_FILES[self.coder]
        self.file.parent.mkdir(parents=True, exist_ok=True)
        if self.coder == "claude":
            tokens = {"accessToken": self.access, "refreshToken": self.refresh, "scopes": _SCOPES}
            more = {"expiresAt": self.expires_at * 1000, "subscriptionType": "max"}
            login = {"claudeAiOauth": tokens | more}
        else:
            tokens = self._grant() | {"account_id": _ACCOUNT["chatgpt_account_id"]}
            login = {"auth_mode": "chatgpt", "OPENAI_API_KEY": None, "tokens": tokens}
            login["last_refresh"] = "2026-01-01T00:00:00Z"
        self.file.write_text(json.dumps(login))

    @property
    def user_is_logged_in(self):
        """Whether the user's own file has the one pair of tokens that still works."""
        return self.access in (text := self.file.read_text()) and self.refresh in text

    def accepts(self, authorization):
        return authorization == f"Bearer {self.access}" and time.time() < self.expires_at

    def renew(self, token):
        """Return the status and the body for a renewal. A token's reuse ends the login."""
        with self._lock:
            if self.renewal_status != 200:
                return self.renewal_status, {"error": "server_error"}
            if token != self.refresh:
                self.refused_renewals.append(token)
                if token:
                    self._issue(0)
                if self.coder == "claude":
                    return 400, {"error": "invalid_grant"}
                return 401, {"error": {"code": "refresh_token_reused", "message": "Already used."}}
            self.renewals += 1
            self._issue(3600)
            return 200, self._grant() | {"expires_in": 3600, "scope": " ".join(_SCOPES)}

    def limit_headers(self):
        if self.coder == "codex":
            return {
                "x-codex-primary-used-percent": 10 if self.usage == "included" else 100,
                "x-codex-primary-window-minutes": 300,
                "x-codex-primary-reset-at": self.resets_at,
                "x-codex-credits-has-credits": str(self.usage != "used up").lower(),
                "x-codex-credits-unlimited": "false",
            }
        facts = {
            "status": "allowed" if self.usage == "included" else "rejected",
            "reset": self.resets_at,
            "representative-claim": "five_hour",
            "overage-status": "rejected" if self.usage == "used up" else "allowed",
        }
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in facts.items()}

    def _issue(self, seconds):
        self.expires_at = int(time.time()) + seconds
        self.refresh = f"made-up-{secrets.token_hex(16)}"
        self.access = f"made-up-{secrets.token_hex(16)}"
        if self.coder == "codex":
            self.access = _web_token(exp=self.expires_at)

    def _grant(self):
        return {
            "access_token": self.access,
            "refresh_token": self.refresh,
            "id_token": _web_token(),
        }


class SubscriptionProvider(ModelServer):
    def __init__(self, script, certificate):
        super().__init__(script, _ProxyHandler)
        self.reset()
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate / "server.pem", certificate / "server.key")
        authority = str(certificate / "authority.pem")
        self._trust = {"NODE_EXTRA_CA_CERTS": authority, "SSL_CERT_FILE": authority}

    def reset(self):
        self.accounts = {coder: Subscription(coder) for coder in LOGIN_FILES}
        self.requests.clear()

    def variables(self, home):
        """Return an environment with the real coders, no key, and no way out but this server."""
        variables = real_programs.offline_variables(home, self.url) | self._trust
        with (home / ".codex/config.toml").open("a") as config:
            config.write("[features]\nenable_request_compression = false\n")
        return {name: value for name, value in variables.items() if not name.endswith("_API_KEY")}


def make_certificate(folder):
    """Write an authority, and a certificate from it for the providers' hosts."""
    names = ",".join(f"DNS:{host}" for host in _HOSTS)
    signed = ["-CA", "authority.pem", "-CAkey", "authority.key", "-addext"]
    signed += [f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
    for name, options in [("authority", []), ("server", signed)]:
        command = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
            f"-subj /CN={name} -keyout {name}.key -out {name}.pem"
        )
        arguments = [_OPENSSL, *command.split(), *options]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return folder


class _ProxyHandler(ModelHandler):
    protocol_version = "HTTP/1.1"
    account = None

    def do_CONNECT(self):
        provider, host = self.server.model, self.path.partition(":")[0]
        if host not in _HOSTS:
            self.send_error(403)
            return
        self.account = provider.accounts["claude" if host in _HOSTS[:2] else "codex"]
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), provider.tls.wrap_socket(self.request, server_side=True) as secure:
            self.request = secure
            self.setup()
            self.handle_one_request()
            self.finish()
        self.close_connection = True

    def handle_one_request(self):
        with suppress(ValueError):  # The tunnel has closed the connection's files.
            super().handle_one_request()

    def do_GET(self):
        if self.headers.get("upgrade"):
            self._send({}, 426)  # This makes Codex use plain requests in place of a WebSocket.
        elif not self.path.endswith("/accounts/check"):
            self._send({}, 404)
        elif self.account.accepts(self.headers.get("authorization")):
            routing = ("workspace_backend_origin", "account_routing_override")
            account = dict.fromkeys(routing, "NO_CONSTRAINT") | {"id": "an-account"}
            self._send({"accounts": [account]})
        else:
            self._send({}, 401)

    def do_POST(self):
        account, route = self.account, self.path.partition("?")[0]
        if account is None or route.endswith(("/messages", "/responses")):
            self._answer_as_model()
            return
        body = self._read_body()
        if not route.endswith("/oauth/token"):
            self._send({}, 404)
            return
        fields = json.loads(body) if body.startswith(b"{") else dict(parse_qsl(body.decode()))
        # A slow answer gives any other program the time to spend the same token.
        time.sleep(account.renewal_seconds)
        status, document = account.renew(fields.get("refresh_token"))
        self._send(document, status)

    def _answer_as_model(self):
        account = self.account
        if account and account.was_last_call:
            account.usage = "used up"
        if account and not account.accepts(self.headers.get("authorization")):
            self._refuse(401, type="authentication_error", message="OAuth token has expired.")
        elif account and account.usage == "used up":
            kind = "rate_limit_error" if account.coder == "claude" else "usage_limit_reached"
            self._refuse(429, type=kind, message="Limit reached.", resets_at=account.resets_at)
        else:
            super().do_POST()

    def _refuse(self, status, **error):
        self._read_body()
        self._send({"type": "error", "error": error}, status)

    def _read_body(self):
        return self.rfile.read(int(self.headers.get("content-length", 0)))

    def _respond(self, status, kind, text, headers):
        limits = self.account.limit_headers() if self.account else {}
        super()._respond(status, kind, text, headers | limits | {"connection": "close"})


def _web_token(**claims):
    claims |= {"jti": secrets.token_hex(8), "https://api.openai.com/auth": _ACCOUNT}
    parts = [json.dumps(part).encode() for part in ({"alg": "none"}, claims, "made-up")]
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
