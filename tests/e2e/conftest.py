"""What every end-to-end test starts from: the programs under test, and a scratch home and project to run them in.

The programs come from the folder in POLC_PROGRAMS, else from build/. Root passes permission checks that users do not,
so when root starts the suite each test runs as `daemon`, on copies of the programs and the sources. Every system
has that account. `nobody` would hide faults: in a user namespace root's files look like its own.
"""

import contextlib
import hashlib
import json
import os
import pwd
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pexpect
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("POLC_PROGRAMS", CHECKOUT / "build")).resolve()
STARTED_AS_ROOT = os.geteuid() == 0
USER = pwd.getpwnam("daemon") if STARTED_AS_ROOT else pwd.getpwuid(os.geteuid())

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
SANITIZER_VARIABLES = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS")
SANITIZER_REPORTS = ("ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "ThreadSanitizer", ": runtime error: ")


def is_program(path):
    return path.is_file() and os.access(path, os.X_OK)


def not_source(folder, names):
    return [name for name in names if name in (".git", "__pycache__") or Path(folder, name, "meson-info").is_dir()]


def pytest_sessionstart(session):
    # A shell starts a background job with SIGINT ignored, and every program that a test starts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stage = Path(tempfile.mkdtemp(prefix="polc-")).resolve()
    session.config.polc_stage = stage  # Ubuntu 22.04 has pytest 6, which lacks config.stash
    session.config.add_cleanup(lambda: remove_tree(stage))
    if not PROGRAMS.is_dir():
        pytest.exit(f"{PROGRAMS} does not exist: run ./dev build, or set POLC_PROGRAMS", returncode=2)
    if STARTED_AS_ROOT:
        # The checkout may be under a folder that only root can enter.
        shutil.copytree(CHECKOUT, stage / "source", symlinks=True, ignore=not_source)
        (stage / "bin").mkdir()
        for program in filter(is_program, PROGRAMS.iterdir()):
            shutil.copy(program, stage / "bin")
        with contextlib.suppress(FileNotFoundError):
            (stage / "bin/tests").mkdir()
            shutil.copy(PROGRAMS / "tests/polrt-dynamic", stage / "bin/tests")
        subprocess.run(["chown", "-R", f"{USER.pw_uid}:{USER.pw_gid}", stage], check=True)


def remove_tree(folder):
    """Tests leave folders that their owner may not enter or change."""
    subprocess.run(["chmod", "-R", "u+rwX", folder], stderr=subprocess.DEVNULL, check=False)
    shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def ordinary_user():
    """Root stays the saved user, so that pytest can write its reports. No program that a test starts inherits it."""
    if not STARTED_AS_ROOT:
        yield
        return
    groups, gid = os.getgroups(), os.getgid()
    os.setgroups([])
    os.setresgid(USER.pw_gid, USER.pw_gid, gid)
    os.setresuid(USER.pw_uid, USER.pw_uid, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(gid, gid, gid)
        os.setgroups(groups)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_setup():
    with ordinary_user():
        yield


pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup


class Stub:
    """A harmless program that records each run, to stand in for a dangerous one."""

    def __init__(self, path, marker, then):
        self.path, self.marker = path, marker
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\nprintf "%s\\n" "$*" >> {shlex.quote(str(marker))}\n{then}\n')
        path.chmod(0o755)

    @property
    def ran(self):
        return self.marker.exists()

    @property
    def calls(self):
        """The arguments of each run, joined by spaces."""
        return self.marker.read_text().splitlines() if self.ran else []


class World:
    """A user's machine in a scratch folder. `env` is the whole environment of what it runs; tests may change it."""

    def __init__(self, root, programs):
        self.root, self.programs = root, programs
        self.home, self.project, self.stubs = root / "home", root / "project", root / "stubs"
        self.tmp, self.runtime = root / "tmp", root / "run"
        self.config, self.cache, self.state = (self.home / name for name in (".config", ".cache", ".local/state"))
        for folder in (self.home, self.project, self.stubs, self.tmp, self.runtime):
            folder.mkdir(mode=0o700)
        self.knows_project = True
        self.env = {
            "PATH": f"{self.stubs}:{programs}:{SYSTEM_PATH}",
            "HOME": str(self.home),
            "USER": USER.pw_name,
            "SHELL": shutil.which("bash", path=SYSTEM_PATH),
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "TMPDIR": str(self.tmp),
            "XDG_CONFIG_HOME": str(self.config),
            "XDG_CACHE_HOME": str(self.cache),
            "XDG_STATE_HOME": str(self.state),
            "XDG_RUNTIME_DIR": str(self.runtime),
            **{name: os.environ[name] for name in SANITIZER_VARIABLES if name in os.environ},
        }

    def write(self, name, content):
        """Writes bytes as they are, or text less its common indent. A relative name is in the project."""
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def policy(self, content, name=".stonewall.yml"):
        """Writes a policy, given as YAML or as a dict."""
        text = json.dumps(content, indent=1, ensure_ascii=False) if isinstance(content, dict) else content
        return self.write(name, text)

    def without_guard_rules(self):
        """Has the floor switch off the rules against tampering, for a test of what holds when a script gets past them."""
        off = {"include": "builtin:standard/guard", "policies": [{"name": "standard/guard", "enabled": False}]}
        self.policy(off, self.config / "polc/policy.yml")

    def stub(self, name, then="", folder=None):
        """Puts a Stub first on PATH, or in `folder`. Its marker is in the project, which a sandbox leaves writable."""
        return Stub((folder or self.stubs) / name, self.project / f"{name}.ran", then)

    def launched_before(self, root):
        """Has the project at `root` count as one whose policy the user accepted, unless polrt has a record of it.

        Else each test whose policy has no walls, or exposes something, would have to accept it first. A test of that
        sets `knows_project` to False.
        """
        state = Path(self.env.get("XDG_STATE_HOME") or self.state)
        record = state / "polc/accepted" / hashlib.blake2b(os.fsencode(root), digest_size=32).hexdigest()
        has_run = any(state.glob("polc/sandbox/*.runs-*"))
        with contextlib.suppress(OSError):
            if self.knows_project and not has_run and (root / ".stonewall.yml").is_file() and not record.exists():
                command = [self.programs / "polc", "-o", "-", "--untrusted", root / ".stonewall.yml"]
                if blob := subprocess.run(command, env=self.env, capture_output=True, check=False).stdout:
                    record.parent.mkdir(parents=True, exist_ok=True)
                    record.write_bytes(blob)

    def environment(self, changes=None, launches=True):
        """`env` with some changes, where None removes a variable. It is for a launch or a hook, unless said otherwise."""
        if launches:
            self.launched_before(self.project)
        return {name: str(value) for name, value in {**self.env, **(changes or {})}.items() if value is not None}

    def run(self, *argv, input="", cwd=None, env=None, status=None, timeout=60, **options):
        """Runs a program to its end, in the project. With `status`, it must exit with that."""
        result = subprocess.run(
            [str(word) for word in argv],
            input=input,
            cwd=cwd or self.project,
            env=self.environment(env, launches=bool(re.search(r"\b(wrap|hook|setup|accept)\b", " ".join(map(str, argv))))),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
            check=False,
            **options,
        )
        assert not any(report in result.stderr for report in SANITIZER_REPORTS), result.stderr
        assert status in (None, result.returncode), f"exit {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    def polc(self, *arguments, **options):
        return self.run(self.programs / "polc", *arguments, **options)

    def polrt(self, *arguments, **options):
        return self.run(self.programs / "polrt", *arguments, **options)

    def evaluate(self, calls, policy=None, **options):
        """The answers of one `polrt eval`. A call is an input object, or a string for a command line."""
        calls = [{"tool": "exec", "command": call} if isinstance(call, str) else call for call in calls]
        lines = "".join(json.dumps(call) + "\n" for call in calls)
        result = self.polrt("eval", *(["-p", policy] if policy else []), input=lines, status=0, **options)
        answers = [json.loads(line) for line in result.stdout.split("\n")[:-1]]
        assert len(answers) == len(calls)
        return answers

    def decision(self, call, policy=None, **options):
        return self.evaluate([call], policy, **options)[0]["decision"]

    def terminal(self, *argv, cwd=None, env=None, timeout=30):
        """Starts a program on a pseudo-terminal, as a pexpect child."""
        program, *arguments = map(str, argv)
        return pexpect.spawn(
            program, arguments, cwd=cwd or self.project, env=self.environment(env), timeout=timeout, encoding="utf-8"
        )


@pytest.fixture(scope="session")
def programs(pytestconfig):
    """The folder that holds polc, polrt and their helpers."""
    return pytestconfig.polc_stage / "bin" if STARTED_AS_ROOT else PROGRAMS


@pytest.fixture(scope="session")
def source(pytestconfig):
    """The top of the source tree, for policies/, docs/ and tests/fixtures/."""
    return pytestconfig.polc_stage / "source" if STARTED_AS_ROOT else CHECKOUT


@pytest.fixture(scope="session")
def sanitized(programs):
    """Whether the programs were built with AddressSanitizer, and so are slow, large and not static."""
    return b"__asan_init" in (programs / "polc").read_bytes()


@pytest.fixture(scope="session")
def make_world(pytestconfig, programs):
    """Makes a World that lasts to the end of the run, for a fixture that several tests share."""
    return lambda: World(Path(tempfile.mkdtemp(dir=pytestconfig.polc_stage)), programs)


@pytest.fixture
def tmp_path(pytestconfig):
    """Replaces pytest's own, which belongs to whoever started the suite."""
    path = Path(tempfile.mkdtemp(dir=pytestconfig.polc_stage))
    yield path
    remove_tree(path)


@pytest.fixture
def world(tmp_path, programs):
    return World(tmp_path, programs)
