"""A scripted model on loopback. It speaks Anthropic's, OpenAI's and Gemini's HTTP APIs.

    with ModelServer(in_turn(Call("read", {"path": "a.py"}), Say("Done."))) as server:
        settings = Settings(model="claude-sonnet-5-5", model_url=server.url)

A script is any function from a `Request` to a reply. `server.requests` keeps what was asked.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.coders import dialects


@dataclass(frozen=True, kw_only=True)
class ModelReply:
    input_tokens: int = 1000
    output_tokens: int = 100


@dataclass(frozen=True)
class Say(ModelReply):
    text: str


@dataclass(frozen=True)
class Call(ModelReply):
    tool: str
    arguments: dict | str


@dataclass(frozen=True)
class Shell(ModelReply):
    """A call to whichever tool the coder offers for running a command."""

    command: str


@dataclass(frozen=True)
class Refuse:
    status: int
    message: str = "The scripted model refuses."
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class ErrorIn200:
    message: str = "The scripted model is overloaded."


class Hang:
    """A reply that never comes."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """All the strings in the request: prompts, earlier replies and tool results."""
        return "\n".join(value for _, value in _pairs(self.body) if isinstance(value, str))

    @property
    def tools(self):
        # Codex offers its tools in an item of the conversation.
        offered = [value for key, value in _pairs(self.body) if key == "tools"]
        return [value for key, value in _pairs(offered) if key == "name"]

    @property
    def turn(self):
        """The number of tool results in the conversation."""
        results = [("type", "tool_result"), ("role", "tool"), ("type", "function_call_output")]
        results.append(("type", "custom_tool_call_output"))
        return sum(pair in results or pair[0] == "functionResponse" for pair in _pairs(self.body))


def in_turn(*replies):
    """Return a script that gives these replies in order, and then repeats the last one."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class ModelServer:
    def __init__(self, script, handler=None):
        self.script = script
        self.requests = []
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler or ModelHandler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class ModelHandler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        dialect = dialects.for_path(self.path)
        if dialect is None:
            self.send_error(404)
            return
        model = self.server.model
        request = Request(
            self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(body)
        )
        model.requests.append(request)
        streams = request.body.get("stream") or ":streamGenerate" in self.path
        reply = model.script(request)
        if isinstance(reply, Shell):
            reply = _shell_call(reply, request)

        match reply:
            case Hang():
                model.closing.wait()
            case Refuse(status, message, headers):
                self._send(dialect.error(status, message), status, headers)
            case ErrorIn200(message) if streams:
                self._stream([dialect.streamed_error(message)])
            case ErrorIn200(message):
                self._send(dialect.error(503, message))
            case _ if streams:
                self._stream(dialect.events(_turn(reply, request)))
            case _:
                self._send(dialect.response(_turn(reply, request)))

    def _send(self, document, status=200, headers=None):
        self._respond(status, "application/json", json.dumps(document), headers or {})

    def _stream(self, events):
        text = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        end = "data: [DONE]\n\n" if self.path.endswith("/chat/completions") else ""
        self._respond(200, "text/event-stream", text + end, {})

    def _respond(self, status, kind, text, headers):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(text), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())


_SHELL_TOOLS = {
    "Bash": "command",
    "bash": "command",
    "terminal": "command",
    "run_shell_command": "command",
    "shell_command": "command",
    "exec_command": "cmd",
}


def _shell_call(reply, request):
    tokens = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    if dialects.SCRIPT_TOOL in request.tools:
        script = f"text(await tools.exec_command({json.dumps({'cmd': reply.command})}))"
        return Call(dialects.SCRIPT_TOOL, script, **tokens)
    tool = next(name for name in _SHELL_TOOLS if name in request.tools)
    return Call(tool, {_SHELL_TOOLS[tool]: reply.command}, **tokens)


def _turn(reply, request):
    arguments = getattr(reply, "arguments", {})
    return dialects.Turn(
        model=request.body.get("model") or request.path.split("/")[-1].split(":")[0],
        text=getattr(reply, "text", ""),
        tool=getattr(reply, "tool", None),
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
    )


def _pairs(document, key=None):
    """Yield every value in a JSON document, at any depth, with its key."""
    yield key, document
    if isinstance(document, dict):
        for name, value in document.items():
            yield from _pairs(value, name)
    elif isinstance(document, list):
        for value in document:
            yield from _pairs(value)
