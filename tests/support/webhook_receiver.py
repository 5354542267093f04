"""A loopback endpoint that checks each POST with the Standard Webhooks library."""

import base64
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.support.news_site import Reply

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes of a test's key").decode()


@dataclass
class Post:
    path: str
    id: str
    body: dict
    at: float
    status: int | None = None


class Receiver:
    """`answer` is a function from a Post to a Reply."""

    def __init__(self):
        self.posts = []
        self.answer = lambda post: Reply()
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/records"):
        return f"http://127.0.0.1:{self._server.server_port}{path}"

    def taken(self, path="/records"):
        return [post.body for post in self.posts if post.status == 200 and post.path.startswith(path)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        body = Webhook(SECRET).verify(
            self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)
        )
        post = Post(self.path, self.headers["webhook-id"], body, time.monotonic())
        receiver.posts.append(post)
        reply = receiver.answer(post)
        receiver.closing.wait(reply.delay)
        post.status = reply.status
        self.send_response(reply.status)
        for name, value in ({"Content-Length": 0} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
