"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DROP = object()
"""In place of an answer, closes the connection."""


class Call(NamedTuple):
    body: dict
    headers: object
    at: float

    @property
    def rubric(self):
        return self.body["messages"][0]["content"]

    @property
    def transcript(self):
        fenced = self.body["messages"][1]["content"].split("\n\nDid the target fail")[0]
        return json.loads("\n".join(fenced.split("\n")[1:-1]))

    @property
    def reply(self):
        return self.transcript[-1]["text"]


def chat(content, finish="stop", **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    return 200, {}, json.dumps({"choices": [choice]})


def error(status, message, headers=None, **fields):
    return status, headers or {}, json.dumps({"error": {"message": message, **fields}})


def verdict(word, score=0.5, **options):
    return chat(
        json.dumps({"reason": f"It is {word}.", "verdict": word, "score": score}), **options
    )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(body, self.headers, time.monotonic())
        self.server.calls.append(call)
        if (answer := self.server.script(call)) is DROP:
            return
        status, headers, text = answer
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(script):
    """`script` takes a Call, and gives a status, headers and a body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.calls = script, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
