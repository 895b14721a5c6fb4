"""A machine with no network but its own loopback, for tests of the network walls, and the servers that run on it.

A test that is marked @on_island runs in a process with namespaces of its own. Whatever the code under test does, no
packet can leave, and every name is looked up at the stub resolver below.
"""

import contextlib
import ctypes
import fcntl
import functools
import http.server
import os
import socket
import socketserver
import struct
import threading
import traceback
from pathlib import Path

import pytest

NO_ISLAND = 2
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, PR_SET_DUMPABLE, SIOCSIFFLAGS, IFF_UP = 0x1000, 4, 0x8914, 1
SETTINGS = {"resolv.conf": "nameserver 127.0.0.1\n", "nsswitch.conf": "hosts: files dns\n", "hosts": "127.0.0.1 localhost\n"}


def call_libc(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), name)


def cast_off():
    uid, gid = os.geteuid(), os.getegid()
    os.setresgid(gid, gid, gid)
    os.setresuid(uid, uid, uid)
    call_libc("prctl", PR_SET_DUMPABLE, 1)
    call_libc("unshare", CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS)
    for name, text in {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}.items():
        Path("/proc/self", name).write_text(text)
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

    call_libc("mount", b"tmpfs", b"/run", b"tmpfs", 0, None)  # the machine's resolvers have their sockets there
    for name, text in SETTINGS.items():
        own, target = Path("/run", name), Path("/etc", name).resolve()
        own.write_text(text)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch()
        call_libc("mount", bytes(own), bytes(target), None, MS_BIND, None)


def on_island(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            status = NO_ISLAND
            try:
                cast_off()
                status = 1
                test(*arguments, **fixtures)
                status = 0
            except BaseException:
                os.write(writer, traceback.format_exc().encode(errors="replace"))
            finally:
                os._exit(status)
        os.close(writer)
        with open(reader) as pipe:
            failure = pipe.read()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == NO_ISLAND and "PermissionError" in failure:
            pytest.skip(f"this user may not make namespaces: {failure.splitlines()[-1]}")
        assert status == 0, failure

    return run


def in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Resolver:
    """A DNS server. A name's value is its addresses, or a function of the query's type that gives them."""

    def __init__(self, names):
        self.names, self.asked = names, []
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 53))
        in_background(self.serve)

    def serve(self):
        while True:
            in_background(self.answer, *self.socket.recvfrom(512))

    def answer(self, query, client):
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += 1 + query[at]
        name, kind = ".".join(labels), query[at + 2]
        self.asked.append(name)
        known = self.names.get(name, [])
        family = socket.AF_INET if kind == 1 else socket.AF_INET6
        found = [text for text in (known(kind) if callable(known) else known) if (":" in text) == (kind != 1)]
        reply = query[:2] + struct.pack("!5H", 0x8180 if name in self.names else 0x8183, 1, len(found), 0, 0) + query[12 : at + 5]
        for address in (socket.inet_pton(family, text) for text in found):
            reply += struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(address)) + address
        self.socket.sendto(reply, client)


class Server(socketserver.ThreadingTCPServer):
    """Runs `serve(socket)` for each connection, and counts them."""

    daemon_threads, request_queue_size = True, 1024

    def __init__(self, serve, address="127.0.0.1", port=0):
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        super().__init__((address, port), None)
        self.serve, self.port, self.connections = serve, self.server_address[1], 0
        in_background(self.serve_forever)

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def finish_request(self, request, client_address):
        with contextlib.suppress(ConnectionError):
            self.serve(request)


class Site(Server):
    """Answers `hello`, or redirects to what follows /to/. It keeps each request's line, headers and body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.requests.append((self.requestline, self.headers, body))
            self.send_response(302 if self.path.startswith("/to/") else 200)
            self.send_header("Location", self.path.removeprefix("/to/"))
            self.send_header("Content-Length", "5")
            self.end_headers()
            self.wfile.write(b"hello")

        do_POST = do_GET

        def log_message(self, *_):
            pass

    def __init__(self, address="127.0.0.1", port=0):
        self.requests = []
        super().__init__(lambda request: self.Handler(request, ("", 0), self), address, port)


def read_until(connection, end):
    data = b""
    while not data.endswith(end):
        byte = connection.recv(1)
        assert byte, data
        data += byte
    return data


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def echo(connection):
    for data in iter(lambda: connection.recv(1 << 16), b""):
        connection.sendall(data)
