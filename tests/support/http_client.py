"""A plain HTTP client for the worker's server, which sends only the headers that it is given."""

import json
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import quote, urlencode, urlsplit


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        assert set(self.json) == {"code", "message"}, self.json
        return self.status, self.json["code"]


class Client:
    def __init__(self, url, headers=None):
        self.url, self._headers = url, headers or {}

    def ask(self, method, path, body=None, headers=None):
        """A body that is not bytes is sent as JSON."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        try:
            connection.request(method, quote(path, safe="/?&=%*:+"), body, self._headers | (headers or {}))
            reply = connection.getresponse()
            return Answer(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.ask("GET", path, headers=headers)

    def post(self, path, body=None, headers=None):
        return self.ask("POST", path, body, headers)

    def submit(self, path, fields=None, headers=None):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.post(path, urlencode(fields or {}, doseq=True).encode(), form | (headers or {}))
