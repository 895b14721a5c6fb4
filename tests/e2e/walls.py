"""What the sandbox's tests share: running a shell line inside, on each backend."""

import contextlib
import json
import shutil
import subprocess
import sys

import pytest

LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="the Seatbelt backend has no end-to-end tests")
MECHANISMS = {"bwrap": "user-namespaces", "landlock": "landlock"}
SECRET = "hunter2"


def checks_of(world):
    return {check["name"]: check for check in json.loads(world.polrt("doctor", "--json").stdout)["checks"]}


def landlock_abi(world):
    detail = checks_of(world)["landlock"]["detail"]
    return int(detail.split()[1].rstrip(";")) if detail.startswith("ABI ") else 0


def tree(folder):
    """Every name below a folder, less git's own."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if ".git" not in path.parts)


def git(world, *arguments, cwd=None):
    return world.run("git", *arguments, cwd=cwd, status=0).stdout


def repository(world, files, folder=None):
    """Makes a git repository with these files committed."""
    folder = folder or world.project
    for role in ("AUTHOR", "COMMITTER"):
        world.env.update({f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"})
    for name, text in files.items():
        world.write(folder / name, text)
    git(world, "init", "-q", "-b", "main", cwd=folder)
    git(world, "add", "-A", cwd=folder)
    git(world, "commit", "-qm", "start", cwd=folder)
    return folder


def install(world, folder):
    """Copies the programs under test into a folder."""
    folder.mkdir(parents=True)
    for program in world.programs.glob("pol*"):
        if program.is_file():
            shutil.copy(program, folder)
    return folder


class Box:
    """`polrt wrap` on one backend."""

    available = {}

    def __init__(self, world, backend):
        self.world, self.backend = world, backend
        if not self.available:
            self.available.update(checks_of(world))
        check = self.available[MECHANISMS[backend]]
        if check["status"] != "ok":
            pytest.skip(f"{backend} does not work here: {check['detail']}")

    def command(self, *argv, options=()):
        return [self.world.programs / "polrt", "wrap", "--backend", self.backend, *options, "--", *argv]

    def run(self, *argv, options=(), **more):
        return self.world.run(*self.command(*argv, options=options), **more)

    def sh(self, line, status=0, **more):
        """What a shell line prints inside."""
        return self.run("sh", "-c", line, status=status, **more).stdout

    def refuses(self, *lines, before=":", **more):
        """Each line must fail inside. They share one launch, and what they print comes back."""
        script = "".join(f"( {line} ) 2>/dev/null && echo 'worked:' {number}\n" for number, line in enumerate(lines))
        output = self.sh(f"{before} || exit 9\n{script}echo done", **more)
        worked = [lines[int(row.split()[1])] for row in output.splitlines() if row.startswith("worked:")]
        assert not worked and output.endswith("done\n")
        assert SECRET not in output
        return output

    @contextlib.contextmanager
    def paused(self, first, then, **more):
        """Runs `first` inside, then the body outside, then `then` inside. Its `output` and `errors` come afterwards."""
        command = self.command("sh", "-c", f"{first}\necho paused; read line\n{then}", **more)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, cwd=self.world.project, env=self.world.environment(), text=True, **pipes) as run:
            try:
                assert run.stdout.readline() == "paused\n", run.communicate(timeout=30)
                yield run
                run.output, run.errors = run.communicate("\n", timeout=30)
            finally:
                run.kill()

    def leftovers(self):
        """What a launch made for itself and did not remove."""
        return [*self.world.tmp.iterdir(), *self.world.state.glob("polc/sandbox/polrt-*")]


@pytest.fixture(name="box", params=list(MECHANISMS))
def each_backend(request, world):
    return Box(world, request.param)


@pytest.fixture(name="bwrap")
def bwrap_backend(world):
    """For what Landlock alone refuses to promise, as test_sandbox_backends.py checks."""
    return Box(world, "bwrap")


@pytest.fixture(name="landlock")
def landlock_backend(world):
    return Box(world, "landlock")
