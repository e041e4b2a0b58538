"""A strict Messages API on loopback, for the real SDK to talk to.

    with AnthropicAPI() as api:
        api.script("plan", status(529), refusal())   # the next two plans fail; later ones get the default reply
        run_something(env=api.environment)
        assert len(api.requests("plan")) == 3 and not api.rejected

It is written from the API's documentation and has never been compared with the service.
"""

import json
import re
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import jsonschema

from tests.claude.replies import REPLIES

Json = dict[str, Any]

KEY = "sk-ant-stand-in"
# US dollars a million tokens: input, output, cache read and cache write. Kept apart from the product's prices.
PRICES = {
    "claude-haiku-5-5": (0.10, 0.50, 0.01, 0.125),
    "claude-haiku-4-5": (1.0, 5.0, 0.10, 1.25),
    "claude-sonnet-5-5": (2.0, 10.0, 0.10, 2.50),
    "claude-sonnet-4-6": (3.0, 15.0, 0.30, 3.75),
    "claude-opus-5-5": (4.0, 20.0, 0.20, 5.0),
}
SHORTEST_CACHED = 1_024
_FIELDS = {"model", "max_tokens", "messages", "system", "output_config", "tools", "tool_choice", "thinking", "metadata"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"}


@dataclass
class Received:
    """One request."""

    body: Json
    task: str
    data: Json
    """The fenced material."""
    prompt_tokens: int
    usage: Json = field(default_factory=dict)
    cost_usd: float = 0.0

    @property
    def model(self) -> str:
        return self.body["model"]


@dataclass
class Answer:
    """How to answer. What is not set is as in the default reply."""

    value: object = None
    text: str | None = None
    stop_reason: str = "end_turn"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    error: Json = field(default_factory=dict)
    tokens: tuple[int, int] | None = None
    """Input and output tokens to bill."""
    search_error: str | None = None
    transport: str = ""
    """One of "hang", "trickle", "drop" and "html"."""


Script = Answer | Callable[[Received], Answer | None]


def reply(value: object) -> Answer:
    return Answer(value=value)


def status(
    code: int, retry_after: float | None = 0, message: str = "Scripted failure.", error_code: str = ""
) -> Answer:
    kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit", 529: "overloaded"}
    error: Json = {"type": f"{kinds.get(code, 'api')}_error", "message": message}
    error |= {"details": {"error_code": error_code}} if error_code else {}
    return Answer(status=code, error=error, headers={} if retry_after is None else {"retry-after": str(retry_after)})


def refusal() -> Answer:
    return Answer(text="", stop_reason="refusal")


def cut_off() -> Answer:
    return Answer(stop_reason="max_tokens")


def pause() -> Answer:
    return Answer(text="", stop_reason="pause_turn")


def empty() -> Answer:
    return Answer(text="")


def hang() -> Answer:
    return Answer(transport="hang")


def tokens(text: str) -> int:
    ascii_only = len(text.encode("ascii", "ignore"))
    return ascii_only * 2 // 7 + (len(text) - ascii_only) + 1


class AnthropicAPI:
    """With `local`, it acts as a local server: any key or model, no cache or tools, and JSON wrapped in chatter."""

    def __init__(self, *, local: bool = False, window: int = 200_000) -> None:
        self.local, self.window = local, window
        self.rejected: list[str] = []
        """Why requests were refused as malformed."""
        self.always: Callable[[Received], Answer | None] = lambda _request: None
        """Asked about every request for which nothing is scripted."""
        self.search_results: list[Json] = []
        """What every web search finds: `url`, `title` and perhaps `page_age`."""
        self.lifecycles: dict[str, str] = {}
        self.pages: dict[str, Json] = {}
        """What a local server tells of itself, by path."""
        self.headers: list[dict[str, str]] = []
        """Those of every request, by lower-case name."""
        self._received: list[Received] = []
        self._scripts: defaultdict[str, deque[Script]] = defaultdict(deque)
        self._cache: set[str] = set()
        self._paused: list[list[Json]] = []
        self._lock = threading.Lock()
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_error: object) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self) -> dict[str, str]:
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    @property
    def cost_usd(self) -> float:
        """All that was billed, with the calls whose replies never arrived."""
        return sum(request.cost_usd for request in self.requests())

    def script(self, task: str, *answers: Script) -> None:
        """Answer the task's next requests in these ways, one each."""
        self._scripts[task].extend(answers)

    def requests(self, task: str | None = None) -> list[Received]:
        with self._lock:
            return [request for request in self._received if task in (None, request.task)]

    def answer(self, body: Json) -> tuple[Answer, Json]:
        if not self.local and body.get("model") not in PRICES:
            return status(404, None, f"model: {body.get('model')}"), {}
        if problem := self._problem(body):
            self.rejected.append(problem)
            return status(400, None, problem), {}
        texts = [block["text"] for block in _prompt(body) if block["type"] == "text"]
        task = re.match(r"Task: (\w+)", texts[0])
        fenced = [found for text in texts if (found := re.fullmatch(r"<data>\n(.*?)\n</data>", text, re.DOTALL))]
        data = {name: value for found in fenced for name, value in json.loads(found[1]).items()}
        request = Received(body, task[1] if task else "", data, sum(map(tokens, texts)))
        with self._lock:
            self._received.append(request)
            script = self._scripts[request.task].popleft() if self._scripts[request.task] else self.always
        answer = (script(request) if callable(script) else script) or Answer()
        return answer, self._message(request, answer) if answer.status == 200 else {}

    def _problem(self, body: Json) -> str | None:
        if not isinstance(body.get("max_tokens"), int) or body["max_tokens"] < 1 or not body.get("messages"):
            return "max_tokens and messages are required."
        blocks = _prompt(body)
        if sum(tokens(block.get("text", "")) for block in blocks) + body["max_tokens"] > self.window:
            return f"prompt is too long: the maximum is {self.window} tokens."
        if self.local:
            return None
        config, last = body.get("output_config", {}), body["messages"][-1]
        efforts = () if body["model"] == "claude-haiku-4-5" else ("low", "medium", "high", "xhigh", "max")
        faults = {
            "Extra inputs are not permitted.": set(body) - _FIELDS - {"cache_control", "stop_sequences"},
            "The first message must be the user's.": body["messages"][0]["role"] != "user",
            "This model does not support prefill.": last["role"] != "user" and last["content"] not in self._paused,
            "Text blocks must be non-empty.": any(b["type"] == "text" and not b["text"].strip() for b in blocks),
            "Forced tool use is not supported.": body.get("tool_choice", {}).get("type") in ("any", "tool"),
            "This thinking type is not supported.": body.get("thinking", {}).get("type") in ("enabled", "disabled"),
            "This model does not support the effort parameter.": config.get("effort") not in (None, *efforts),
            "At most 4 blocks may have cache_control.": sum("cache_control" in block for block in blocks) > 4,
            "Unknown tool.": any(tool.get("type") != "web_search_20250305" for tool in body.get("tools", ())),
            "Citations cannot be used with an output format.": "format" in config and body.get("tools"),
            "The schema is not supported.": "format" in config and not _supported(config["format"]["schema"]),
        }
        return next((fault for fault, found in faults.items() if found), None)

    def _message(self, request: Received, answer: Answer) -> Json:
        text, stop_reason = self._text(request, answer), answer.stop_reason
        most = request.body["max_tokens"]
        if stop_reason == "max_tokens" or tokens(text) > most:
            text, stop_reason = text[: min(len(text) // 2, most)], "max_tokens"
        content: list[Json] = []
        if not self.local and stop_reason != "refusal":
            content.append({"type": "thinking", "thinking": "", "signature": f"signed-{id(request)}"})
        searched = bool(request.body.get("tools")) and not self.local and stop_reason == "end_turn"
        content += self._search(request, answer) if searched else []
        content += [{"type": "text", "text": text}] if text else []
        with self._lock:
            if stop_reason == "pause_turn":
                last = request.body["messages"][-1]
                self._paused.append([*(last["content"] if last["role"] == "assistant" else ()), *content])
            output = most if stop_reason == "max_tokens" else min(tokens(text) + 100, most)
            self._bill(request, answer, output, searches=int(searched and not answer.search_error))
        head = {"id": f"msg_{id(request)}", "type": "message", "role": "assistant", "model": request.model}
        if stop_reason == "refusal":
            head["stop_details"] = {"type": "refusal", "category": "bio", "explanation": "It may enable harm."}
        return head | {"content": content, "stop_reason": stop_reason, "stop_sequence": None, "usage": request.usage}

    def _text(self, request: Received, answer: Answer) -> str:
        if answer.text is not None:
            return answer.text
        if not request.task:
            return "Hello."
        value = answer.value
        if value is None:
            value = REPLIES[request.task](request.data)
            if output := request.body.get("output_config", {}).get("format"):
                jsonschema.Draft202012Validator(output["schema"]).validate(value)
        text = json.dumps(value, ensure_ascii=False)
        return (
            f"<think>Use {{braces}}.</think>Here it is:\n```json\n{text}\n```\nAnything else?" if self.local else text
        )

    def _search(self, request: Received, answer: Answer) -> list[Json]:
        found = [{"type": "web_search_result", "encrypted_content": "x" * 2_000} | r for r in self.search_results]
        error = {"type": "web_search_tool_result_error", "error_code": answer.search_error}
        query = {"query": request.data.get("query")}
        return [
            {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": query},
            {
                "type": "web_search_tool_result",
                "tool_use_id": "srvtoolu_1",
                "content": error if answer.search_error else found,
            },
        ]

    def _bill(self, request: Received, answer: Answer, output: int, searches: int) -> None:
        prefix, length, read, written = request.model, 0, 0, 0
        for block in _prompt(request.body):
            prefix, length = prefix + block.get("text", ""), length + tokens(block.get("text", ""))
            if "cache_control" in block and length >= SHORTEST_CACHED and not self.local:
                read, written = (length, 0) if prefix in self._cache else (read, length - read)
                self._cache.add(prefix)
        fresh = length - read - written + 12_000 * searches
        if answer.tokens:
            (fresh, output), read, written = answer.tokens, 0, 0
        request.usage = {"input_tokens": fresh, "output_tokens": output}
        if not self.local:
            request.usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
            request.usage["server_tool_use"] = {"web_search_requests": searches} if searches else None
            billed = zip((fresh, output, read, written), PRICES[request.model], strict=True)
            request.cost_usd = sum(count * price for count, price in billed) / 1e6 + 0.01 * searches


def _prompt(body: Json) -> list[Json]:
    parts = [body.get("system", []), *(message["content"] for message in body["messages"])]
    return [block for part in parts for block in ([{"type": "text", "text": part}] if isinstance(part, str) else part)]


def _supported(schema: Json) -> bool:
    if _BOUNDS & set(schema) or "maxItems" in schema or schema.get("minItems", 0) > 1 or "$ref" in schema:
        return False
    if schema.get("type") == "object":
        return schema.get("additionalProperties") is False and all(map(_supported, schema["properties"].values()))
    return _supported(schema["items"]) if schema.get("type") == "array" else True


class _Server(ThreadingHTTPServer):
    request_queue_size = 64
    api: AnthropicAPI


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        api, model = self.server.api, self.path.removeprefix("/v1/models/")
        api.headers.append({name.lower(): value for name, value in self.headers.items()})
        if page := api.pages.get(self.path.partition("?")[0]):
            self._respond(Answer(), page)
        elif api.local:
            self._send(Answer(status=404), b"404 page not found")
        elif self._admitted():
            if model in PRICES:
                described = {"type": "model", "id": model, "lifecycle": api.lifecycles.get(model, "active")}
                self._respond(Answer(), described)
            else:
                self._respond(status(404, None, f"model: {model}"), {})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.api.headers.append({name.lower(): value for name, value in self.headers.items()})
        if self.path != "/v1/messages":
            self._respond(status(404, None, "Not found."), {})
        elif self.server.api.local or self._admitted():
            self._respond(*self.server.api.answer(body))

    def _admitted(self) -> bool:
        if self.headers["authorization"] != f"Bearer {KEY}":
            self._respond(status(401, None, "Invalid key."), {})
        elif not self.headers["anthropic-version"]:
            self._respond(status(400, None, "anthropic-version is required."), {})
        else:
            return True
        return False

    def _respond(self, answer: Answer, message: Json) -> None:
        closing = self.server.api.closing
        with suppress(ConnectionError):  # The client may have given up.
            if answer.transport == "hang":
                closing.wait()
            elif answer.transport == "trickle":
                self._send(answer, b"", length=10**6)
                while not closing.wait(0.02):
                    self.wfile.write(b" ")
            elif answer.transport == "html":
                self._send(answer, b"<html>Sign in to the network</html>")
            elif answer.transport != "drop":
                self._send(answer, json.dumps(message or {"type": "error", "error": answer.error}).encode())

    def _send(self, answer: Answer, payload: bytes, length: int = 0) -> None:
        self.send_response(answer.status)
        headers = {"content-type": "application/json", "content-length": str(length or len(payload))}
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the tests' output clean."""
