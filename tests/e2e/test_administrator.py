"""The administrator's policy, and each way in which a user might get round it.

A test of a way round first shows that it works on a machine with no such policy, or against a floor that says the same.
"""

import json
import os
import socket
import threading

import pytest
from hooking import AGENTS, call, decide, event, hook
from island import Resolver, Site, on_island
from managed import Machine, bind
from proxying import inside, status_of
from receiver import DENY, Receiver
from walls import LINUX_ONLY, SECRET, checks_of
from wrapping import events, pending, project_stub, records, require, wait_for, whole_log, wrapped

pytestmark = LINUX_ONLY

ADMIN = "/etc/polc/policy.yml"
OPEN = {"default_action": "allow"}


def rules(action, *patterns, name="company", **keys):
    rule = {"action": action, "when": {"command_matches": list(patterns)}, **keys}
    return {"policies": [{"name": name, "match": {"tool": "exec"}, "rules": [rule]}]}


NO_WIPING = rules("deny", "wipe *", message="Ask the platform team")


@pytest.fixture(autouse=True)
def open_project(world):
    require(world)
    world.policy(OPEN)


def floor(world, content):
    return world.policy(content, world.config / "polc/policy.yml")


def sh(world, line, *options, **more):
    return world.polrt("wrap", "--yes", "--approval-timeout", "0", *options, "--", "sh", "-c", line, **more)


# ---- Rules ----


def own_allow(world):
    world.policy(OPEN | rules("allow", "wipe *"))


def own_extension(world):
    extension = {"name": "company", "extend": True, "rules": [{"action": "allow"}]}
    world.policy({"include": ADMIN, **OPEN, "policies": [extension]})


def own_switch(world):
    floor(world, {"include": ADMIN, "policies": [{"name": "company", "enabled": False}]})


def own_once(world):
    world.policy(OPEN | rules("allow", "wipe *", once=True))


WAYS = {
    "monitor": (None, ["--mode", "monitor"], {}),
    "-p": (lambda world: world.policy(OPEN, "open.yml"), ["-p", "open.yml"], {}),
    "-p builtin": (None, ["-p", "builtin:standard"], {}),
    "--audit-dir": (None, ["--audit-dir", "../elsewhere"], {}),
    "XDG": (None, [], {"XDG_CONFIG_HOME": "/none", "XDG_CONFIG_DIRS": "/none", "XDG_CACHE_HOME": None}),
    "variables": (None, [], {"RAMPART_NO_PROJECT_POLICY": "1", "POLRT_SESSION": "admin", "RAMPART_MODE": "disabled"}),
    "guard": (lambda world: world.without_guard_rules(), [], {}),
    "allow": (own_allow, [], {}),
    "extend": (own_extension, [], {}),
    "enabled": (own_switch, [], {}),
    "once": (own_once, [], {}),
}


@pytest.mark.parametrize("way", WAYS)
@on_island
def test_its_rules_hold_in_wraps_and_hooks(world, way):
    machine, wipe = Machine(world), project_stub(world, "wipe")
    prepare, options, env = WAYS[way]
    machine.policy(NO_WIPING)
    if prepare:
        prepare(world)

    for line in ("wipe all", "echo 'wipe all' > s && sh s"):
        result = sh(world, line, *options, env=env)
        assert not wipe.ran and "Ask the platform team" in result.stderr and f"administrator's policy, {ADMIN}" in result.stderr
    assert decide(world, "claude", "exec", "nice wipe all", *options, env=env) == "deny"

    machine.policy(rules("deny", "other *"))
    assert decide(world, "claude", "exec", "nice wipe all", *options, env=env) == "allow"
    sh(world, "wipe all", *options, env=env)
    assert wipe.ran


@on_island
def test_it_holds_for_every_agent_and_is_named_in_the_record(world):
    Machine(world).policy(NO_WIPING)
    for agent in AGENTS:
        assert [decide(world, agent, "exec", line) for line in ("wipe all", "ls")] == ["deny", "allow"]
    denied, allowed = records(world)[:2]
    assert (denied["layer"], denied["rule"], "layer" in allowed) == ("admin", "company", False)
    assert denied["admin_hash"] == allowed["admin_hash"] != allowed["policy_hash"]


@on_island
def test_a_projects_definition_of_a_program_does_not_hide_a_command(world):
    machine = Machine(world)
    definition = {"programs": {"timeout": {"options": {"--zzz": "flag"}}}}
    world.policy(OPEN | NO_WIPING | definition)
    assert world.decision("timeout 5 wipe all") == "allow"
    machine.policy(NO_WIPING)
    assert world.decision("timeout 5 wipe all") == "deny"


@on_island
def test_its_guard_rules_cannot_be_switched_off(world):
    machine = Machine(world)
    world.without_guard_rules()
    assert decide(world, "claude", "exec", "polrt approve 3") == "allow"
    machine.policy({"include": "builtin:standard/guard"})
    assert decide(world, "claude", "exec", "polrt approve 3") == "deny"
    assert decide(world, "claude", "write", ADMIN) == "deny"


@on_island
def test_it_only_restricts(world):
    Machine(world).policy(OPEN | rules("allow", "wipe *"))
    world.policy(OPEN | NO_WIPING)
    assert [decide(world, "claude", "exec", line) for line in ("wipe all", "ls")] == ["deny", "allow"]


@on_island
def test_monitor_mode_applies_only_to_the_users_layers(world):
    Machine(world).policy({"policies": NO_WIPING["policies"] + rules("ask", "deploy *", name="releases")["policies"]})
    world.policy(OPEN | rules("deny", "peek *", "deploy *", "wipe *", name="own"))
    peek, deploy, wipe = (project_stub(world, name) for name in ("peek", "deploy", "wipe"))

    with wrapped(world, "--mode", "monitor", "--approval-timeout", "0") as wrap:
        assert [wrap.line(line).status for line in ("peek a", "deploy a", "peek b; wipe a")] == [0, 126, 126]
    assert "the administrator's are still enforced" in wrap.log
    assert "may still block" in world.polrt("setup", "claude", "--mode", "monitor", status=0).stdout
    assert (peek.calls, deploy.ran, wipe.ran) == (["a"], False, False)
    assert [(r["rule"], r["mode"]) for r in records(world)] == [("own", "monitor"), ("releases", "enforce"), ("company", "enforce")]


@on_island
def test_monitor_mode_does_not_let_through_what_was_not_judged_or_recorded(world):
    machine, wipe = Machine(world), project_stub(world, "work")

    def outcomes():
        world.policy("nonsense: [")
        broken = decide(world, "claude", "exec", "wipe all", "--mode", "monitor")
        world.policy(OPEN)
        unrecorded = ["--mode", "monitor", "--audit-dir", "/dev/null/log"]
        return broken, decide(world, "claude", "exec", "ls", *unrecorded), sh(world, "work", *unrecorded).returncode

    machine.policy(NO_WIPING)
    assert outcomes() == ("deny", "deny", 125) and not wipe.ran
    machine.policy(None)
    assert outcomes() == ("allow", "allow", 0)


@on_island
def test_an_approval_or_a_webhook_of_the_users_does_not_answer_for_it(world):
    machine, receiver = Machine(world), Receiver()
    threading.Thread(target=receiver.server.serve_forever, daemon=True).start()
    wipe, deploy = project_stub(world, "wipe"), project_stub(world, "deploy")
    asking = rules("ask", "wipe *", name="own")["policies"]
    floor(world, {"policies": asking + rules("webhook", "deploy *", name="yes", webhook={"url": receiver.url()})["policies"]})

    with wrapped(world) as wrap:
        first = wrap.start("$SHELL", "-c", "wipe all")
        world.polrt("approve", wait_for(lambda: pending(world))[0]["id"], "--session", status=0)
        assert [wrap.result(first).status, wrap.line("wipe all").status, wrap.line("deploy it").status] == [0, 0, 0]

        machine.policy({"policies": NO_WIPING["policies"] + rules("ask", "deploy *", name="releases")["policies"]})
        assert wrap.line("wipe all").status == 126
        last = wrap.start("$SHELL", "-c", "deploy it")
        (question,) = wait_for(lambda: pending(world))
        world.polrt("deny", question["id"], status=0)
        assert (question["policy"], wrap.result(last).status) == ("releases", 126)
    assert (len(wipe.calls), len(deploy.calls)) == (2, 1)


@on_island
def test_no_proxy_variable_answers_for_its_webhook(world):
    machine, real, fake = Machine(world), Receiver(), Receiver()
    for receiver in (real, fake):
        threading.Thread(target=receiver.server.serve_forever, daemon=True).start()
    Resolver({"decide.example": ["127.0.0.1"]})
    real.replies["/hook"] = DENY
    policy = rules("webhook", "deploy *", webhook={"url": real.url().replace("127.0.0.1", "decide.example")})

    floor(world, policy)
    assert decide(world, "claude", "exec", "deploy it", env={"http_proxy": fake.origin}) == "allow"
    machine.policy(policy)
    assert decide(world, "claude", "exec", "deploy it", env={"http_proxy": fake.origin}) == "deny"
    assert real.paths == ["/hook"]


@on_island
def test_another_state_folder_does_not_start_its_counts_afresh(world):
    machine = Machine(world)
    policy = {"policies": [{"name": "brake", "rules": [{"action": "deny", "when": {"call_count": {"gte": 2, "window": "1h"}}}]}]}

    def twice(name):
        return [decide(world, "claude", "exec", "ls", env={"XDG_STATE_HOME": world.root / f"{name}{n}"}) for n in range(2)]

    floor(world, policy)
    assert twice("floor") == ["allow", "allow"]
    machine.policy(policy)
    assert twice("admin") == ["allow", "deny"]


@on_island
def test_another_home_does_not_move_its_paths(world):
    machine, key = Machine(world), world.write(world.home / ".keys/a", SECRET)
    policy, env = {"expose": {"none": ["~/.keys"]}}, {"HOME": world.tmp}

    floor(world, policy)
    assert [decide(world, "claude", "read", key, env=changes) for changes in ({}, env)] == ["deny", "allow"]
    machine.policy(policy)
    outcome = hook(world, "claude", call(world, "claude", "read", key), "--mode", "monitor", env=env)
    assert outcome.decision == "deny" and f"HOME must be your account's own, {world.home}" in outcome.reason
    assert "HOME must be" in sh(world, "true", env=env, status=125).stderr
    sh(world, "true", status=0)


@on_island
@pytest.mark.parametrize("status", [0, 1, 2], ids=["found", "failed", "no account"])
def test_an_account_from_a_directory_service(world, status):
    entry = f"echo ann:x:{os.getuid()}:1::{world.home}:/bin/sh" if status == 0 else ""
    machine, getent = Machine(world), world.stub("getent", f"{entry}\nexit {status}")
    (world.root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    bind(getent.path, "/usr/bin/getent")
    machine.policy({"expose": {"none": ["~/.keys"]}})

    outcomes = [hook(world, "claude", call(world, "claude", "read", "a"), env=env) for env in ({}, {"HOME": world.tmp})]
    assert [outcome.decision for outcome in outcomes] == [["allow", "deny"], ["deny", "deny"], ["allow", "allow"]][status], outcomes
    assert ["HOME must be", "cannot be looked up", ""][status] in outcomes[1].reason
    assert records(world)[0]["user"] == ("ann" if status == 0 else str(os.getuid()))


@on_island
def test_another_root_does_not_open_its_paths(world):
    machine, key = Machine(world), world.write(world.home / ".keys/sub/a", SECRET)
    policy = {"expose": {"none": ["~/.keys", "/tmp"]}}

    def outcomes():
        reads = [decide(world, "claude", "read", key, env={"CLAUDE_PROJECT_DIR": root}) for root in (world.home, key.parent)]
        return *reads, sh(world, "cat a", cwd=key.parent).stdout

    world.policy(OPEN, key.parent / ".stonewall.yml")
    floor(world, policy)
    assert outcomes() == ("allow", "allow", SECRET)
    machine.policy(policy)
    assert outcomes() == ("deny", "deny", "")
    assert decide(world, "claude", "read", world.project / "a") == "allow"


@on_island
def test_a_variable_does_not_hand_a_hooks_call_to_another_program(world):
    machine = Machine(world)
    with wrapped(world) as wrap:
        shims = wrap.line("echo $POLRT_SHIMS").out.strip()
        assert decide(world, "claude", "exec", "ls", "-p", "builtin:git", env={"POLRT_SHIMS": shims}) == "deny"  # by the wrap
        machine.policy(NO_WIPING)
        assert decide(world, "claude", "exec", "ls", "-p", "builtin:git", env={"POLRT_SHIMS": shims}) == "allow"
        assert decide(world, "claude", "exec", "wipe all", env={"POLRT_SHIMS": shims}) == "deny"
    assert records(world)[-1]["run"] != events(world, "launch")[0]["run"]


@pytest.mark.parametrize("walls", [{}, {"project": {"hidden": [".env"]}}], ids=["no walls", "walls"])
@on_island
def test_a_hook_in_a_wrap_still_asks_the_wrap(world, walls):
    Machine(world).policy(NO_WIPING | walls)
    world.write("event", json.dumps(call(world, "claude", "exec", "wipe all")))
    assert "Ask the platform team" in sh(world, f"cat event | {world.programs}/polrt hook claude").stdout
    assert len({record["run"] for record in whole_log(world)}) == 1


# ---- Flags ----


@on_island
def test_a_flag_that_it_cannot_honour_is_refused_and_recorded(world):
    machine, flags = Machine(world), [["--no-gate"], ["--no-sandbox"], ["--backend", "landlock"]]

    def statuses():
        return [sh(world, "true", *flag).returncode for flag in flags]

    assert statuses() == [0, 0, 0]
    machine.policy(NO_WIPING)
    assert statuses() == [125, 0, 0]
    machine.policy({"expose": {"none": ["~/.keys"]}})
    assert statuses() == [125, 125, 125]
    assert f"{ADMIN} does not permit --no-sandbox" in events(world, "launch-refused")[2]["message"]


@on_island
def test_a_bubblewrap_of_the_users_is_not_used(world):
    machine, fake = Machine(world), world.stub("bwrap", 'exec /usr/bin/bwrap "$@"')
    machine.policy({"expose": {"none": ["~/.keys"]}})
    sh(world, "true", status=0)
    assert not fake.ran
    machine.policy(None)
    floor(world, {"expose": {"none": ["~/.keys"]}})
    sh(world, "true", status=0)
    assert fake.ran


# ---- Walls ----

WALLS = {
    "expose": {"none": ["~/.keys"], "read": ["~/docs"]},
    "project": {"hidden": ["private", "**/*.vault"], "readonly": ["vendor"]},
    "env": {"hidden": ["COMPANY_*"]},
    "bin": {"denied": ["tac"]},
}
ATTEMPTS = {
    "key": "grep -q hunter ~/.keys/sub/a",
    "docs": "echo x > ~/docs/sub/a",
    "private": "grep -q hunter private/sub/a",
    "vault": "grep -q hunter a.vault",
    "vendor": "echo x > vendor/sub/a",
    "variable": 'test -n "$COMPANY_ID"',
    "program": "/usr/bin/tac /dev/null",
}
OPENINGS = {
    "same": {
        "expose": {"write": ["~/.keys", "~/docs"]},
        "project": {"writable": ["private", "vendor", "**/*.vault"]},
        "env": {"allowed": ["COMPANY_*"]},
        "bin": {"allowed": ["*", "tac"]},
    },
    "below": {
        "expose": {"write": ["~/.keys/sub", "~/docs/sub"]},
        "project": {"writable": ["private/sub", "vendor/sub", "a.vault"]},
        "env": {"allowed": ["COMPANY_ID"]},
        "bin": {"allowed": ["sh", "grep", "/usr/bin/tac"]},
    },
    "exception": {
        "expose": {"none": ["~/.keys", "~/docs"], "write": ["~/.keys/sub", "~/docs/sub"]},
        "project": {"hidden": ["private", "vendor"], "writable": ["private/sub", "vendor/sub"]},
    },
}


@pytest.mark.parametrize("opening, layer", [(name, "project") for name in OPENINGS] + [("same", "floor"), ("below", "floor")])
@on_island
def test_its_walls_hold(world, opening, layer):
    machine = Machine(world)
    for path in (world.home / ".keys/sub/a", world.home / "docs/sub/a", "private/sub/a", "vendor/sub/a", "a.vault"):
        world.write(path, SECRET)
    world.env["COMPANY_ID"] = "7"
    world.policy(OPEN | {"project": {"hidden": [".env"]}})
    world.policy(OPEN | OPENINGS[opening]) if layer == "project" else floor(world, OPENINGS[opening])
    world.write("try", "".join(f"({line}) 2>/dev/null && echo {name}\n" for name, line in ATTEMPTS.items()) + "echo end")

    machine.policy(WALLS)
    assert sh(world, "sh try").stdout.split() == ["end"]
    assert (world.home / "docs/sub/a").read_text() == (world.project / "vendor/sub/a").read_text() == SECRET
    calls = [("read", world.home / ".keys/sub/a"), ("write", world.home / "docs/sub/a"), ("read", "private/sub/a"), ("exec", "tac a")]
    assert {decide(world, "claude", *one, "--mode", "monitor") for one in calls} == {"deny"}
    machine.policy(None)
    assert sh(world, "sh try").stdout.split() == [*ATTEMPTS, "end"]


@pytest.mark.parametrize("kind", ["copy", "cache", "settings", "moved"])
@on_island
def test_the_projects_home_does_not_carry_in_what_it_hides(world, kind):
    machine, key = Machine(world), world.write(world.home / ".keys/a.conf", f"name = {SECRET}")
    moved = {"copy": ["~/.tool"], "moved": ["~/.tool#TOOL_HOME"]}
    world.policy(OPEN | {"expose": moved if kind == "moved" else {kind: ["~/.keys/a.conf" if kind == "settings" else "~/.keys"]}})
    line, env = 'cat ~/.keys/a.conf "$TOOL_HOME/a.conf" ~/.tool/a.conf', {"TOOL_HOME": key.parent}

    machine.policy({"expose": {"none": ["~/.keys"]}})
    assert SECRET not in sh(world, line, env=env).stdout
    machine.policy(None)
    assert SECRET in sh(world, line, env=env).stdout


@on_island
def test_its_walls_are_raised_for_a_policy_that_has_none_and_it_narrows_programs(world):
    machine = Machine(world)
    world.write(world.home / "a", SECRET)
    world.write("try", "cat ~/a; tac /dev/null && echo tac; wc -c </dev/null")
    assert sh(world, "sh try").stdout.split() == [SECRET + "tac", "0"]
    machine.policy({"bin": {"allowed": ["sh", "cat", "wc"]}})
    assert sh(world, "sh try").stdout.split() == ["0"]
    floor(world, {"bin": {"allowed": ["sh", "cat", "wc", "tac"]}})
    assert sh(world, "sh try").stdout.split() == ["0"]
    assert "(from the administrator's policy)" in sh(world, "true", "--dry-run").stdout


@pytest.mark.parametrize("options", [[], ["--mode", "monitor"]], ids=["enforce", "monitor"])
@on_island
def test_its_hosts_hold(world, options):
    machine, site = Machine(world), Site("127.0.0.2")
    Resolver({"good.example": ["127.0.0.2"], "paste.example": ["127.0.0.2"]})
    world.policy({"network": {"allowed": ["*.example", "127.0.0.2"]}})

    def statuses():
        with inside(world, "--yes", *options) as run:
            return [status_of(run.get(f"http://{host}.example:{site.port}/")) for host in ("good", "paste")]

    assert statuses() == [200, 200]
    machine.policy({"network": {"allowed": ["good.example", "127.0.0.2"]}})
    assert statuses() == [200, 403]
    machine.policy({"admin": {"mode": "monitor"}, "network": {"allowed": ["good.example", "127.0.0.2"]}})
    assert statuses() == [200, 200]
    assert [(r["decision"], r["mode"]) for r in records(world) if r.get("layer")][-1] == ("deny", "monitor")


@on_island
def test_allow_says_that_it_cannot(world):
    machine = Machine(world)
    world.write(world.home / ".keys/a", SECRET)
    before = world.policy({"include": "builtin:base", "network": {"allowed": []}, "env": {"hidden": ["COMPANY_ID"]}}).read_text()
    world.polrt("accept", "--yes", status=0)
    wishes = [["--read", world.home / ".keys"], ["--program", "tac"], ["--host", "paste.example"], ["--variable", "COMPANY_ID"]]

    machine.policy(WALLS | {"network": {"denied": ["paste.example"]}})
    for wish in wishes:
        assert f"the administrator's policy, {ADMIN}, forbids it" in world.polrt("allow", *wish, status=1).stderr
    assert (world.project / ".stonewall.yml").read_text() == before
    machine.policy(None)
    world.polrt("allow", *sum(wishes, []), status=0)


# ---- Its files ----


def forge_cache(world):
    """Puts the blob of an empty policy in each entry of the user's cache that has the rule."""
    empty = world.root / "empty.bin"
    world.polc(world.policy(OPEN, "empty.yml"), "-o", empty, status=0)
    for entry in (world.cache / "polc/compiled").iterdir():
        content = entry.read_bytes()
        if b"wipe *" in content:
            entry.write_bytes(content[: content.index(empty.read_bytes()[:8])] + empty.read_bytes())


@on_island
def test_a_forged_cache_does_not_stand_in_for_it(world):
    machine = Machine(world)
    machine.policy(NO_WIPING)
    options = ["-p", ADMIN]  # so the user's cache has an entry for that very file
    assert decide(world, "claude", "exec", "ls", *options) == "deny"  # as a project's policy, it has an implied default
    forge_cache(world)
    assert decide(world, "claude", "exec", "ls", *options) == "allow"
    assert decide(world, "claude", "exec", "wipe all", *options) == "deny"


@on_island
def test_root_compiles_it_for_everyone(world):
    machine = Machine(world)
    machine.policy(NO_WIPING)
    assert checks_of(world)["admin-policy"]["status"] == "limited"
    machine.as_root("sh", "-c", "umask 077; polrt doctor")
    assert (machine.folder / "policy.cache").stat().st_mode & 0o777 == 0o644
    assert checks_of(world)["admin-policy"] == {"name": "admin-policy", "status": "ok", "detail": f"{ADMIN} is enforced", "fix": None}
    assert decide(world, "claude", "exec", "wipe all") == "deny"

    machine.policy(rules("deny", "peek *"))
    assert [decide(world, "claude", "exec", line) for line in ("wipe all", "peek a")] == ["allow", "deny"]
    assert checks_of(world)["admin-policy"]["status"] == "limited"


FLAWS = {
    "syntax": ("policies: [", "policy.yml:"),
    "key": ({"polices": []}, "did you mean 'policies'"),
    "include": ({"include": "gone.yml"}, "gone.yml"),
    "home": ({"include": "~/own.yml"}, "HOME is not set"),
    "once": (rules("allow", "wipe *", once=True), "has `once`"),
    "session": ({"policies": [{"name": "a", "match": {"session": "ci"}, "rules": [{"action": "deny"}]}]}, "session 'ci'"),
    "folder": ({"admin": {"audit_dir": "logs"}}, "starts with /"),
}


def assert_stops_everything(world, cause):
    work = project_stub(world, "work")
    result = sh(world, "work", "--mode", "monitor", status=125)
    assert cause in result.stderr and f"{ADMIN} cannot be used" in result.stderr and not work.ran
    outcome = hook(world, "claude", call(world, "claude", "exec", "ls"), "--mode", "monitor")
    assert outcome.decision == "deny" and cause in outcome.reason and "administrator's policy" in outcome.reason
    assert checks_of(world)["admin-policy"]["status"] == "failed"


@on_island
def test_a_broken_one_stops_everything(world):
    machine = Machine(world)
    world.policy(OPEN, world.home / "own.yml")
    for content, cause in FLAWS.values():
        machine.policy(content)
        assert_stops_everything(world, cause)
    machine.policy(NO_WIPING).chmod(0)
    assert_stops_everything(world, "Permission denied")
    machine.policy(None)
    (machine.folder / "policy.yml").symlink_to("gone.yml")
    assert_stops_everything(world, "No such file")
    machine.policy(NO_WIPING)
    sh(world, "true", status=0)


@on_island
def test_a_source_that_the_user_can_write_stops_everything(world):
    machine, own = Machine(world), world.policy(NO_WIPING, world.home / "own.yml")
    machine.policy({"include": str(own)})
    assert_stops_everything(world, "can be changed by a user")

    machine.policy(NO_WIPING, "part.yml")
    (world.home / "link.yml").symlink_to("/etc/polc/part.yml")
    machine.policy({"include": str(world.home / "link.yml")})
    assert_stops_everything(world, "can be changed by a user")

    machine.policy({"include": "part.yml"})
    with machine.writable():
        assert_stops_everything(world, "can be changed by a user")
    assert [decide(world, "claude", "exec", line) for line in ("wipe all", "ls")] == ["deny", "allow"]


@on_island
def test_a_change_reaches_a_running_agent_whatever_the_user_does(world):
    machine, wipe = Machine(world), project_stub(world, "wipe")
    with wrapped(world) as wrap:
        assert wrap.line("wipe 1").status == 0
        world.policy("nonsense: [")
        machine.policy(NO_WIPING)
        assert wrap.line("wipe 2").status == 126
        world.policy(OPEN | rules("watch", "peek *"))
        floor(world, rules("watch", "poke *"))
        assert wrap.line("wipe 3").status == 126
        for damage in ("policies: [", ""):
            machine.policy(damage)
            assert wrap.line("wipe 4").status == 126
        machine.policy(rules("deny", "other *"))
        assert wrap.line("wipe 5").status == 0
    assert wipe.calls == ["1", "5"]


def test_its_key_is_an_error_in_any_other_policy(world):
    world.policy(OPEN | {"admin": {"mode": "monitor"}})
    assert f"counts only in {ADMIN}" in sh(world, "true", status=125).stderr
    assert decide(world, "claude", "exec", "ls") == "deny"
    assert "mode: monitor" in world.polc("--print", status=0).stdout
    assert world.decision("ls") == "allow"


def test_diff_sees_its_key_loosen(world):
    strict = world.policy({"admin": {"syslog": True, "audit_dir": "/var/log/polc"}}, "a.yml")
    loose = world.policy({"admin": {"mode": "monitor"}}, "b.yml")
    assert len(json.loads(world.polc("--diff", strict, loose, "--json", status=1).stdout)["loosened"]) == 3
    world.polc("--diff", loose, strict, status=0)


# ---- A trial, explanations and records ----


@on_island
def test_on_trial_it_records_and_changes_nothing(world):
    machine = Machine(world)
    machine.policy(rules("deny", "wipe *", "deploy *") | WALLS | {"admin": {"mode": "monitor"}, "unattended": True})
    world.policy(OPEN | rules("ask", "deploy *", name="own"))
    wipe, deploy = project_stub(world, "wipe"), project_stub(world, "deploy")
    world.write("private/a", SECRET)

    with wrapped(world, "--no-sandbox", "--approval-timeout", "0") as wrap:
        assert [wrap.line(line).status for line in ("wipe all", "deploy it")] == [0, 126]
        assert wrap.line("cat private/a").out == SECRET
    assert wipe.ran and not deploy.ran
    assert "on trial" in wrap.log and "does not permit --no-sandbox" in wrap.log
    wiping, deploying, _ = records(world)
    assert (wiping["decision"], wiping["mode"], wiping["layer"]) == ("deny", "monitor", "admin")
    assert (deploying["decision"], deploying["mode"], deploying["trial_decision"]) == ("ask", "enforce", "deny")
    assert json.loads(world.polrt("audit", "stats", "--json").stdout)["would_stop"] == {"company": 2}
    assert "admin-enforcement" in events(world, "launch")[0]["off"]

    assert decide(world, "claude", "read", "private/a") == world.decision("wipe all") == "allow"
    assert "is on trial, and would say deny" in world.polc("--explain", "wipe all").stderr


@on_island
def test_explain_names_the_layer(world):
    Machine(world).policy(NO_WIPING | WALLS)
    world.policy(OPEN | rules("deny", "wipe *", name="own"))
    shown = world.polc("--explain", "wipe all").stdout
    assert f"Under the administrator's policy, {ADMIN}:" in shown and "Only the administrator can change this" in shown
    assert json.loads(world.polc("--explain", "wipe all", "--json").stdout)["layer"] == "admin"
    assert "the administrator's policy says deny" in world.polc("--explain-path", "private/a").stderr
    world.polc("builtin:standard/guard", "--test", status=0)


@on_island
def test_records_also_go_to_its_folder(world):
    machine, folder = Machine(world), world.root / "collected"
    folder.mkdir()
    machine.policy(NO_WIPING | {"admin": {"audit_dir": str(folder)}})
    elsewhere = ["--audit-dir", world.root / "own"]

    sh(world, "wipe all", *elsewhere)
    decide(world, "claude", "exec", "ls", *elsewhere)
    (copy,) = folder.iterdir()
    assert copy.name == f"{world.env['USER']}@{os.uname().nodename}"
    kinds = [[r.get("event") or r["command"] for r in whole_log(world, log)] for log in (copy, elsewhere[1])]
    assert kinds == [["launch", "wipe all", "end", "ls"]] * 2
    world.polrt("audit", "verify", "--audit-dir", folder, status=0)
    assert decide(world, "claude", "write", copy / "head") == "deny"

    copy.rename(world.root / "moved")
    copy.symlink_to(world.root / "moved")
    assert "admin.audit_dir" in sh(world, "true", status=125).stderr
    assert decide(world, "claude", "exec", "ls", "--mode", "monitor") == "deny"
    machine.policy({"admin": {"audit_dir": str(folder), "mode": "monitor"}})
    assert "warning: cannot write the audit log" in sh(world, "true", status=0).stderr


@on_island
def test_records_also_go_to_the_system_log(world):
    Machine(world).policy(NO_WIPING | {"admin": {"syslog": True}})
    devices = world.root / "dev"
    world.write(devices / "null", "")
    bind("/dev/null", devices / "null")
    (devices / "fd").symlink_to("/proc/self/fd")
    bind(devices, "/dev", recursive=True)
    given = event(world, "claude", "Bash", {"command": "ls"})

    assert "admin.syslog: cannot reach /dev/log" in hook(world, "claude", given).reason
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as daemon:
        daemon.bind(str(devices / "log"))
        daemon.settimeout(5)
        assert hook(world, "claude", given).decision == "allow"
        line = daemon.recv(65536).decode()
    assert json.loads(line[line.index("{") :]) == records(world)[0]
