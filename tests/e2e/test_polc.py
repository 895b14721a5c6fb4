"""polc's command line: finding the policy, writing the blob, and running a policy's tests."""

import hashlib
import json
import os
import resource
import shutil
import subprocess

import pytest
from compiling import DENY_DEPLOY, blob_of, errors_of, verdict


def test_help_and_version(world):
    assert "[POLICY] -o FILE" in world.polc("--help", status=0).stdout
    assert world.polc("--version", status=0).stdout.startswith("polc ")


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "Usage:"),
        (["p.yml"], "say what to do"),
        (["--tset"], "did you mean '--test'?"),
        (["-z"], "unknown option '-z'"),
        (["-o"], "needs a value"),
        (["--test=1"], "takes no value"),
        (["--test", "--list"], "one thing at a time"),
        (["--list", "--agent", "x"], "does not go with"),
        (["--list", "x"], "unexpected argument 'x'"),
        (["--explain", "git", "push", "origin"], "in quotes"),
        (["--explain", "rm", "-rf", "/"], "in quotes"),
        (["-o", "-", "--json"], "standard output"),
    ],
)
def test_a_wrong_call_exits_2(world, arguments, words):
    result = world.polc(*arguments, status=2)
    assert words in result.stderr and result.stdout == ""


def test_the_policy_is_the_projects_or_else_the_default(world):
    assert blob_of(world) == blob_of(world, "builtin:standard")
    world.policy(DENY_DEPLOY)
    inner = world.write("a/b/file", "").parent
    assert verdict(world, "deploy now", cwd=inner) == "deny"
    (world.project / "a/.git").mkdir()
    assert verdict(world, "deploy now", cwd=inner) == "allow"


def test_a_policy_that_cannot_be_read_never_falls_back(world):
    assert "cannot read 'gone.yml'" in errors_of(world, "gone.yml")
    (world.project / ".stonewall.yml").symlink_to("nowhere")
    assert "cannot read '.stonewall.yml'" in errors_of(world)


def test_a_blob_serves_as_a_policy_only_when_named(world):
    blob = blob_of(world, world.write("p.yml", DENY_DEPLOY))
    assert verdict(world, "deploy now", world.policy(blob)) == "deny"
    assert "is a compiled policy" in errors_of(world)
    assert "holds no tests" in world.polc(".stonewall.yml", "--test", status=2).stderr
    for size in (0, 3, len(blob) - 8):
        assert "truncated" in errors_of(world, world.write("cut.bin", blob[:size]))


def test_a_policy_may_come_from_a_pipe(world):
    assert verdict(world, "deploy now", "/dev/stdin", input=DENY_DEPLOY) == "deny"


def test_explain_can_vary_the_caller(world):
    world.policy("""
        default_action: allow
        policies:
          - {name: a, match: {agent: wrapped}, rules: {action: watch}}
          - {name: s, match: {session: ci}, rules: {action: ask}}
          - {name: c, rules: {action: deny, when: {path_matches: "/srv/**"}}}
        """)

    def explained(*arguments):
        return json.loads(world.polc("--json", "--explain", *arguments, status=0).stdout)["decision"]

    assert explained("ls") == "watch"
    assert explained("ls", "--agent", "codex") == "allow"
    assert explained("ls", "--session", "ci") == "ask"
    assert explained("ls > list", "--cwd", "/srv/www") == "deny"


def test_the_same_sources_give_the_same_bytes_anywhere(world):
    world.write("rules/deploy.yml", DENY_DEPLOY)
    world.policy("include: [builtin:standard, rules/deploy.yml]\nexpose: {read: [~/x]}")
    copy = shutil.copytree(world.project, world.root / "another checkout")
    first = blob_of(world)
    assert blob_of(world, cwd=copy / "rules", env={"HOME": "/elsewhere", "TZ": "Asia/Tokyo"}) == first
    assert blob_of(world, "another checkout/.stonewall.yml", cwd=world.root) == first


def test_a_failure_leaves_the_old_output_alone(world):
    output = world.write("out/policy.bin", b"old")
    world.polc(world.write("bad.yml", "nonsense: 1"), "-o", output, status=1)
    full = world.polc("-o", output, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)))
    assert "cannot write" in full.stderr
    assert output.read_bytes() == b"old" and os.listdir(output.parent) == ["policy.bin"]
    assert "No such file" in world.polc("-o", "gone/policy.bin", status=1).stderr


def test_the_output_never_replaces_a_source(world):
    team = world.write("team.yml", DENY_DEPLOY)
    world.policy("include: team.yml")
    (world.project / "link").symlink_to("team.yml")
    for output in (".stonewall.yml", "./team.yml", "link"):
        assert "own sources" in world.polc("-o", output, status=1).stderr
    assert "replace a YAML file" in world.polc("builtin:standard", "-o", team, status=1).stderr
    assert team.read_text() == DENY_DEPLOY.lstrip()


def test_links_and_pipes_are_written_through(world):
    blob = blob_of(world)
    target = world.write("target.bin", b"old")
    (world.project / "link").symlink_to(target)
    world.polc("-o", "link", status=0)
    assert (world.project / "link").is_symlink() and target.read_bytes() == blob
    for output in ("-", "/dev/stdout"):
        command = [world.programs / "polc", "-o", output]
        assert subprocess.check_output(command, cwd=world.project, env=world.environment()) == blob
    assert "not text" in world.terminal(world.programs / "polc", "-o", "-").read()


def test_a_full_standard_output_is_an_error(world):
    assert "cannot write" in world.run("sh", "-c", "polc --list >&-", status=1).stderr


def test_json_lists_each_source_with_the_hash_of_its_bytes(world):
    team = world.write("team.yml", DENY_DEPLOY.encode("utf-16"))
    policy = world.policy("include: [team.yml, builtin:standard]")
    report = json.loads(world.polc("-o", "out.bin", "--json", status=0).stdout)
    assert report["output"] == "out.bin" and report["protect"] == []
    assert report["sources"][:2] == [
        {"name": path.name, "path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        for path in (policy, team)
    ]
    assert (report["sources"][2]["name"], report["sources"][2]["path"]) == ("builtin:standard", None)


TESTS = """
tests:
  - {name: right, tool: exec, params: {command: deploy x}, expect: deny, expect_message: "Ask *"}
  - {name: wrong verdict, tool: exec, params: {command: deploy x}, expect: allow}
  - {name: wrong message, tool: exec, params: {cmd: deploy x}, expect: deny, expect_message: "Never*"}
"""


def test_failed_tests_say_what_happened_instead(world):
    world.policy(DENY_DEPLOY + TESTS)
    text = world.polc("--test", status=1).stdout
    assert "FAIL .stonewall.yml:10: wrong verdict" in text and "deny, from no-deploy (.stonewall.yml:6)" in text
    assert "fits 'Never*'" in text and text.endswith("1 passed, 2 failed\n")
    report = json.loads(world.polc("--test", "--json", status=1).stdout)
    assert (report["passed"], report["failed"]) == (1, 2)
    assert [test["passed"] for test in report["tests"]] == [True, False, False]


@pytest.mark.parametrize("policy", ["../p.yml", "../p.bin"])
def test_a_file_of_tests_names_its_policy(world, policy):
    world.write("p.bin", blob_of(world, world.write("p.yml", DENY_DEPLOY)))
    world.write("tests/suite.yml", f"policy: {policy}{TESTS}")
    assert world.polc("tests/suite.yml", "--test", status=1).stdout.endswith("1 passed, 2 failed\n")


def test_having_no_tests_is_pointed_out(world):
    world.policy(DENY_DEPLOY)
    assert "has no tests" in world.polc("--test", status=0).stderr


MODES = [["--check"], ["--test"], ["--explain", "ls"], ["--replay", "/dev/null"]]


@pytest.mark.parametrize("mode", MODES + [["--print"], ["--dump"], ["--diff", "builtin:base"]], ids=" ".join)
def test_no_mode_reports_on_a_broken_policy(world, mode):
    world.policy("nonsense: 1", name="bad.yml")
    for arguments in (["bad.yml", *mode], [*mode, "bad.yml"]):
        result = world.polc(*arguments, status=1)
        assert result.stdout == "" and "unknown key 'nonsense'" in result.stderr


@pytest.mark.parametrize("mode", MODES + [["--init"], ["--diff", "builtin:base", "builtin:git"]], ids=" ".join)
def test_a_working_folder_that_is_gone_is_named(world, mode):
    policy = [] if mode[0] in ("--init", "--diff") else ["builtin:base"]
    result = world.run("sh", "-c", 'mkdir gone; cd gone; rmdir ../gone; exec polc "$@"', "sh", *policy, *mode, status=1)
    assert "folder" in result.stderr and result.stdout == ""


def test_an_output_that_cannot_be_written_is_named(world):
    world.write("other.yaml", "keep: me")
    for output in ("other.yaml", "/dev/full", world.tmp):
        assert str(output) in world.polc("builtin:base", "-o", output, status=1).stderr
    assert (world.project / "other.yaml").read_text() == "keep: me"


def test_a_url_is_no_policy_by_itself(world):
    assert "name it under 'include'" in world.polc("https://a.test/team.yml", "--print", status=1).stderr


@pytest.mark.parametrize("named, decision", [("~/mine.yml", "watch"), ("builtin:standard", "allow")])
def test_a_file_of_tests_may_name_a_built_in_or_start_from_home(world, named, decision):
    world.policy({"default_action": "watch"}, name=world.home / "mine.yml")
    world.policy({"policy": named, "tests": [{"tool": "exec", "params": {"command": "ls"}, "expect": decision}]}, name="t.yml")
    assert "1 passed" in world.polc("t.yml", "--test", status=0).stdout


def test_a_tests_parameters_may_be_nested(world):
    when = {"tool_param_matches": {"filter": '{"ids":["a","b"]}'.replace("[", "[[]")}}
    tests = [
        {"tool": "mcp", "params": {"filter": {"ids": ["a", "b"]}}, "expect": "deny"},
        {"tool": "mcp", "params": {"filter": None}, "expect": "allow"},
        {"tool": "mcp", "expect": "allow"},
    ]
    world.policy({"default_action": "allow", "policies": [{"name": "p", "rules": [{"action": "deny", "when": when}]}], "tests": tests})
    assert "3 passed" in world.polc("--test", status=0).stdout


def test_a_failed_test_is_red_on_a_terminal(world):
    world.policy({"tests": [{"tool": "exec", "params": {"command": "ls"}, "expect": "deny"}]})
    assert "\x1b[1;31mFAIL\x1b[0m" in world.terminal(world.programs / "polc", "--test").read()
