"""With hooks alone, the process that watches a large project between calls."""

import json
import os
import random
import shutil
import signal

import pytest
from hooking import call, decide
from undoing import changes, history, keepers, lived_in, picture, runs, undo
from walls import LINUX_ONLY
from wrapping import records, wait_for

pytestmark = LINUX_ONLY


def before_tool(world, line, **options):
    event = json.dumps(call(world, "claude", "exec", line))
    result = world.polrt("hook", "claude", "--mode", "monitor", input=event, status=0, **options)
    return result.stderr


def tool(world, line, **options):
    """Returns what the hooks said."""
    said = before_tool(world, line, **options)
    world.run("bash", "-c", line, status=0)
    event = json.dumps(call(world, "claude", "exec", line, response="done"))
    return said + world.polrt("hook", "claude", input=event, status=0, **options).stderr


def kill_keepers(world):
    for pid in keepers(world):
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not keepers(world))


@pytest.fixture
def large(world):
    if world.run("stat", "-f", "-c", "%T", ".").stdout.strip() not in ("ext2/ext3", "btrfs", "xfs", "tmpfs", "overlayfs", "zfs"):
        pytest.skip("no keeper starts on this kind of file system")
    lived_in(world)
    for number in range(1000):
        world.write(f"many/{number % 10}/{number}.txt", f"{number}\n")
    yield world
    kill_keepers(world)


def test_a_small_project_gets_none(world):
    lived_in(world)
    tool(world, "echo x > new.txt")
    assert [step["command"] for step in changes(world)["steps"]] == ["echo x > new.txt"] and not keepers(world)


def test_later_hooks_look_at_no_file_of_the_project(large):
    def looks():
        event = json.dumps(call(large, "claude", "exec", "make"))
        traced = large.run("strace", "-qq", large.programs / "polrt", "hook", "claude", input=event, env={"LSAN_OPTIONS": "detect_leaks=0"})
        if "PTRACE" in traced.stderr:
            pytest.skip(f"strace cannot trace here: {traced.stderr}")
        return traced.stderr.count('.txt"')

    assert looks() > 1000 and looks() == 0
    assert len(keepers(large)) == 1
    assert decide(large, "claude", "read", "notes.txt") == "allow"
    assert [record["step"] for record in records(large)] == [1, 2, 2]


@pytest.mark.parametrize("seed", range(2))
def test_going_back_to_any_step_is_exact_whatever_becomes_of_the_keeper(large, seed):
    chance, pictures, had_keeper = random.Random(seed), [], 0
    for step in range(12):
        a, b = (f"many/{chance.randrange(10)}" for _ in "ab")
        line = chance.choice([
            f"mkdir -p {a}; echo {step} >> {a}/{step}.txt", f"rm -rf {a}", f"mv {a} many/moved{step} || true",
            f"mkdir -p {a}/x/y; echo {step} > {a}/x/y/z; ln -sf ../{b} {a}/link", f"chmod 700 {a} || true",
            f"echo {step} > notes.txt; git add notes.txt", "sed -i s/1/2/ many/*/1*.txt",
        ])
        pictures.append(picture(large.project))
        tool(large, line)
        had_keeper += len(keepers(large))
        event = chance.randrange(6)
        if event == 0:
            kill_keepers(large)
        elif event == 1:
            changes(large)
    assert had_keeper == 12 and len(list(history(large).glob("keeper*"))) == 1
    (run,) = runs(large)
    for step in (9, 4, 1):
        undo(large, run["run"], "--to", str(step), "--force")
        assert picture(large.project) == pictures[step - 1]


def test_your_own_edits_are_kept_and_a_session_goes_on_after_an_undo(large):
    tool(large, "true")
    tool(large, "echo x > new.txt")
    large.write("many/1/1.txt", "mine\n")
    mine = picture(large.project)
    before_tool(large, "./tidy.sh")
    shutil.rmtree(large.project / "many")
    (keeper,) = keepers(large)
    undo(large, "--to", "4")
    assert picture(large.project) == mine

    tool(large, "rm many/2/2.txt")
    assert changes(large)["steps"][-1]["changes"][0]["path"] == "many/2/2.txt" and keepers(large) == [keeper]


def test_a_change_by_a_name_outside_is_seen(large):
    os.link(large.project / "notes.txt", large.tmp / "notes")
    tool(large, "true")
    tool(large, "true")
    tool(large, f"echo more >> {large.tmp}/notes")
    assert [change["path"] for change in changes(large)["steps"][-1]["changes"]] == ["notes.txt"]


def test_it_says_what_git_may_discard_and_its_warnings_reach_the_hook(large):
    small = {"env": {"POLRT_HISTORY_MB": 1}}
    tool(large, "true", **small)
    assert keepers(large) and decide(large, "claude", "exec", "git reset --hard", **small) == "allow"
    assert "no checkpoint covers big (the store is full)" in tool(large, "head -c 3000000 /dev/urandom > big", **small)
    assert decide(large, "claude", "exec", "git clean -fd", **small) == "ask"


def test_two_sessions_have_one_each(large):
    for session in ("one", "two", "one", "two"):
        large.polrt("hook", "claude", input=json.dumps(call(large, "claude", "exec", session, session=session)), status=0)
        large.write(session, os.urandom(8))
        assert [step["command"] for step in changes(large)["steps"]][-1] == session
    assert len(keepers(large)) == 2 and len(runs(large)) == 2


@pytest.mark.parametrize("gone", ["project", "store", "agent"])
def test_it_ends_by_itself(large, gone):
    event = large.write(large.root / "event", json.dumps(call(large, "claude", "exec", "make")))
    agent = shutil.copy(shutil.which("dash") or shutil.which("bash"), large.stubs / "claude")
    terminal = large.terminal(agent, "-c", f"polrt hook claude < {event}; echo ready; read line")
    terminal.expect("ready")
    assert len(keepers(large)) == 1
    if gone == "agent":
        terminal.sendline()
    else:
        shutil.rmtree(large.project if gone == "project" else history(large))
    wait_for(lambda: not keepers(large))
    assert not list(large.state.glob("polc/projects/*/history-v1/keeper*"))
    terminal.close()


def test_a_store_that_was_removed_is_made_again(large):
    tool(large, "true")
    shutil.rmtree(history(large))
    tool(large, "rm notes.txt")
    assert undo(large) == {"notes.txt": "restore"}
