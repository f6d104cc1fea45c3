"""A scripted OpenAI-compatible server on loopback, which a browser can call too.

with ChatServer() as server:                # answers DEFAULT_REPLY
    server.queue("Hello.", Reply(status=429))  # the next two requests
    server.script = lambda request: "[]" if "max_tokens" in request.body else None
"""

import json
import re
import select
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DEFAULT_REPLY = "This is a scripted reply."
MODELS = ("scripted-large", "scripted-small")
DONE = b"data: [DONE]\n\n"
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Reply:
    text: str = DEFAULT_REPLY
    """The reply, streamed a word at a time; with an error status, the error's message."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0
    """Seconds before the headers, or until the client leaves."""
    pause: float = 0
    """Seconds after each chunk."""
    hang: bool = False
    """After the text, stay silent until the client leaves."""
    cut: bool = False
    """After the text, drop the connection."""
    chunks: Sequence[bytes] | None = None
    """The raw body, in place of `text`."""
    json: object = None
    """A JSON body, in place of `text`."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: Message
    body: dict
    abandoned: threading.Event = field(default_factory=threading.Event)
    """Set if the client left before the reply ended."""

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        """Everything that the model was given."""
        return "\n".join(message["content"] for message in self.messages)


def event(data):
    return f"data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def delta(finish_reason=None, **fields):
    return event({"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]})


class ChatServer:
    """Answers from the queue, else from `script(request)`, else with the default.

    An answer is a `Reply`, a text, or None for the default. `requests` lists each POST, and
    `listings` each GET of the models.
    """

    def __init__(self, script=None, *, cors=True):
        self.script = script
        self.cors = cors
        self.requests = []
        self.listings = []
        self.models_reply = Reply(json={"data": [{"id": model} for model in MODELS]})
        self.closing = threading.Event()
        self._queue = deque()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(
            target=self._server.serve_forever, args=(_POLL_SECONDS,), daemon=True
        ).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def last_prompt(self):
        """The latest request for a reply. One for learning, which is bounded, may come after it."""
        return [each for each in self.requests if "max_tokens" not in each.body][-1]

    def queue(self, *answers):
        self._queue.extend(answers)

    def reply_to(self, request):
        self.requests.append(request)
        answer = self._queue.popleft() if self._queue else self.script
        if callable(answer):
            answer = answer(request)
        return Reply(answer) if isinstance(answer, str) else answer or Reply()


def _content(reply, request):
    """The content type and the chunks of a reply."""
    if reply.chunks is not None:
        return "text/event-stream", reply.chunks
    if reply.json is not None:
        whole = reply.json
    elif reply.status != 200:
        whole = {"error": {"message": reply.text}}
    elif not request.body.get("stream"):
        message = {"role": "assistant", "content": reply.text}
        whole = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    else:
        words = [delta(content=word) for word in re.findall(r"\S+\s*|\s+", reply.text)]
        ending = [] if reply.hang or reply.cut else [delta("stop"), DONE]
        return "text/event-stream", [delta(role="assistant"), *words, *ending]
    return "application/json", [json.dumps(whole).encode()]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_OPTIONS(self):
        asked = self.headers.get("Access-Control-Request-Headers", "")
        self._start(204, {"Access-Control-Allow-Headers": asked})

    def do_GET(self):
        request = Request(self.path, self.headers, {})
        self.server.owner.listings.append(request)
        self._answer(self.server.owner.models_reply, request)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, self.headers, body)
        self._answer(self.server.owner.reply_to(request), request)

    def _answer(self, reply, request):
        content_type, chunks = _content(reply, request)
        headers = {"Content-Type": content_type, "Transfer-Encoding": "chunked", **reply.headers}
        with suppress(ConnectionError):
            self._wait(reply.delay)
            self._start(reply.status, headers)
            for chunk in filter(None, chunks):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                self._wait(reply.pause)
            if reply.hang:
                self._wait(float("inf"))
            if not reply.cut:
                self.wfile.write(b"0\r\n\r\n")
            return
        request.abandoned.set()

    def _start(self, status, headers):
        self.send_response(status)
        self.send_header("Connection", "close")
        if self.server.owner.cors:
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Access-Control-Expose-Headers", "*")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _wait(self, seconds):
        while seconds > 0:
            # The request has been read whole, so the socket becomes readable only by closing.
            left, _, _ = select.select([self.connection], [], [], min(seconds, _POLL_SECONDS))
            if left or self.server.owner.closing.is_set():
                raise ConnectionAbortedError
            seconds -= _POLL_SECONDS

    def log_message(self, *_):
        """Keep the tests' output clean."""
