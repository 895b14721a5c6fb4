"""The `webhook` action under polrt wrap."""

import datetime
import os
import signal
from pathlib import Path

import pytest
from judging import command_rule, policies_of
from receiver import ALLOW, DENY, dead_url, receiver, webhook  # noqa: F401
from tls_server import make_certificate, reply, serving
from walls import LINUX_ONLY
from wrapping import both_channels, pending, project_stub, records, require, wait_for, wrapped


def outcomes(world):
    return [(record["decision"], record.get("approval")) for record in records(world)]


@both_channels
def test_the_server_hears_the_call_once_and_decides(world, receiver, channel):
    world.policy(policies_of(webhook(receiver.url(), "deploy *")))
    deploy = world.stub("deploy")
    with wrapped(world, "--yes", "--session", "night", *channel) as wrap:
        assert wrap.line("echo no webhook").status == 0
        assert wrap.line("deploy a && deploy b").status == 0
        receiver.replies["/hook"] = DENY
        refused = wrap.line("deploy c")
        assert wrap.finish() == "polrt: 3 calls evaluated, 1 denied, 0 logged"
    assert refused.status == 126 and "The webhook denied it: Not on a Friday" in refused.err
    assert deploy.calls == ["a", "b"]
    assert outcomes(world) == [("allow", None), ("webhook", "webhook-allowed"), ("webhook", "webhook-denied")]

    first, _ = receiver.bodies(2)
    sent = datetime.datetime.fromisoformat(first.pop("timestamp").replace("Z", "+00:00"))
    assert abs(sent - datetime.datetime.now(datetime.timezone.utc)) < datetime.timedelta(minutes=5)
    params = {"command": "deploy a && deploy b"}
    assert first == {"tool": "exec", "params": params, "agent": "wrapped", "session": "night", "policy": "p0"}


@LINUX_ONLY
@pytest.mark.parametrize("tls", [True, False], ids=["https", "http"])
def test_one_helper_serves_a_run_and_keeps_only_a_secure_connection(world, tls):
    def allow(handler):
        handler.protocol_version, handler.close_connection = "HTTP/1.1", False
        ports.append(handler.client_address[1])
        reply(body=b'{"decision": "allow"}')(handler)

    def helpers():
        children = Path(f"/proc/{wrap.process.pid}/task/{wrap.process.pid}/children").read_text().split()
        return [int(pid) for pid in children if "(polc-http) S" in Path(f"/proc/{pid}/stat").read_text()]

    ports, certificate = [], make_certificate(world.root, "hook")
    with serving(certificate if tls else None) as server:
        server.routes["/"] = allow
        world.policy(policies_of(webhook(server.url + "/", "echo *")))
        with wrapped(world, "--yes", env={"SSL_CERT_FILE": certificate}) as wrap:
            assert [wrap.line("echo a").out for _ in range(3)] == ["a\n"] * 3
            assert len(set(ports)) == (1 if tls else 3)
            wait_for(helpers)
            (first,) = helpers()
            os.kill(first, signal.SIGKILL)
            wait_for(lambda: not Path(f"/proc/{first}").exists())
            assert wrap.line("echo b").out == "b\n"
            wait_for(helpers)
            (second,) = helpers()
            assert wrap.finish() == "polrt: 4 calls evaluated, 0 denied, 0 logged"
    assert "left running" not in wrap.log and not Path(f"/proc/{second}").exists()


FAILURES = {
    "error": ((500, ALLOW), "status 500"),
    "redirect": ((307, ALLOW), "no redirect is followed"),
    "not JSON": (b"allow", "not JSON"),
    "empty": ((204, b""), "not JSON"),
    "no object": (["allow"], "not JSON"),
    "another word": ({"decision": "maybe"}, "not JSON"),
    "no string": ({"decision": True}, "not JSON"),
    "too large": ({**ALLOW, "reason": "x" * 65536}, "64 KiB"),
    "slow": (ALLOW, "timed out after 0.2 seconds"),
    "down": (ALLOW, "connect"),
}


@pytest.mark.parametrize("fail_open", [False, True], ids=["closed", "open"])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_follows_fail_open(world, receiver, dead_url, failure, fail_open):
    path = "/slow/s3cret" if failure == "slow" else "/s3cret"
    receiver.replies[path], cause = FAILURES[failure]
    url = dead_url + path if failure == "down" else receiver.url(path)
    settings = {"timeout": "200ms" if failure == "slow" else "30s", **({"fail_open": True} if fail_open else {})}
    world.policy(policies_of(webhook(url, "deploy *", **settings)))
    deploy = world.stub("deploy")

    result = world.polrt("wrap", "--yes", "sh", "-c", "deploy now", status=0 if fail_open else 126)
    assert deploy.ran == fail_open and cause in result.stderr
    assert outcomes(world) == [("webhook", "webhook-failed-open" if fail_open else "webhook-failed")]
    assert "/elsewhere" not in receiver.paths
    assert "s3cret" not in result.stderr
    # Of all that is kept, only the user's private copy of the accepted policy has the whole URL.
    telling = [file for file in world.state.rglob("*") if file.is_file() and b"s3cret" in file.read_bytes()]
    assert [(file.parent.name, file.stat().st_mode & 0o777) for file in telling] == [("accepted", 0o600)]


@pytest.mark.parametrize("reason", [7, None, "a\0b", "\x1b[2J" + "é" * 3000])
def test_an_odd_reason_is_still_a_refusal(world, receiver, reason):
    receiver.replies["/hook"] = {"decision": "DENY", "reason": reason}
    world.policy(policies_of(webhook(receiver.url(), "echo *", fail_open=True)))
    said = world.polrt("wrap", "--yes", "sh", "-c", "echo hi", status=126).stderr
    assert "The webhook denied it" in said and "\x1b" not in said and len(said) < 2000


@both_channels
def test_other_commands_go_on_while_many_wait(world, receiver, channel):
    world.policy(policies_of(webhook(receiver.url("/slow"), "deploy *", timeout="30s")))
    deploy = world.stub("deploy")
    with wrapped(world, "--yes", *channel) as wrap:
        waiting = [wrap.start("$SHELL", "-c", f"deploy {number}") for number in range(10)]
        receiver.bodies(10)
        assert wrap.line("echo hi").out == "hi\n" and not deploy.ran
        receiver.release.set()
        assert [wrap.result(number).status for number in waiting] == [0] * 10


def test_a_long_line_that_is_not_utf8_arrives(world, receiver):
    world.policy(policies_of(webhook(receiver.url(), "true *", timeout="30s")))
    world.polrt("wrap", "--yes", "sh", "-c", "true \udcff" + "\x01" * 100_000, status=0)
    assert receiver.bodies(1)[0]["params"]["command"] == "true \ufffd" + "\x01" * 100_000


def test_each_webhook_of_a_line_must_agree(world, receiver):
    world.policy(policies_of(webhook(receiver.url("/a"), "echo a"), webhook(receiver.url("/b"), "echo b")))
    with wrapped(world, "--yes") as wrap:
        assert wrap.line("echo a; echo b").status == 0
        receiver.replies["/b"] = DENY
        refused = wrap.line("echo a; echo b")
        assert (refused.status, refused.out) == (126, "") and "(p1)" in refused.err
        assert wrap.line("echo b; echo a").status == 126
    assert receiver.paths == ["/a", "/b", "/a", "/b", "/b"]


def test_a_webhook_does_not_answer_for_a_neighbour(world, receiver):
    world.policy(policies_of(webhook(receiver.url(), "echo *"), command_rule("ask", "deploy *"), command_rule("deny", "wipe *")))
    deploy = world.stub("deploy")
    with wrapped(world, "--yes") as wrap:
        assert wrap.line("echo a; wipe b").status == 126 and not receiver.requests
        line = wrap.start("$SHELL", "-c", "echo a; deploy b")
        (question,) = wait_for(lambda: pending(world))
        assert question["policy"] == "p1" and not deploy.ran
        world.polrt("approve", question["id"], status=0)
        assert wrap.result(line).status == 0
    assert outcomes(world) == [("deny", None), ("ask", "approved")]


def test_a_webhook_outranks_its_own_policy_s_ask_and_not_the_floor_s(world, receiver):
    world.policy(policies_of(webhook(receiver.url(), "deploy *"), command_rule("ask", "deploy *")))
    deploy = world.stub("deploy")
    world.polrt("wrap", "--yes", "--approval-timeout", 0, "sh", "-c", "deploy a", status=0)
    world.policy(policies_of(command_rule("ask", "deploy *")), world.config / "polc/policy.yml")
    world.polrt("wrap", "--approval-timeout", 0, "sh", "-c", "deploy b", status=126)
    assert deploy.calls == ["a"]


def test_a_script_does_not_slip_past_it(world, receiver):
    rules = [webhook(receiver.url(), "deploy *"), command_rule("deny", "deploy *")]
    world.policy(policies_of(rules))
    deploy = world.stub("deploy")
    world.write("release.sh", "deploy 'a b'\n")
    with wrapped(world, "--yes") as wrap:
        assert wrap.line("sh release.sh").status == 0
        receiver.replies["/hook"] = DENY
        assert wrap.line("sh release.sh").status == 126
        assert wrap.line(f"{deploy.path} c").status == 126
    assert deploy.calls == ["a b"]
    assert [body["params"] for body in receiver.bodies(2)] == [{"command": "deploy 'a b'"}] * 2


@pytest.mark.parametrize("commands", [[], ["*"]], ids=["no condition", "star"])
def test_a_catch_all_hears_of_lines_and_not_of_their_execs(world, receiver, commands):
    world.policy(policies_of(webhook(receiver.url(), *commands)))
    world.write("release.sh", "ls; ls\n")
    world.polrt("wrap", "--yes", "sh", "-c", "sh release.sh", status=0)
    assert len(receiver.requests) == 1


def test_monitor_mode_asks_no_webhook(world, receiver):
    world.policy(policies_of(webhook(receiver.url(), "echo *")))
    result = world.polrt("wrap", "--yes", "--mode", "monitor", "sh", "-c", "echo hi", status=0)
    assert "1 would have needed approval" in result.stderr and not receiver.requests


@pytest.mark.parametrize("ending", ["exit", "interrupt"])
def test_a_wait_that_is_cut_short_does_not_fail_open(world, receiver, ending):
    world.policy(policies_of(webhook(receiver.url("/slow"), "deploy *", timeout="30s", fail_open=True)))
    deploy = world.stub("deploy")
    with wrapped(world, "--yes") as wrap:
        wrap.start("$SHELL", "-c", "deploy now")
        receiver.bodies(1)
        if ending == "interrupt":
            os.killpg(wrap.process.pid, signal.SIGINT)
            wrap.process.wait(20)
    assert outcomes(world) == [("webhook", "abandoned")] and not deploy.ran


@pytest.mark.parametrize("walls", [{"project": {"hidden": [".env"]}}, {"network": {"allowed": []}}], ids=["files", "network"])
def test_it_works_from_inside_the_walls(world, receiver, walls):
    require(world)
    world.policy(policies_of(webhook(receiver.url(), "deploy *"), **walls))
    deploy = project_stub(world, "deploy")
    world.polrt("wrap", "--yes", "sh", "-c", "deploy now", status=0)
    assert deploy.ran and len(receiver.requests) == 1
