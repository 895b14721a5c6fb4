"""--explain, --explain-path, --explain-url, --print and --dump."""

import json
import re

import pytest
import yaml
from judging import policy_of, rule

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


def test_a_policy_is_compiled_once_until_a_source_changes(world):
    def verdicts():
        return [explained(world, "--explain", line).split(":")[0].split()[0] for line in ("aaa", "bbb")]

    world.policy({"include": ["team.yml"], "default_action": "allow"})
    team = world.policy(policy_of(rule("deny", command_matches=["aaa"])), "team.yml")
    assert verdicts() == ["deny", "allow"]
    (entry,) = world.cache.glob("polc/compiled/shown-*")
    stored = entry.stat().st_ino
    assert verdicts() == ["deny", "allow"] and entry.stat().st_ino == stored

    team.write_text(team.read_text().replace("aaa", "bbb"))
    assert verdicts() == ["allow", "deny"]
    entry.write_bytes(entry.read_bytes()[:-9])
    assert verdicts() == ["allow", "deny"]
    team.unlink()
    assert "team.yml" in world.polc("--explain", "aaa", status=1).stderr


def test_drafts_do_not_fill_the_cache_or_answer_for_each_other(world):
    for number in [*range(20), *range(20)]:
        draft = world.policy(policy_of(rule("deny", command_matches=[f"x{number}"])), f"{number}.yml")
        assert explained(world, draft, "--explain", f"x{number}").startswith("deny")
    assert 1 < len(list(world.cache.glob("polc/compiled/shown-*"))) <= 16


def test_a_warning_is_given_every_time(world):
    world.policy({"policies": [{"name": "p", "rules": [{"action": "deny", "when": {"command_matches": ["a\u00a0b"]}}]}]})
    assert ["no-break space" in world.polc("--explain", "ls", status=0).stderr for _ in range(2)] == [True, True]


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


@pytest.mark.parametrize(
    "command, words",
    [
        ("git log 'unclosed", "No pattern can grant a line that does not parse"),
        ("rm -rf /" + "é" * 300, "To switch the whole policy off: {name: careful, enabled: false}"),
        ("rm -rf " + " ".join(f"/{number}" for number in range(200)), "To switch the whole policy off"),
    ],
    ids=["unparsed", "long", "many operands"],
)
def test_no_rule_is_advised_where_none_would_serve(world, command, words):
    world.policy(POLICY)
    text = explained(world, "--explain", command)
    assert words in text and "To let just this through" not in text


def test_a_command_that_comes_twice_is_advised_once(world):
    world.policy(POLICY)
    (policy,) = advised_policies(world, "--explain", "id; id; uname")
    assert policy["rules"] == [{"action": "allow", "when": {"command_matches": ["id", "uname"]}}]


def test_a_long_command_is_cut_between_characters(world):
    world.policy(POLICY)
    assert f"command: git x{'é' * 147} ... (605 bytes)\n" in explained(world, "--explain", "git x" + "é" * 300)


def test_each_rule_that_lost_is_told_why(world):
    rules = {"first": rule("deny", command="halt"), "second": rule("deny", command_matches="halt"), "any": rule("watch")}
    world.policy({"policies": [{"name": name, "rules": [it]} for name, it in rules.items()]})
    text = re.sub(r" \(\S+\)", "", explained(world, "--explain", "halt"))
    assert "holds: " in text
    assert "not deny by second: a rule that is as strict comes first" in text
    assert "not watch by any, a catch-all: a stricter rule matched" in text


def test_a_verdict_without_a_rule_names_its_cause(world):
    world.policy("")
    assert "by default (no default_action is set)" in explained(world, "--explain", "ls")
    text = explained(world, "--explain", "$(" * 999)
    assert text.startswith("deny: ") and "limit" in text and "  by " not in text


def test_a_verdict_is_coloured_on_a_terminal(world):
    world.policy(POLICY)
    assert world.terminal(world.programs / "polc", "--explain", "id").read().startswith("\x1b[1;31mdeny\x1b[0m: ")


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
        (".stonewall.yml", "writable", None),
        ("~/.config/git", "read-only", "~/.config"),
        ("~/.config/tool/x", "writable", "~/.config/tool"),
        ("~/.ssh", "hidden", None),
        ("/usr/bin/env", "read-only", None),
        ("/tmp/elsewhere", "hidden", None),
        ("/dev/sda", "hidden", None),
        ("/proc/1", "hidden", None),
        ("/srv/data", "hidden", None),
    ],
)
def test_a_path_is_explained_by_its_most_specific_entry(world, path, access, entry):
    world.policy(POLICY)
    (world.project / "link").symlink_to("private")
    answer = json.loads(explained(world, "--explain-path", path, "--json"))
    assert (answer["access"], answer.get("entry")) == (access, entry)
    assert explained(world, "--explain-path", path).startswith(f"{access}: /")


def test_a_path_is_explained_for_the_file_tools_too(world):
    world.policy(policy_of(rule("deny", path_matches="**/*.lock"), tool="write"))
    text = explained(world, "--explain-path", "a.lock")
    assert text.startswith("writable: ") and "there is no sandbox" in text
    assert "For an agent's write tool:\ndeny: " in text and "read tool" not in text


def test_a_url_is_explained_for_the_proxy_and_the_fetch_tool(world):
    policy = policy_of(rule("ask", url_matches="https://a.test/admin"), tool="fetch")
    world.policy(policy)
    assert json.loads(explained(world, "--explain-url", "https://a.test/admin", "--json"))["decision"] == "ask"
    world.policy({**policy, "network": {"allowed": ["a.test"]}})
    text = explained(world, "--explain-url", "https://a.test/admin")
    assert text.startswith("allow: ") and "For an agent's fetch tool:\nask: " in text
    text = explained(world, "--explain-url", "https://b.test/")
    assert text.startswith("deny: ") and "connection: b.test:443" in text and "fetch tool" not in text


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


@pytest.mark.parametrize("written, printed", [("120m", "2h"), ("1m30s", "90s"), ("1.5s", "1500ms")])
def test_print_gives_a_length_of_time_in_its_largest_whole_unit(world, written, printed):
    world.policy(policy_of(rule("deny", call_count={"gte": 2, "window": written}, agent_depth={"gte": 1})))
    (policy,) = yaml.safe_load(explained(world, "--print"))["policies"]
    assert policy["rules"][0]["when"] == {"call_count": {"gte": 2, "window": printed}, "agent_depth": {"gte": 1}}


def test_print_keeps_a_policy_switched_off(world):
    world.policy({"default_action": "allow", "policies": [{"name": "off", "enabled": False, "rules": [rule("deny")]}]})
    world.write("printed.yml", explained(world, "--print").encode())
    assert world.decision("ls", "printed.yml") == "allow"


def test_dump_accounts_for_the_blob(world):
    world.policy(POLICY)
    world.polc("-o", "policy.bin", status=0)
    dump = json.loads(explained(world, "policy.bin", "--dump", "--json"))
    assert dump["bytes"] == (world.project / "policy.bin").stat().st_size
    assert dump["sections"]["rules"]["records"] == 4
    assert sum(dump["indexes"]["command"][place] for place in ("head", "tail", "inner", "short", "always")) == 5
    assert f"format 2, {dump['bytes']} bytes" in explained(world, "--dump")
