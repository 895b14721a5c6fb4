"""An HTTPS server and an HTTP proxy on loopback, for tests of what polc and polrt fetch and send."""

import contextlib
import http.server
import select
import socket
import ssl
import subprocess
import threading


def make_certificate(folder, name, host="127.0.0.1"):
    """A self-signed certificate for an address, with its key in the same file."""
    path = folder / f"{name}.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2"]
        + ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{host}", "-keyout", path, "-out", path],
        check=True,
        capture_output=True,
    )
    return path


def reply(status=200, body=b"", **headers):
    """A route that answers with this. A header's underscores stand for dashes."""

    def route(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return route


def stall(handler):
    handler.server.closing.wait()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        route = self.server.routes.get(self.path, reply(404))
        (reply(body=route.encode()) if isinstance(route, str) else route)(self)

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.requests.append(self)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as upstream:
            reply(Content_Length=None)(self)
            other = {upstream: self.connection, self.connection: upstream}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def log_message(self, *arguments):
        pass


class Server(http.server.ThreadingHTTPServer):
    """`routes` maps a path to its text, or to a function of the handler. `requests` are the handlers so far."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests, self.closing = {}, [], threading.Event()
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


@contextlib.contextmanager
def serving(certificate=None):
    with Server(certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
