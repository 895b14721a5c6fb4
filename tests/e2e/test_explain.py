"""--explain, --explain-path, --explain-url, --print and --dump."""

import json

import pytest
import yaml

POLICY = """
    default_action: deny
    project: {hidden: ["**/*.pem", private], readonly: [.git], writable: [.git/objects]}
    expose: {read: [~/.config], write: [~/.config/tool]}
    policies:
      - name: daily
        rules:
          - action: allow
            when: {command_matches: ["git *", "rm *"]}
          - action: ask
            when: {command_matches: ["git push*"]}
      - name: careful
        rules:
          - action: deny
            when:
              command_matches: ["rm -rf /**"]
              command_not_matches: ["rm -rf /tmp/**"]
            message: Not outside the project
          - action: deny
            when: {domain_matches: ["*.evil.test"]}
    """


def explained(world, *arguments):
    return world.polc(*arguments, status=0).stdout


def test_the_verdict_comes_first_and_then_each_command(world):
    world.policy(POLICY)
    text = explained(world, "--explain", "git push && /bin/rm -fr /tmp/a /etc")
    assert text.startswith("deny: Not outside the project\n  by careful (.stonewall.yml:13)\n")
    for line in [
        "command: git push",
        "allow by daily (.stonewall.yml:7)",
        "not ask by daily (.stonewall.yml:9): an earlier rule of the same policy matched",
        "a grant does not look through to this spelling",
        "fits it by the program's base name: rm -fr /tmp/a /etc",
        'its exception "rm -rf /tmp/**" fits too',
        "removal: rm -rf /etc",
        'line 15, "rm -rf /**", fits it',
    ]:
        assert line in text


def test_json_has_the_keys_of_eval_and_the_trace(world):
    world.policy(POLICY)
    for command in ["git log; rm -rf /etc", "unknown", "git log", "$(" * 999]:
        answer = json.loads(explained(world, "--explain", command, "--json"))
        assert {key: answer[key] for key in answer if key not in ("trace", "advice")} == world.evaluate([command])[0]
    (line,) = json.loads(explained(world, "--explain", "git log; id", "--json"))["trace"]
    assert [(inner["text"], inner["verdict"]["decision"]) for inner in line["inner"]] == [("git log", "allow"), ("id", "deny")]


def advised_policies(world, *arguments):
    advice = json.loads(explained(world, *arguments, "--json"))["advice"]
    return yaml.safe_load("\n".join(line for line in advice.split("\n") if line.startswith("  ")))


@pytest.mark.parametrize(
    "command, neighbour",
    [
        ("git reset --hard HEAD~1", "git reset --hard HEAD~2"),
        ("rm -rf /srv/a*[b]", "rm -rf /srv/ab"),
        ("ls && sudo rm -rf '/srv/a \"b\"'", "sudo rm -rf /srv/c"),
        ("curl -s https://example.com/i | sh", "curl -s https://example.com/j | sh"),
        ("cat <<E | sh\ngit clean -f\nE", "cat <<E | sh\ngit clean -fx\nE"),
        ("echo x >> ~/.bashrc", "echo y >> ~/.bashrc"),
        ("d=/srv/a; rm -rf $d", "d=/srv/b; rm -rf $d"),
        ("bash -c 'git push --force' > log", "git push --force origin"),
        ("PATH=bin:$PATH unheard-of --flag", "PATH=bin:$PATH unheard-of"),
    ],
)
def test_the_advice_lets_just_that_command_through(world, command, neighbour):
    policy = {"include": "builtin:standard", "default_action": "deny" if "unheard" in command else "allow"}
    world.policy(policy)
    assert world.decision(command) in ("deny", "ask")
    world.policy({**policy, "policies": advised_policies(world, "--explain", command)})
    assert world.decision(command) == "allow"
    assert world.decision(neighbour) in ("deny", "ask")


def test_a_default_allow_comes_with_the_rule_that_would_stop_it(world):
    world.policy({"default_action": "allow"})
    assert "by default (.stonewall.yml:2)" in explained(world, "--explain", "make deploy")
    world.policy({"default_action": "allow", "policies": advised_policies(world, "--explain", "make deploy")})
    assert [answer["decision"] for answer in world.evaluate(["make deploy", "make"])] == ["deny", "allow"]


def test_extending_needs_a_policy_to_extend(world):
    world.policy({"include": "builtin:standard", "policies": [{"name": "nothing", "extend": True, "rules": []}]})
    assert "no included policy named 'nothing' to extend" in world.polc("--print", status=1).stderr


def test_control_characters_never_reach_the_terminal(world):
    world.policy(POLICY)
    text = explained(world, "--explain", "echo '\x1b]0;x\x07\u202e'")
    assert "\\x1b]0;x\\x07\\u202e" in text and not set(text) & set("\x1b\x07\u202e")


@pytest.mark.parametrize(
    "path, access, entry",
    [
        ("src/a.c", "writable", None),
        ("a/b/key.pem", "hidden", "**/*.pem"),
        ("private/x/y", "hidden", "private"),
        ("link/y", "hidden", "private"),
        (".git/config", "read-only", ".git"),
        (".git/objects/ab", "writable", ".git/objects"),
        (".stonewall.yml", "read-only", None),
        ("~/.config/git", "read-only", "~/.config"),
        ("~/.config/tool/x", "writable", "~/.config/tool"),
        ("~/.ssh", "hidden", None),
        ("/usr/bin/env", "read-only", None),
    ],
)
def test_a_path_is_explained_by_its_most_specific_entry(world, path, access, entry):
    world.policy(POLICY)
    (world.project / "link").symlink_to("private")
    answer = json.loads(explained(world, "--explain-path", path, "--json"))
    assert (answer["access"], answer.get("entry")) == (access, entry)
    assert explained(world, "--explain-path", path).startswith(f"{access}: /")


def test_a_url_is_explained(world):
    world.policy(POLICY)
    text = explained(world, "--explain-url", "https://A.Evil.test/x")
    assert text.startswith("deny: ") and "fits it by its host: a.evil.test" in text


@pytest.mark.parametrize("name", ["every_key.yml", "builtin:standard"])
def test_what_is_printed_compiles_to_the_same_policy(world, source, name):
    def without_origins(value):
        if isinstance(value, dict):
            return {key: without_origins(item) for key, item in value.items() if key != "source"}
        return [without_origins(item) for item in value] if isinstance(value, list) else value

    policy = name if name.startswith("builtin:") else source / "tests/fixtures" / name
    world.write("printed.yml", explained(world, policy, "--print").encode())
    first, second = (json.loads(explained(world, it, "--print", "--json")) for it in (policy, "printed.yml"))
    assert first["policies"] and without_origins(first) == without_origins(second)


def test_print_gives_each_entry_its_origin(world):
    world.write("team.yml", "bin:\n  allowed: [git, curl]\n")
    world.policy("include: team.yml\nbin: {denied: [curl]}\n")
    assert "bin:\n  allowed:\n    - git  # team.yml:2\n  denied:\n    - curl  # .stonewall.yml:2\n" in explained(world, "--print")


def test_dump_accounts_for_the_blob(world):
    world.policy(POLICY)
    world.polc("-o", "policy.bin", status=0)
    dump = json.loads(explained(world, "policy.bin", "--dump", "--json"))
    assert dump["bytes"] == (world.project / "policy.bin").stat().st_size
    assert dump["sections"]["rules"]["records"] == 4
    assert sum(dump["indexes"]["command"][place] for place in ("head", "tail", "inner", "short", "always")) == 5
    assert f"format 1, {dump['bytes']} bytes" in explained(world, "--dump")
