"""A running `polrt wrap` whose agent hands out sockets, so that a test can be a client inside the sandbox."""

import contextlib
import socket
import struct
import subprocess
from pathlib import Path

from conftest import SANITIZER_REPORTS
from island import read_all, read_until
from wrapping import PYTHON

AGENT = """
import os, socket
channel = socket.socket(fileno=0)
channel.send(os.environ["http_proxy"].split(":")[2].encode())
while kind := channel.recv(2):
    with socket.socket(*kind) as made:
        socket.send_fds(channel, [b"."], [made.fileno()])
"""


class Inside:
    def __init__(self, world, options, env):
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.channel.settimeout(60)
        self.log_path = world.root / "wrap.log"
        command = [world.programs / "polrt", "wrap", *options, "--", PYTHON, "-IS", world.write("agent.py", AGENT)]
        with theirs, open(self.log_path, "w") as log:
            self.process = subprocess.Popen(command, cwd=world.project, env=world.environment(env), stdin=theirs, stderr=log)
        self.port = int(self.channel.recv(16) or 0)
        assert self.port, self.log

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def proxy_pid(self):
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        return next(int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == "polrt-proxy\n")

    def socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM):
        self.channel.send(bytes([family, kind]))
        made = socket.socket(fileno=socket.recv_fds(self.channel, 1, 1)[1][0])
        made.settimeout(60)
        return made

    def connect(self, host, port):
        """Directly, as a program that heeds no variable would."""
        made = self.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        made.connect((host, port))
        return made

    def send(self, request):
        proxy = self.connect("127.0.0.1", self.port)
        proxy.sendall(request if isinstance(request, bytes) else request.encode())
        return proxy

    def ask(self, request):
        """All that the proxy answers."""
        with self.send(request) as proxy:
            return read_all(proxy).decode()

    def get(self, url):
        return self.ask(f"GET {url} HTTP/1.1\r\n\r\n")

    def tunnel(self, target):
        proxy = self.send(f"CONNECT {target} HTTP/1.1\r\n\r\n")
        assert read_until(proxy, b"\r\n\r\n").startswith(b"HTTP/1.1 200 ")
        return proxy

    def socks(self, host, port, command=1):
        """The reply's code, and the connection. A host in bytes is an address."""
        address = bytes([3, len(host.encode())]) + host.encode() if isinstance(host, str) else bytes([1 if len(host) == 4 else 4]) + host
        proxy = self.send(bytes([5, 2, 2, 0]))
        assert proxy.recv(2) == bytes([5, 0])
        proxy.sendall(bytes([5, command, 0]) + address + struct.pack("!H", port))
        return proxy.recv(10)[1], proxy

    def finish(self):
        self.channel.close()
        assert self.process.wait(60) == 0, self.log
        return self.log


@contextlib.contextmanager
def inside(world, *options, env=None, **network):
    if network:
        world.policy({"network": network})
    run = Inside(world, options, env)
    try:
        yield run
        log = run.finish()
        assert not any(report in log for report in SANITIZER_REPORTS) and "has ended" not in log, log
    finally:
        run.process.terminate()
        run.process.wait()


def status_of(response):
    return int(response.split()[1])
