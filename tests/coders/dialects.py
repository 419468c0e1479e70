"""Formats replies, streams and errors as each provider's API does, for the model server."""

import json
from dataclasses import dataclass, field
from uuid import uuid4

SCRIPT_TOOL = "exec"
"""The only tool that Codex offers to some models. It takes JavaScript that calls the others."""


@dataclass(frozen=True)
class Turn:
    model: str
    text: str
    tool: str | None
    arguments: str
    input_tokens: int
    output_tokens: int
    id: str = field(default_factory=lambda: uuid4().hex)


class Anthropic:
    def response(self, turn):
        block = self._block(turn)
        block |= {"input": json.loads(turn.arguments)} if turn.tool else {"text": turn.text}
        return self._message(turn, [block], self._stop(turn), turn.output_tokens)

    def events(self, turn):
        delta = (
            {"type": "input_json_delta", "partial_json": turn.arguments}
            if turn.tool
            else {"type": "text_delta", "text": turn.text}
        )
        return [
            {"type": "message_start", "message": self._message(turn, [], None, 1)},
            {"type": "content_block_start", "index": 0, "content_block": self._block(turn)},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": self._stop(turn), "stop_sequence": None},
                "usage": {"output_tokens": turn.output_tokens},
            },
            {"type": "message_stop"},
        ]

    def error(self, status, message):
        kind = {
            400: "invalid_request_error",
            401: "authentication_error",
            404: "not_found_error",
            429: "rate_limit_error",
            503: "overloaded_error",
        }.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def streamed_error(self, message):
        return self.error(503, message)

    def _block(self, turn):
        if turn.tool:
            return {"type": "tool_use", "id": f"toolu_{turn.id}", "name": turn.tool, "input": {}}
        return {"type": "text", "text": ""}

    def _stop(self, turn):
        return "tool_use" if turn.tool else "end_turn"

    def _message(self, turn, content, stop, output_tokens):
        return {
            "id": f"msg_{turn.id}",
            "type": "message",
            "role": "assistant",
            "model": turn.model,
            "content": content,
            "stop_reason": stop,
            "stop_sequence": None,
            "usage": {"input_tokens": turn.input_tokens, "output_tokens": output_tokens},
        }


class ChatCompletions:
    def response(self, turn):
        return self._completion(turn, "chat.completion", "message")

    def events(self, turn):
        return [self._completion(turn, "chat.completion.chunk", "delta")]

    def error(self, status, message):
        code = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "code": code.get(status)}}

    def streamed_error(self, message):
        return self.error(503, message)

    def _completion(self, turn, kind, key):
        message = {"role": "assistant", "content": None if turn.tool else turn.text}
        if turn.tool:
            function = {"name": turn.tool, "arguments": turn.arguments}
            message["tool_calls"] = [
                {"index": 0, "id": f"call_{turn.id}", "type": "function", "function": function}
            ]
        finish = "tool_calls" if turn.tool else "stop"
        return {
            "id": f"chatcmpl-{turn.id}",
            "object": kind,
            "created": 1_800_000_000,
            "model": turn.model,
            "choices": [{"index": 0, key: message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": turn.input_tokens,
                "completion_tokens": turn.output_tokens,
                "total_tokens": turn.input_tokens + turn.output_tokens,
            },
        }


class Responses:
    error = ChatCompletions.error

    def response(self, turn):
        return {
            "id": f"resp_{turn.id}",
            "object": "response",
            "created_at": 1_800_000_000,
            "model": turn.model,
            "status": "completed",
            "output": [self._item(turn)],
            "usage": {
                "input_tokens": turn.input_tokens,
                "output_tokens": turn.output_tokens,
                "total_tokens": turn.input_tokens + turn.output_tokens,
            },
        }

    def events(self, turn):
        response, item = self.response(turn), self._item(turn)
        place = {"output_index": 0, "content_index": 0, "item_id": item["id"]}
        text = [{"type": "response.output_text.delta", "delta": turn.text, **place}]
        started = response | {"status": "in_progress", "output": [], "usage": None}
        return [
            {"type": "response.created", "response": started},
            {"type": "response.output_item.added", "item": item | {"content": []}, **place},
            *([] if turn.tool else text),
            {"type": "response.output_item.done", "item": item, **place},
            {"type": "response.completed", "response": response},
        ]

    def streamed_error(self, message):
        error = {"code": "server_error", "message": message}
        return {"type": "response.failed", "response": {"status": "failed", "error": error}}

    def _item(self, turn):
        item = {"id": f"item_{turn.id}", "status": "completed"}
        call = {"call_id": f"call_{turn.id}", "name": turn.tool}
        if turn.tool == SCRIPT_TOOL:
            return item | {"type": "custom_tool_call", "input": turn.arguments, **call}
        if turn.tool:
            return item | {"type": "function_call", "arguments": turn.arguments, **call}
        text = {"type": "output_text", "text": turn.text, "annotations": []}
        return item | {"type": "message", "role": "assistant", "content": [text]}


class Gemini:
    def response(self, turn):
        part = (
            {"functionCall": {"name": turn.tool, "args": json.loads(turn.arguments)}}
            if turn.tool
            else {"text": turn.text}
        )
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "modelVersion": turn.model,
            "usageMetadata": {
                "promptTokenCount": turn.input_tokens,
                "candidatesTokenCount": turn.output_tokens,
                "totalTokenCount": turn.input_tokens + turn.output_tokens,
            },
        }

    def events(self, turn):
        return [self.response(turn)]

    def error(self, status, message):
        name = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(status, "UNAVAILABLE")
        return {"error": {"code": status, "message": message, "status": name}}

    def streamed_error(self, message):
        return self.error(503, message)


def for_path(path):
    """Return the dialect that serves this request path, or None."""
    suffixes = {
        "/messages": Anthropic,
        "/chat/completions": ChatCompletions,
        "/responses": Responses,
        "generatecontent": Gemini,
    }
    route = path.partition("?")[0].lower()
    return next((dialect() for end, dialect in suffixes.items() if route.endswith(end)), None)
