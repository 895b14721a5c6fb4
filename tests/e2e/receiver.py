"""A server on the loopback interface, to stand for a webhook or a chat service."""

import http.server
import json
import select
import socket
import threading

import pytest
from judging import command_rule
from wrapping import wait_for

ALLOW, DENY = {"decision": "allow"}, {"decision": "deny", "reason": "Not on a Friday"}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = receiver.replies.get(self.path, ALLOW)
        receiver.client = self.connection
        receiver.requests.append((self.path, self.headers["Content-Type"], json.loads(body or "null")))
        if self.path.startswith("/slow"):
            receiver.release.wait()
        status, content = reply if isinstance(reply, tuple) else (200, reply)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Location", receiver.url("/elsewhere"))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A client that has run out of time hangs up."""


class Receiver:
    """`replies` maps a path to a body, or a status and a body. Paths that start with /slow wait for `release`."""

    def __init__(self):
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.receiver = self
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        self.replies, self.requests, self.release = {}, [], threading.Event()

    def url(self, path="/hook"):
        return self.origin + path

    @property
    def paths(self):
        return [path for path, _, _ in self.requests]

    def has_client(self):
        """Whether the latest sender to a slow path is still waiting."""
        return not select.select([self.client], [], [], 0)[0]

    def bodies(self, count):
        """Waits until so many requests have come."""
        wait_for(lambda: len(self.requests) >= count)
        assert all(kind == "application/json" for _, kind, _ in self.requests)
        return [body for _, _, body in self.requests]


@pytest.fixture
def receiver():
    receiver = Receiver()
    threading.Thread(target=receiver.server.serve_forever, args=[0.02], daemon=True).start()
    yield receiver
    receiver.release.set()
    receiver.server.shutdown()
    receiver.server.server_close()


@pytest.fixture
def dead_url():
    """Its port is ours, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/hook"


def webhook(url, *commands, **keys):
    return command_rule("webhook", *commands, webhook={"url": url, **keys})
