"""For tests of checkpoints: a stand-in agent, and a picture of a project to compare with."""

import contextlib
import json
import os
import shlex
import stat
import subprocess
from pathlib import Path

from starter import start
from walls import git

AGENT = 'while IFS= read -r line; do bash -c "$line" </dev/null 2>&1; echo "=$?"; done'


def picture(folder, skip=()):
    """Each name's mode and its bytes or target."""
    found = {}

    def add(path, name):
        status = os.lstat(path)
        mode, content = status.st_mode, None
        closed = not stat.S_ISLNK(mode) and mode & 0o500 != 0o500 and (stat.S_ISDIR(mode) or not mode & 0o400)
        if closed:
            os.chmod(path, stat.S_IMODE(mode) | 0o500)
        if stat.S_ISLNK(mode):
            content = os.readlink(path)
        elif stat.S_ISREG(mode):
            with open(path, "rb") as file:
                content = file.read()
        elif stat.S_ISDIR(mode):
            for child in os.listdir(path):
                if child not in skip:
                    add(os.path.join(path, child), os.path.join(name, child))
        if closed:
            os.chmod(path, stat.S_IMODE(mode))
        found[name] = (oct(mode), content)

    add(str(folder), "")
    return found


class Agent:
    """A wrap that runs each line that it is given as a command line of its own."""

    def __init__(self, world, *options, env=None):
        script = world.stubs / "agent"
        script.write_text(f"#!/bin/sh\n{AGENT}\n")
        script.chmod(0o755)
        self.errors = world.root / f"errors-{id(self)}"
        with open(self.errors, "w") as errors:
            self.process = subprocess.Popen(
                [world.programs / "polrt", "wrap", *options, "--", script], cwd=world.project, env=world.environment(env),
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8", errors="surrogateescape",
            )

    def send(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def run(self, line, status=0):
        self.send(line)
        output = ""
        while not (got := self.process.stdout.readline()).startswith("="):
            assert got, self.errors.read_text()
            output += got
        assert status in (None, int(got[1:])), f"{line}: {output}"
        return output

    def end(self):
        self.process.stdin.close()
        self.process.stdout.close()
        self.process.wait(timeout=60)
        return self.errors.read_text(errors="replace")


def run(world, *lines, options=("--mode", "monitor"), env=None):
    """One run of these lines. Returns what polrt said."""
    agent = Agent(world, *options, env=env)
    for line in lines:
        agent.run(line)
    return agent.end()


def changes(world, *arguments, **more):
    return json.loads(world.polrt("changes", "--json", *arguments, status=0, **more).stdout)


def runs(world, **more):
    return [json.loads(line) for line in world.polrt("runs", "--json", status=0, **more).stdout.splitlines()]


def undo(world, *arguments, status=0, **more):
    """Each name's action."""
    result = world.polrt("undo", "--json", "--yes", *arguments, status=status, **more)
    return {item["path"]: item["action"] for item in json.loads(result.stdout)["items"]}


def history(world):
    (folder,) = world.state.glob("polc/projects/*/history-v1")
    return folder


def keepers(world):
    """The processes that hooks have left in this world."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if b"\0hook\0" in (process / "cmdline").read_bytes() and bytes(world.home) in (process / "environ").read_bytes():
                found.append(int(process.name))
    return found


def lived_in(world):
    """A repository with all that a day's work leaves in one."""
    start(world, {"src/app.c": "int main;\n", "src/util.c": "int util;\n", "run.sh": "#!/bin/sh\n",
                  ".gitignore": ".env\n*.db\nbuild/\nnode_modules/\n*.bin\n"})
    git(world, "branch", "feature")
    world.write("src/app.c", "stashed\n")
    git(world, "stash", "-q")
    world.write("src/util.c", "staged\n")
    git(world, "add", "src/util.c")
    world.write("src/util.c", "staged, and then changed\n")
    world.write("notes.txt", "untracked\n")
    world.write("local.db", b"\0\1\2" * 1000)
    (world.project / "run.sh").chmod(0o751)
    (world.project / "empty").mkdir()
    (world.project / "link").symlink_to("src/app.c")


def quoted(name):
    """One word on one line, whatever its bytes."""
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(name)) + "'" if not name.isalnum() else shlex.quote(name)
