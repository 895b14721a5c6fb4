"""polrt hook with no wrap around it: reading each agent's calls, and replying in its own way."""

import hashlib
import json

import pytest
from hooking import AGENTS, TOOLS, Running, call, change_policy, decide, each_agent, event, hook, patch
from wrapping import POLICY, records

RULES = (
    POLICY
    + """\
  - name: private
    match: {tool: [read, write]}
    rules:
      - {action: deny, when: {path_matches: ["**/private/**", "~/.ssh/*"]}, message: That is private}
  - name: sites
    match: {tool: fetch}
    rules:
      - {action: deny, when: {domain_matches: ["*.bad.example"]}, message: Not that site}
"""
)


def only(tool, action="deny", **when):
    rule = {"action": action, "message": f"No {tool}", **({"when": when} if when else {})}
    return {"default_action": "allow", "policies": [{"name": "one", "match": {"tool": tool}, "rules": [rule]}]}


@pytest.fixture(autouse=True)
def policy(world):
    world.policy(RULES)


@each_agent
def test_allow_is_silent_and_deny_gives_the_reason(world, agent):
    allowed = world.polrt("hook", agent, input=json.dumps(call(world, agent, "exec", "ls")), status=0)
    assert (allowed.stdout, allowed.stderr) == ("", "")
    denied = hook(world, agent, call(world, agent, "exec", "ls && wipe disk"))
    assert denied.decision == "deny"
    assert denied.reason == "polrt blocked: ls && wipe disk\nReason: Wiping is forbidden\nRule: .stonewall.yml:6 (no-wiping)"
    assert decide(world, agent, "exec", "peek around") == "allow"

    caller = {"claude": "claude-code", "gemini": "gemini-cli"}.get(agent, agent)
    log = records(world)
    assert [record["decision"] for record in log] == ["allow", "deny", "watch"]
    assert {(record["agent"], record["via"], record["tool"], record["session"]) for record in log} == {
        (caller, "hook", "exec", "one")
    }


@each_agent
@pytest.mark.parametrize("kind", ["read", "write"])
def test_paths_are_made_absolute_cleaned_and_followed(world, agent, kind):
    world.write("private/key", "x")
    (world.project / "link").symlink_to("private/key")
    (world.project / "deep").symlink_to(world.write("private/a/b", "x").parent)
    (world.project / "out").symlink_to(world.tmp)
    for path in ["private/key", "./src/../private/new", "link", "deep/../key", "out/../link", "~/.ssh/id", "link "]:
        assert decide(world, agent, kind, path) == "deny", path
    assert decide(world, agent, kind, "src/private.c") == "allow"
    assert records(world)[-1]["path"] == str(world.project / "src/private.c")


@pytest.mark.parametrize("path", ["@private/key", "pr%69vate/key", "@/private/key", "file://PROJECT/private/key"])
def test_gemini_decodes_paths(world, path):
    assert decide(world, "gemini", "read", path.replace("PROJECT", str(world.project))) == "deny"


@pytest.mark.parametrize("agent", TOOLS["fetch"])
def test_fetches_meet_rules_and_the_network_section(world, agent):
    assert decide(world, agent, "fetch", "https://www.bad.example/page") == "deny"
    assert decide(world, agent, "fetch", "https://good.example/page") == "allow"
    assert decide(world, agent, "fetch", f"file://{world.project}/priv%61te/key") == "deny"
    change_policy(world, RULES + "network: {allowed: [example.org, good.example]}\n")
    assert decide(world, agent, "fetch", "https://good.example/page") == "allow"
    assert decide(world, agent, "fetch", "https://other.example/page") == "deny"


@pytest.mark.parametrize(
    "agent, tool, key", [("codex", "apply_patch", "command"), ("opencode", "apply_patch", "patchText"), ("cline", "apply_patch", "input")]
)
def test_each_file_of_a_patch_is_judged(world, agent, tool, key):
    def judge(*lines):
        return hook(world, agent, event(world, agent, tool, {key: patch("*** Add File: a", "+x", *lines)})).decision

    assert judge("*** Update File: b", "+wipe it", "+*** Add File: private/only-text") == "allow"
    for heading in ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:", "  *** Add File:"]:
        assert judge(f"{heading} private/x\r") == "deny", heading
    assert hook(world, agent, event(world, agent, tool, {key: "diff --git a b"})).decision == "deny"


def test_a_patch_in_a_command_of_codex_is_judged(world):
    line = f"apply_patch <<'EOF'\n{patch('*** Add File: private/x', '+x')}EOF"
    assert decide(world, "codex", "exec", line) == "deny"
    assert decide(world, "codex", "exec", line.replace("private", "public")) == "allow"
    assert decide(world, "codex", "exec", line.replace("private", "public") + "\nwipe x\nEOF") == "deny"
    change_policy(world, {**only("write", "allow"), "default_action": "deny"})
    assert decide(world, "codex", "exec", line) == "allow"


@pytest.mark.parametrize(
    "shape",
    [
        lambda word: {"commands": ["ls", f"{word} x"]},
        lambda word: {"commands": f"{word} x"},
        lambda word: {"commands": json.dumps([f"{word} x"])},
        lambda word: {"commands": [{"command": word, "args": ["x"]}]},
        lambda word: {"command": f"{word} x", "args": ["y"]},
        lambda word: {"command": "sh", "args": ["-c", f"{word} x"]},
        lambda word: {"cmd": f"{word} x"},
        lambda word: [f"{word} x"],
        lambda word: f"{word} x",
    ],
)
def test_each_shape_of_clines_commands(world, shape):
    assert hook(world, "cline", event(world, "cline", "run_commands", shape("wipe"))).decision == "deny"
    assert hook(world, "cline", event(world, "cline", "run_commands", shape("echo"))).decision == "allow"


def test_arguments_are_text_only_where_they_are_used(world):
    given = {"command": "echo", "args": ["; wipe x"]}
    assert hook(world, "cline", event(world, "cline", "run_commands", given)).decision == "allow"
    change_policy(world, only("exec", command_matches=["halt"]))
    assert hook(world, "opencode", event(world, "opencode", "bash", {"command": "halt", "args": ["-h"]})).decision == "deny"


@pytest.mark.parametrize("given", ["private/a", ["a", "private/a"], {"paths": "private/a"}, {"file_paths": ["private/a"]}])
def test_each_shape_of_clines_reads(world, given):
    assert "That is private" in hook(world, "cline", event(world, "cline", "read_files", given)).reason


def test_cline_is_cancelled_unless_it_is_known_to_take_another_input(world):
    given = call(world, "cline", "exec", "wipe x")
    assert hook(world, "cline", given).reply["overrideInput"] == 0
    del given["iteration"]
    assert hook(world, "cline", given).reply["cancel"] is True
    editor = {"hookName": "PreToolUse", "preToolUse": {"toolName": "execute_command", "parameters": {"command": "wipe x"}}}
    assert "Wiping" in hook(world, "cline", editor).reply["errorMessage"]
    change_policy(world, only("mcp"))
    assert hook(world, "cline", event(world, "cline", "notes__list", {})).reply["cancel"] is True


@pytest.mark.parametrize("agent, key", [("gemini", "dir_path"), ("opencode", "workdir")])
def test_a_command_runs_in_the_folder_that_it_names(world, agent, key):
    tool, given = TOOLS["exec"][agent]("echo x > key")
    assert hook(world, agent, event(world, agent, tool, {**given, key: "private"})).decision == "deny"
    assert hook(world, agent, event(world, agent, tool, given)).decision == "allow"


@pytest.mark.parametrize(
    "agent, name, tool",
    [
        ("claude", "mcp__github__list_issues", "mcp"),
        ("claude", "mcp__github__Delete-Repo", "mcp-destructive"),
        ("claude", "mcp__dropbox__list_folder", "mcp"),
        ("codex", "mcp__mail__send_message", "mcp-dangerous"),
        ("gemini", "mcp_postgres_query", "mcp"),
        ("cline", "files__read_file", "read"),
        ("cline", "team_x__purge", "mcp-destructive"),
        ("opencode", "files_write_file", "write"),
        ("claude", "mcp__box__run_command", "exec"),
        ("claude", "WebSearch", "web_search"),
        ("claude", "Agent", "agent"),
        ("claude", "SomethingNew", "SomethingNew"),
    ],
)
def test_other_tools_are_classed_by_name(world, agent, name, tool):
    change_policy(world, only(tool))
    assert f"No {tool}" in hook(world, agent, event(world, agent, name, {})).reason
    assert (records(world)[0]["tool"], records(world)[0]["tool_name"]) == (tool, name)
    assert world.polrt("audit", "tail", status=0).stdout.count(name) == 1


def test_mcp_parameters_meet_the_rules(world):
    def judge(name, **given):
        return hook(world, "claude", event(world, "claude", f"mcp__{name}", given)).decision

    assert judge("files__read_multiple_files", paths=["a", "private/a"]) == "deny"
    assert judge("box__run_command", command=["wipe", "x"]) == "deny"
    assert judge("tree__get", path=[1, 2]) == "allow"
    change_policy(world, only("mcp", tool_param_matches={"repo": "prod*", "limit": "99", "tool_name": "mcp__bank__*"}))
    assert [judge("git__get", repo="Production"), judge("git__get", limit=99), judge("git__get", repo="dev")] == ["deny", "deny", "allow"]
    assert judge("bank__get", tool_name="other") == "deny"


def test_rules_for_a_tools_second_name_hold_and_its_catch_alls_do_not(world):
    change_policy(world, only("edit", path_matches=["**/*.lock"]))
    assert [decide(world, "claude", "write", name) for name in ("a.lock", "a.c")] == ["deny", "allow"]
    change_policy(world, only("web_fetch"))
    assert decide(world, "claude", "fetch", "https://a.example") == "deny"
    change_policy(world, {**only("write", "allow"), "default_action": "deny"})
    assert decide(world, "claude", "write", "a.c") == "allow"


def test_bookkeeping_passes_under_default_deny(world):
    world.policy({"default_action": "deny"})
    for agent, name in [("claude", "TodoWrite"), ("cline", "submit_and_exit"), ("gemini", "update_topic")]:
        assert hook(world, agent, event(world, agent, name, {"summary": "done"})).decision == "allow"
    assert hook(world, "claude", event(world, "claude", "SomethingNew", {})).decision == "deny"
    assert len(records(world)) == 4


def test_the_caller_is_known_to_the_rules(world):
    change_policy(world, only("exec", agent_depth={"gte": 1}))
    assert decide(world, "claude", "exec", "ls") == "allow"
    assert hook(world, "claude", call(world, "claude", "exec", "ls", agent_id="helper")).decision == "deny"
    change_policy(world, only("exec", session_matches=["night"]))
    assert decide(world, "claude", "exec", "ls", env={"POLRT_SESSION": "night"}) == "deny"


def test_an_agent_cannot_leave_its_policy_by_changing_folder(world):
    elsewhere = world.write(world.tmp / "other/.stonewall.yml", "default_action: allow").parent
    for agent, variables in [("claude", {"CLAUDE_PROJECT_DIR": world.project}), ("codex", {})]:
        given = call(world, agent, "exec", "wipe x", cwd=str(elsewhere))
        assert hook(world, agent, given, env=variables).decision == "deny"


def test_which_policy_applies(world):
    named = world.policy(only("read"), "named.yml")
    assert decide(world, "claude", "read", "a", "-p", named) == "deny"
    assert decide(world, "claude", "read", "a", "-p", "missing.yml") == "deny"
    world.policy(only("write"), world.config / "polc/policy.yml")
    assert decide(world, "claude", "write", "a") == "deny"
    (world.project / ".stonewall.yml").unlink()
    assert "builtin:standard" in hook(world, "claude", call(world, "claude", "exec", "rm -rf ~")).reason


@each_agent
def test_unreadable_input_is_denied_and_recorded(world, agent):
    tool, given = TOOLS["exec"][agent]("ls")
    (key,) = given
    good = json.dumps(call(world, agent, "exec", "ls"))
    bad = [
        "",
        "[]",
        "{}",
        good[:-1],
        good + good,
        good.replace('"ls"', '"ls\\u0000; wipe x"'),
        good.replace('"ls"', '"\udcff"'),
        good.replace(f'"{key}"', f'"{key}": "wipe x", "{key}"'),
        good.replace(str(world.project), "relative"),
        "[" * 100000,
        event(world, agent, tool, {key: 7}),
        event(world, agent, tool, {"script": "ls"}),
        event(world, agent, "", given),
    ]
    for text in bad:
        answer = hook(world, agent, text)
        assert answer.decision == "deny" and "cannot judge" in answer.reason, str(text)[:200]
    assert [record["decision"] for record in records(world)] == ["deny"] * len(bad)
    assert hook(world, agent, "\ufeff" + good.replace('"ls"', '"ls \\ud83d"')).decision == "allow"


def test_limits_are_named(world):
    assert "32 MiB" in hook(world, "claude", " " * (33 << 20)).reason
    assert "1,000" in hook(world, "cline", event(world, "cline", "read_files", ["a"] * 1001)).reason


@each_agent
def test_a_broken_policy_denies_and_names_its_fault(world, agent):
    world.policy("notify: {urk: 'https://hooks.example/SECRET'}\n")
    answer = hook(world, agent, call(world, agent, "exec", "ls"))
    assert answer.decision == "deny" and ".stonewall.yml:1:" in answer.reason and "SECRET" not in answer.reason
    assert [record["decision"] for record in records(world)] == ["deny"]


def test_nothing_runs_unrecorded(world):
    world.write("file", "x")
    answer = hook(world, "codex", call(world, "codex", "exec", "ls"), "--audit-dir", world.project / "file/log")
    assert answer.decision == "deny" and "unrecorded" in answer.reason


def test_monitor_mode_only_records(world):
    assert [decide(world, "codex", "exec", line, "--mode", "monitor") for line in ("wipe x", "deploy x")] == ["allow"] * 2
    assert [(record["decision"], record["mode"]) for record in records(world)] == [("deny", "monitor"), ("ask", "monitor")]


def test_a_wrong_call_blocks(world):
    assert "polrt wrap -- aider" in world.polrt("hook", "aider", status=2).stderr
    world.polrt("hook", status=2)
    world.polrt("hook", "claude", "--remove", status=2)
    assert "see polrt setup" in world.terminal(world.programs / "polrt", "hook", "claude").read()


def test_fifty_at_once_lose_no_count_and_no_record(world):
    """The cache is cold too, so they all compile the policy and store it at once."""
    world.policy(only("exec", call_count={"gte": 31, "window": "1h"}))
    agents = [AGENTS[number % len(AGENTS)] for number in range(50)]
    running = [Running(world, agent, call(world, agent, "exec", f"echo {number}")) for number, agent in enumerate(agents)]
    assert sorted(one.finish().decision for one in running) == ["allow"] * 30 + ["deny"] * 20
    assert sorted(record["command"] for record in records(world)) == sorted(f"echo {number}" for number in range(50))
    world.polrt("audit", "verify", status=0)


class TestAfterATool:
    @pytest.fixture(autouse=True)
    def policy(self, world):
        world.policy({**only("*", response_matches=["KEY-[0-9]+"]), "project": {"hidden": [".env"]}})

    @each_agent
    def test_response_rules(self, world, agent):
        def judge(response):
            return hook(world, agent, call(world, agent, "exec", "make", response=response))

        assert judge("all is well").decision == "allow"
        assert records(world) == []
        for response in ["KEY-1", {"stdout": "a", "more": [{"text": "b\0KEY-2"}]}]:
            answer = judge(response)
            assert answer.reason.startswith("polrt withheld the output of: make\nReason: No *")
            assert "KEY-" not in json.dumps(answer.reply)
        assert [(record["of_output"], record["decision"]) for record in records(world)] == [(True, "deny")] * 2

    def test_claude_gets_a_replacement_of_the_same_shape(self, world):
        response = {"type": "text", "file": {"filePath": "/a", "content": "KEY-1", "numLines": 1}}
        answer = hook(world, "claude", call(world, "claude", "read", "a", response=response))
        file = {"filePath": "", "content": answer.reason, "numLines": 1}
        assert answer.reply["hookSpecificOutput"]["updatedToolOutput"] == {"type": "text", "file": file}

    def test_claude_is_stopped_after_a_command_that_failed(self, world):
        def judge(*responses):
            calls = [{"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": text} for text in responses]
            return hook(world, "claude", {"hook_event_name": "PostToolBatch", "tool_calls": calls})

        assert judge("Exit code 1\nno", "Exit code 2\nKEY-1").reply["continue"] is False
        assert judge("Exit code 1\nno", "KEY-1 has been judged already").decision == "allow"
        assert judge().decision == "allow"
        assert [record["command"] for record in records(world)] == ["make"]

    def test_an_image_is_not_text(self, world):
        response = {"type": "image", "file": {"base64": "A" * (2 << 20)}}
        assert hook(world, "claude", call(world, "claude", "read", "a.png", response=response)).decision == "allow"
        assert hook(world, "claude", call(world, "claude", "read", "a", response="A" * (2 << 20))).decision == "deny"

    @pytest.mark.parametrize(
        "agent, tool, printed",
        [
            ("claude", "Grep", "NAME:1:x"),
            ("gemini", "grep_search", "Found 1 match:\n---\nFile: NAME\nL1: x"),
            ("opencode", "grep", "Found 1 matches\nPROJECT/NAME:\n  Line 1: x"),
            ("cline", "search_codebase", "Found 1 result\nNAME:1:1\n> 1: x"),
        ],
    )
    def test_a_search_that_printed_from_a_hidden_file(self, world, agent, tool, printed):
        def judge(name):
            response = printed.replace("NAME", name).replace("PROJECT", str(world.project))
            world.write(name, "x")
            return hook(world, agent, event(world, agent, tool, {"pattern": "x"}, response))

        assert judge("notes").decision == "allow"
        assert f"It has text from {world.project}/.env" in judge(".env").reason


def test_the_cache_follows_each_edit_and_gives_the_policys_own_hash(world):
    """The two policies are of one size."""
    hashes = []
    for tool, decision in [("exec", "deny"), ("read", "allow")]:
        change_policy(world, only(tool))
        world.polc("-o", "policy.bin", status=0)
        for options in [[], [], ["-p", "policy.bin"], ["-p", "policy.bin"]]:
            assert decide(world, "claude", "exec", "ls", *options) == decision
            hashes.append(hashlib.blake2b((world.project / "policy.bin").read_bytes(), digest_size=32).hexdigest())
    assert [record["policy_hash"] for record in records(world)] == hashes
