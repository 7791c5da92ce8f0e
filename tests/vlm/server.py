"""A chat server on loopback, whose answers have the shape of llama.cpp's. Its model knows only colours."""

import io
import json
import math
import re
import threading
from base64 import b64decode
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

from tests.stand_in import COLOURS, colour_of


@dataclass
class Request:
    path: str
    headers: dict
    body: dict | None

    @property
    def question(self):
        return self.body["messages"][0]["content"][-1]["text"]

    @property
    def pictures(self):
        urls = [part["image_url"]["url"] for part in self.body["messages"][0]["content"][:-1]]
        return [np.array(Image.open(io.BytesIO(b64decode(url.split(";base64,")[1])))) for url in urls]


def token(text, **chances):
    """Its alternatives are named without their leading space."""
    listed = {f" {word}": chance for word, chance in chances.items()} or {text: 1.0}
    top = [
        {"id": 1, "token": t, "bytes": list(t.encode()), "logprob": math.log(p)} for t, p in listed.items()
    ]
    return next(each for each in top if each["token"] == text) | {"top_logprobs": top}


def choice(content, tokens=None, finish_reason="stop", **message):
    own = {"finish_reason": finish_reason, "index": 0}
    own["message"] = {"role": "assistant", "content": content, **message}
    return own | ({"logprobs": {"content": tokens}} if tokens else {})


def completion(*arguments, **keywords):
    return 200, {"choices": [choice(*arguments, **keywords)], "object": "chat.completion"}


def error(status, message, **headers):
    return status, {"error": {"code": status, "message": message, "type": "server_error"}}, headers


def saying(yes):
    """A completion that gives "yes" this chance."""
    word, no = " Yes" if yes > 0.5 else " No", 1 - yes
    first = token(word, Yes=0.9 * yes, No=0.9 * no, yes=0.09 * yes, no=0.09 * no, The=0.01)
    return completion(f"{word}.", [first, token("."), token("")])


def by_colour(request):
    """It heeds the question's last colour, where the stand-in encoder heeds only the first."""
    seen = [colour_of(picture) for picture in request.pictures]
    if not (named := [word for word in re.findall(r"\w+", request.question) if word in COLOURS]):
        return completion(f" {seen[0].title()}.")
    return saying(0.99 if named[-1] in seen else 0.01)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(None)

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _answer(self, body):
        server, request = self.server, Request(self.path, dict(self.headers), body)
        server.requests.append(request)
        if (path := self.path.partition("?")[0]) == "/v1/models":
            answer = 200, {"object": "list", "data": [{"id": name} for name in server.models]}
        else:
            answer = server.reply(request) if path == "/v1/chat/completions" else error(404, "File Not Found")
        if answer:  # or else the connection is dropped
            status, content, headers = (*answer, {})[:3]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models, self.reply, self.requests = ["colours.gguf"], by_colour, []

    @property
    def chats(self):
        return [request for request in self.requests if request.body]


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
