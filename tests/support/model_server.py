"""A loopback server that speaks the wire formats of Gemini, OpenAI and Anthropic.

    with ModelServer(lambda call: '{"title": {"css": "h1"}}') as model:
        run_worker(model.environment("gemini"))
        assert len(model.calls) == 1

The script gets each `Call`, on that request's own thread, and returns the reply's text or one of `Answer`,
`Failure`, `Raw`, `Hang` and `Drop`. Assign to `model.script` to change it in mid-test.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from issuetracker.llm.providers import ProviderConfig

PROVIDERS = ("gemini", "openai", "anthropic")
KEY = "sk-loopback-0123456789"
INPUT_TOKENS = 120
OUTPUT_TOKENS = 30

_ENDINGS = {
    "gemini": {"finished": "STOP", "truncated": "MAX_TOKENS", "refused": "SAFETY"},
    "openai": {"finished": "stop", "truncated": "length", "refused": "content_filter"},
    "anthropic": {"finished": "end_turn", "truncated": "max_tokens", "refused": "refusal"},
}
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens", "maxOutputTokens")


@dataclass(frozen=True)
class Call:
    provider: str
    path: str
    headers: dict
    body: dict
    model: str
    system: str
    user: str
    schema: dict | None

    @property
    def output_limit(self):
        options = self.body.get("generationConfig", self.body)
        return next(options[name] for name in _LIMIT_NAMES if name in options)


@dataclass(frozen=True)
class Answer:
    text: str
    ending: str = "finished"  # or "truncated" or "refused"


@dataclass(frozen=True)
class Failure:
    status: int = 500
    message: str = "something went wrong"
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """Exactly this body: text is sent as HTML, and anything else as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Drop:
    """Closes the connection without a word."""


@dataclass(frozen=True)
class Hang:
    """Says nothing until `release()` or the server's end, and then does `then`."""

    then: object = Drop()


def in_turn(*actions):
    """A script that takes each action once, and then repeats the last."""
    waiting = list(reversed(actions[:-1]))
    return lambda call: waiting.pop() if waiting else actions[-1]


class ModelServer:
    def __init__(self, script=lambda call: "{}"):
        self.script = script
        self.calls = []
        self._released = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.model_server = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._http.shutdown()
        self._http.server_close()

    def release(self):
        """Ends every `Hang`, present and future."""
        self._released.set()

    def base_url(self, provider):
        return f"{self.url}/v1" if provider == "openai" else self.url

    def config(self, provider, api_key=KEY, **options):
        return ProviderConfig(provider, api_key, base_url=self.base_url(provider), **options)

    def environment(self, provider="openai"):
        """The settings that point a command at this server."""
        base_url = self.base_url(provider)
        return {"LLM_ENABLED": "true", "LLM_PROVIDER": provider, "LLM_API_KEY": KEY, "LLM_BASE_URL": base_url}

    def respond_to(self, call):
        self.calls.append(call)
        action = self.script(call)
        if isinstance(action, Hang):
            self._released.wait()
            action = action.then
        if isinstance(action, str):
            action = Answer(action)
        if isinstance(action, Answer):
            return Raw(_answer_body(call, action))
        if isinstance(action, Failure):
            return Raw(_failure_body(call, action), action.status, action.headers)
        return action


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = _read_call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        if call is None:
            self.send_error(404)
            return
        response = self.server.model_server.respond_to(call)
        if isinstance(response, Raw):
            with suppress(ConnectionError):
                self._send(response)

    def _send(self, response):
        is_html = isinstance(response.body, str)
        payload = (response.body if is_html else json.dumps(response.body)).encode()
        self.send_response(response.status)
        self.send_header("content-type", "text/html" if is_html else "application/json")
        for name, value in {"content-length": len(payload), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


def _read_call(path, headers, body):
    if path == "/v1/chat/completions":
        system, user = (message["content"] for message in body["messages"])
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        return Call("openai", path, headers, body, body["model"], system, user, schema)
    if path == "/v1/messages":
        user = body["messages"][0]["content"]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        return Call("anthropic", path, headers, body, body["model"], body["system"], user, schema)
    if path.startswith(("/v1/models/", "/v1beta/models/")) and path.endswith(":generateContent"):
        model = path.rpartition("/")[2].partition(":")[0]
        system, user = (part["parts"][0]["text"] for part in (body["systemInstruction"], body["contents"][0]))
        schema = body["generationConfig"].get("responseJsonSchema")
        return Call("gemini", path, headers, body, model, system, user, schema)
    return None


def _answer_body(call, answer):
    ending = _ENDINGS[call.provider][answer.ending]
    if call.provider == "openai":
        message = {"role": "assistant", "content": answer.text}
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": call.model,
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }
    # The other two report their thinking beside the text, and count tokens in several parts.
    if call.provider == "anthropic":
        thinking = {"type": "thinking", "thinking": "Let me look.", "signature": ""}
        read = {"input_tokens": INPUT_TOKENS - 20, "cache_read_input_tokens": 20}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": call.model,
            "content": [thinking, {"type": "text", "text": answer.text}],
            "stop_reason": ending,
            "usage": {**read, "output_tokens": OUTPUT_TOKENS},
        }
    parts = [{"text": "Let me look.", "thought": True}, {"text": answer.text}]
    written = {"candidatesTokenCount": OUTPUT_TOKENS - 10, "thoughtsTokenCount": 10}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": ending}],
        "usageMetadata": {"promptTokenCount": INPUT_TOKENS, **written},
    }


def _failure_body(call, failure):
    if call.provider == "gemini":
        return {"error": {"code": failure.status, "message": failure.message, "status": "UNKNOWN"}}
    error = {"type": "api_error", "message": failure.message}
    return {"type": "error", "error": error} if call.provider == "anthropic" else {"error": error}
