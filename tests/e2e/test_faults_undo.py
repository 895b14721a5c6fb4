"""Whatever fails in a hook, a keeper or an undo, no work is lost unsaid."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from faults import UNLESS_IT_HANGS, sweep  # noqa: F401
from hooking import call, outcome
from judging import command_rule, policy_of
from undoing import history, keepers, picture, runs
from walls import LINUX_ONLY
from wrapping import wait_for

pytestmark = LINUX_ONLY

BUILD = "rm -rf made; mkdir -p src; echo a > src/a.c; ln -sfn src link; echo old > notes.txt; : > run.sh; chmod 755 run.sh"
WRECK = "rm -rf src link; echo new > notes.txt; mkdir -p made/deep; echo x > made/deep/x; chmod 600 run.sh"


class Project:
    """Each attempt is a session of its own, which starts from the same files."""

    def __init__(self, world):
        self.world, self.sessions = world, itertools.count()
        world.policy(policy_of(command_rule("deny", "zap *")))
        self.polrt = world.programs / "polrt"

    def begin(self):
        self.world.run("sh", "-c", BUILD, status=0)
        self.session, self.before = f"s{next(self.sessions)}", picture(self.world.project, skip=["many"])

    def hook(self, line, start=None, **more):
        event = json.dumps(call(self.world, "claude", "exec", line, session=self.session, **more))
        return self.world.run(*UNLESS_IT_HANGS, *(start or [self.polrt]), "hook", "claude", input=event)

    def wreck(self):
        self.world.run("sh", "-c", WRECK, status=0)
        return self.hook(WRECK, response="done")

    def is_restored(self):
        return picture(self.world.project, skip=["many"]) == self.before


def decision(result):
    return outcome("claude", result.returncode, result.stdout, result.stderr).decision


def test_a_hook_never_lets_through_what_it_would_deny(world, sweep):
    project = Project(world)
    project.begin()
    assert decision(project.hook("make")) == "allow"

    def check(result):
        assert decision(result) == "deny"

    assert sweep.attempts(project.polrt, lambda start: project.hook("zap it", start), check) > 0


def test_what_a_hook_allows_can_be_undone_or_it_says_so(world, sweep):
    project, undone = Project(world), []

    def attempt(start):
        project.begin()
        return project.hook(WRECK, start)

    def check(result):
        if decision(result) == "allow":
            project.wreck()
            world.polrt("undo", "--yes")
            undone.append(project.is_restored())
            assert undone[-1] or "checkpoint" in result.stderr

    sweep.attempts(project.polrt, attempt, check)
    assert sum(undone) > 3


def test_a_keeper_that_fails_leaves_the_work_to_the_hooks(world, sweep):
    project, undone = Project(world), []
    for number in range(1000):
        world.write(f"many/{number}", "")

    def attach(start, keeper):
        tracer = subprocess.Popen([*start[:-1], "-p", str(keeper)], stderr=subprocess.PIPE, text=True)
        wait_for(lambda: tracer.poll() is not None or "TracerPid:\t0\n" not in Path(f"/proc/{keeper}/status").read_text())
        if tracer.poll():
            pytest.skip(f"strace cannot attach here: {tracer.stderr.read()}")
        return tracer

    def attempt(start):
        """The keeper is a fork of the first hook, and goes on with its count of allocations."""
        project.begin()
        traced = start[0] == "strace"
        first = project.hook("true", None if traced else start)
        tracers = [attach(start, keeper) for keeper in keepers(world) if traced]
        assert tracers or not traced
        results = [first, project.hook(WRECK), project.wreck()]
        for keeper in keepers(world):
            os.kill(keeper, signal.SIGKILL)
        wait_for(lambda: not keepers(world))
        for tracer in tracers:
            tracer.communicate()
        assert decision(results[1]) == "allow"
        return subprocess.CompletedProcess([], first.returncode, "", "".join(result.stderr for result in results))

    def check(result):
        said = world.polrt("undo", "--yes")
        undone.append(project.is_restored())
        assert undone[-1] or "checkpoint" in result.stderr, repr(said.stdout + said.stderr)

    sweep.attempts(project.polrt, attempt, check)
    assert sum(undone) > 10


def test_an_undo_that_fails_says_so_and_can_be_repeated(world, sweep):
    project = Project(world)

    def prepare():
        project.begin()
        project.hook(WRECK)
        project.wreck()
        project.run = runs(world)[0]["run"]

    def check(result):
        assert result.returncode in (0, 1)
        if not project.is_restored():
            assert (result.returncode == 1 and result.stderr + result.stdout) or "\n  keep " in result.stdout, repr(result.stdout)
            world.polrt("undo", "--yes", project.run, status=0)
            assert project.is_restored()

    assert sweep([project.polrt, "undo", "--yes"], prepare, check) > 10


def test_dropping_an_old_run_costs_no_other(world, sweep):
    project = Project(world)
    for text in ("oldest", "only this run has it"):
        project.begin()
        world.write("src/b.c", text)
        project.hook(WRECK)
        project.wreck()
    wanted, _ = (run["run"] for run in runs(world))
    world.write("other", "")
    project.begin()
    project.hook("true", response="done")
    old = min(history(world).glob("runs/*"))
    os.utime(old, (0, 0))
    old.rename(old.with_name(re.sub(r"^\d+", lambda found: "0" * len(found[0]), old.name)))
    saved = shutil.copytree(world.state, world.root / "saved", symlinks=True)
    project.session, dropped = "new", []

    def attempt(start):
        shutil.rmtree(world.state)
        shutil.copytree(saved, world.state, symlinks=True)
        return project.hook("true", start)

    def check(_):
        dropped.append(not list(history(world).glob("runs/000*")))
        assert "only this run has it" in world.polrt("changes", "--diff", wanted).stdout

    sweep.attempts(project.polrt, attempt, check)
    assert sum(dropped) > 3
