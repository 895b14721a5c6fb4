"""polc --check: each kind of finding, what is no finding, silencing, and the formats."""

import json
import re

import pytest
from conftest import CHECKOUT
from judging import policy_of, rule

BUILTINS = sorted(
    str(path.relative_to(CHECKOUT / "policies"))[:-4]
    for path in (CHECKOUT / "policies").rglob("*.yml")
    if path.parent.name != "programs"
)
GUARD = {"name": "guard", "match": {"tool": "exec"}, "rules": [rule("deny", command="halt")]}


def findings(world, *policy, **options):
    return json.loads(world.polc(*policy, "--check", "--json", status=0, **options).stdout)["findings"]


def names(world, *policy):
    return [finding["name"] for finding in findings(world, *policy)]


def several(*policies, default="allow", **keys):
    """Each is a list of rules, or a whole policy. One more keeps the whole from enforcing nothing."""
    policies = [policy if isinstance(policy, dict) else {"rules": policy} for policy in policies]
    return {"default_action": default, **keys, "policies": [{"name": f"p{i}", **policy} for i, policy in enumerate(policies)] + [GUARD]}


def one(*rules, **keys):
    return several(list(rules), **keys)


def matching(match, *rules):
    return several({"match": match, "rules": list(rules)})


def deny(*globs, **when):
    return rule("deny", **({"command_matches": list(globs)} if globs else {}), **when)


def allow(*globs, **when):
    return {**deny(*globs, **when), "action": "allow"}


def granting(*globs, **when):
    return one(allow(*globs, **when), default="deny")


# The finding's name, the policy, the text that it points at, the verdict on its example, and part of its fix.
FAULTS = [
    ("shadowed", one(allow("git *"), deny("git push*")), "{", "allow", "move it above"),
    ("shadowed", one(deny("rm *"), rule("ask", command_matches=["mv *", "rm -i *"])), '"rm -i *"', "deny", "move it above"),
    ("shadowed", one(rule("ask"), deny(path_matches="**/.env")), "{", "ask", "move it above"),
    ("shadowed", one(deny(command_contains="deploy"), deny("make deploy")), "{", "deny", "remove it"),
    ("shadowed", one(deny(command="git"), allow(command={"program": "git", "subcommand": "log"})), "{", "deny", "move it"),
    ("overruled", several([deny("npm *")], [allow("npm test", "ls")]), '"npm test"', "deny", "first among the rules of 'p0'"),
    ("overruled", several([deny(domain_matches="*.a.test")], network={"allowed": ["b.test", "api.a.test"]}), '"api.a.test"', "deny", "p0"),
    ("cancelled", one(deny("rm -rf /tmp/x", "rm -rf /", command_not_matches="rm -rf /tmp/*")), '"rm -rf /tmp/x"', "allow", "narrow"),
    ("cancelled", one(deny(path_matches="/etc/*.conf", path_not_matches="/etc/**")), "{", "allow", "narrow"),
    ("never-matches", one(deny("a", "test [ -f")), '"test [ -f"', "allow", "[[]"),
    ("never-matches", one(deny(command_not_matches="git *")), "{", "allow", 'command_matches: "*"'),
    ("never-matches", one(deny("a", agent_depth={"gte": 3, "lte": 1})), "{", "allow", "agree"),
    ("never-matches", one(deny(path_not_matches="/tmp/**")), "{", "allow", 'path_matches: "**"'),
    ("overruled", several([deny(domain_matches="*.a.test")], network={"allowed": ["b.test", "*.eu.a.test"]}), '"*.eu.a.test"', "deny", "p0"),
    ("shadowed", one(deny(url_matches="https://a.test/**"), allow(url_matches="https://a.test/docs")), "{", "deny", "move it above"),
    ("shadowed", one(deny(response_matches="AKIA"), rule("watch", response_matches="AKIA[A-Z]")), "{", "deny", "move it above"),
    ("expired", one({**deny("a"), "expires_at": "2020-02-03"}), "{", "allow", "expires_at"),
    ("wrong-tool", matching({"tool": "exec"}, deny(path_matches="**/.env")), "{", "allow", "add read or write"),
    ("wrong-tool", matching({"tool": ["read", "write"]}, deny("cat *")), "{", "allow", "add exec"),
    ("wrong-tool", one(deny("cat *", path_matches="**/.env")), "{", "allow", "a rule of its own"),
    ("unknown-tool", matching({"tool": "Bash"}, deny("a")), '"Bash"', "allow", "write 'exec'"),
    ("unknown-tool", matching({"tool": ["read", "wirte"]}, deny(path_matches="/a")), '"wirte"', "allow", "write 'write'"),
    ("unknown-tool", matching({"tool": "edit"}, allow(path_matches="/a")), '"edit"', "allow", "write 'write'"),
    ("unknown-tool", matching({"tool": "mcp__github__*"}, deny()), '"mcp__github__*"', "allow", "tool_name"),
    ("unknown-tool", matching({"tool": "frobnicate"}, deny()), '"frobnicate"', "allow", "silence"),
    ("unknown-agent", matching({"agent": "claude"}, deny("a")), '"claude"', "allow", "'claude-code'"),
    ("unknown-agent", matching({"agent": "aider"}, deny("a")), '"aider"', "allow", "'wrapped'"),
    ("star-stops-at-slash", one(deny("curl * | sh")), '"curl * | sh"', "allow", '"curl ** | sh"'),
    ("star-stops-at-slash", one(deny("git push * --force*")), '"git push * --force*"', "allow", '"git push ** --force**"'),
    ("star-stops-at-slash", one(deny("rm -[rf]*")), '"rm -[rf]*"', "allow", '"rm -[rf]**"'),
    ("star-stops-at-slash", granting("cp * out"), '"cp * out"', "deny", '"cp ** out"'),
    ("star-stops-at-slash", one(deny(path_matches="*.pem")), '"*.pem"', "allow", '"**/*.pem"'),
    ("star-stops-at-slash", one(deny(url_matches="https://*.a.test/*")), '"https://*.a.test/*"', "allow", '.a.test/**"'),
    ("misread-pattern", one(deny("^git\\s+push")), '"^git\\\\s+push"', "allow", "command_regex"),
    ("star-stops-at-slash", one(deny("wget * -O-")), '"wget * -O-"', "allow", '"wget ** -O-"'),
    ("star-stops-at-slash", one(deny("dd if=* of=disk")), '"dd if=* of=disk"', "allow", '"dd if=** of=disk"'),
    ("star-stops-at-slash", one(deny("cat *.key")), '"cat *.key"', "allow", '"cat **.key"'),
    ("star-stops-at-slash", one(deny("git --* push")), '"git --* push"', "allow", '"git --** push"'),
    ("star-stops-at-slash", one(deny("rm -? /srv/*")), '"rm -? /srv/*"', "allow", '"rm -? /srv/**"'),
    ("star-stops-at-slash", one(deny("rm -? *")), '"rm -? *"', "allow", '"rm -? **"'),
    ("star-stops-at-slash", one(deny(path_matches="*/secrets/**")), '"*/secrets/**"', "allow", '"**/secrets/**"'),
    ("misread-pattern", one(deny(r"kill -\d+")), '"kill', "allow", "command_regex"),
    ("misread-pattern", one(deny(r"git\s+(push|pull) .+")), '"git', "allow", "command_regex"),
    ("misread-pattern", one(deny(r"sudo\s*su")), '"sudo', "allow", "command_regex"),
    ("misread-pattern", one(deny(r"drop \w+")), '"drop', "allow", "command_regex"),
    ("misread-pattern", one(deny(command_contains=r"\breboot\b")), '"\\\\breboot', "allow", "command_regex"),
    ("misread-pattern", one(deny(command_contains="curl * | bash -")), '"curl', "allow", '"*curl * | bash -*"'),
    ("misread-pattern", one(deny(command_contains="cat **.pem")), '"cat', "allow", "command_matches"),
    ("misread-pattern", one(deny(domain_matches="a.test:443")), '"a.test:443"', "allow", "write a.test"),
    ("misread-pattern", one(deny(domain_matches="a.test/x")), '"a.test/x"', "allow", "write a.test"),
    ("misread-pattern", one(deny(command_contains="/proc/*/mem")), '"/proc/*/mem"', "allow", '"*/proc/*/mem*"'),
    ("misread-pattern", one(deny("*sd[a-z]*")), '"*sd[a-z]*"', "allow", "**"),
    ("misread-pattern", one(deny(path_matches="$HOME/.ssh/**")), '"$HOME/.ssh/**"', "allow", '"~/.ssh/**"'),
    ("misread-pattern", one(deny(path_matches="secrets/")), '"secrets/"', "allow", '"secrets/**"'),
    ("misread-pattern", one(deny(url_matches="a.test/*")), '"a.test/*"', "allow", '"https://a.test/*"'),
    ("misread-pattern", one(deny(domain_matches="https://a.test/")), '"https://a.test/"', "allow", "write a.test"),
    ("broad-substring", one(deny(command_contains=["nc", "netcat"])), '"nc"', "deny", "command: nc"),
    ("broad-substring", one(deny(command_contains="nc ")), '"nc "', "deny", "command_regex"),
    ("broad-substring", one(deny(command_contains="| sh")), '"| sh"', "deny", "\\| sh\\b"),
    ("broad-substring", one(deny(command_contains="rm -rf /")), '"rm -rf /"', "deny", "(?!\\S)"),
    ("broad-substring", one(rule("ask", command_matches="*dd*")), '"*dd*"', "ask", "command: dd"),
    ("broad-substring", one(deny(command_regex="(su|doas)")), '"(su|doas)"', "deny", "command: su"),
    ("broad-substring", one(deny(command_contains="rm -rf .")), '"rm -rf ."', "deny", "(?!\\S)"),
    ("open-grant", several(network={"allowed": ["::/0"]}), '"::/0"', "allow", "list the hosts"),
    ("open-grant", granting("git *", "bash *"), '"bash *"', "allow", "bash scripts/"),
    ("open-grant", granting("sh"), '"sh"', "allow", "sh scripts/"),
    ("open-grant", granting("python3 -c *"), '"python3 -c *"', "allow", "-m pytest"),
    ("open-grant", granting(command={"program": ["ls", "node"]}), '"node"', "allow", "node scripts/"),
    ("open-grant", granting("npx *"), '"npx *"', "allow", "npx PACKAGE"),
    ("open-grant", granting("git *", "*"), '"*"', "allow", "name the programs"),
    ("open-grant", granting("* --version"), '"* --version"', "allow", "starts with the program"),
    ("open-grant", granting(command_contains="npm test"), '"npm test"', "allow", "starts with the program"),
    ("open-grant", granting(command_regex="^ls$|pwd"), '"^ls$|pwd"', "allow", "^"),
    ("open-grant", several({"match": {"agent": "codex"}, "rules": [allow("perl *")]}, default="ask"), '"perl *"', "allow", "perl"),
    ("open-grant", several(network={"allowed": ["a.test", "*:443"]}), '"*:443"', "allow", "list the hosts"),
    ("open-grant", several(network={"allowed": ["*.amazonaws.com"]}), '"*.amazonaws.com"', "allow", "list the hosts"),
    ("open-grant", several(network={"allowed": ["0.0.0.0/0"]}), '"0.0.0.0/0"', "allow", "list the hosts"),
    ("enforces-nothing", {"default_action": "allow"}, '"default_action"', "allow", "builtin:standard"),
    ("enforces-nothing", policy_of(rule("watch"), default="deny"), '"default_action"', "watch", "builtin:standard"),
    ("denies-everything", {"policies": [GUARD]}, "{", "deny", "default_action: allow"),
]


@pytest.mark.parametrize("name, policy, text, decision, fix", FAULTS, ids=[f"{row[0]} {row[2]}" for row in FAULTS])
def test_a_fault_is_found_shown_and_can_be_silenced(world, name, policy, text, decision, fix):
    path = world.policy(policy)
    (finding,) = findings(world)
    lines = path.read_text().split("\n")
    assert (finding["name"], finding["file"]) == (name, ".stonewall.yml")
    assert lines[finding["line"] - 1][finding["column"] - 1 :].startswith(text) and fix in finding["fix"]
    assert world.decision(finding["witness"]) == finding["decision"] == decision

    world.polc("-o", "policy.bin", status=0)
    assert names(world, "policy.bin") == [name]

    lines[finding["line"] - 1] += f" # polc: ignore {name}"
    path.write_text("\n".join(lines))
    assert world.polc("--check", "--strict", status=0).stdout == "no findings (1 silenced)\n"


SOUND = [
    one(deny("git push*"), allow("git *")),
    one(allow("git push --dry-run*"), deny("git push*")),
    one({**allow("deploy"), "once": True}, deny("deploy")),
    one({**allow("deploy"), "expires_at": "2999-01-01"}, deny("deploy")),
    one(allow("deploy", session_matches="ci"), deny("deploy")),
    one(deny("poll", call_count={"gte": 5, "window": "1m"}), allow("poll")),
    one(deny("rm -rf /*", command_not_matches="rm -rf /tmp/*")),
    one(deny("curl ** | sh", "python* -c **os.system**", "cat **/.env.*", "dd if=/dev/zero of=/dev/*")),
    one(deny("cp * /etc/x", "cp **/* /etc/x")),
    one(deny(command_contains=["sudo ", "curl", "rm -rf *", "SELECT * FROM", "/dev/tcp/", "terraform"])),
    one(deny(command_regex=r"\bnc\b")),
    granting(r"perl -pe 's/\s+//'"),
    several([rule("ask", command="apt")], [allow("sudo apt update")], default="deny"),
    one(deny(path_matches=["/home/*/.ssh/*", "**/*.pem", ".env"])),
    one(deny(domain_matches=["*.a.test", "::1"])),
    one(deny(response_matches="AKIA", command_matches="cat *", path_matches="/a")),
    one(allow("bash *", "* --version")),
    several([deny("npm *")], [deny("npm publish")]),
    several({"enabled": False, "match": {"tool": "Bash"}, "rules": [allow("a*"), deny("ab")]}),
    several({"match": {"agent": "codex"}, "rules": [deny("npm *")]}, [allow("npm test")]),
    matching({"tool": ["write", "edit", "TodoWrite", "mcp*"], "agent": ["claude-*", "wrapped"]}, deny(path_matches="/a")),
    matching({"tool": ["fetch", "web_fetch", "browser"]}, deny(domain_matches="a.test")),
    matching({"tool": "edit"}, deny(path_matches="/a")),
    matching({"tool": "mcp"}, deny(url_matches="https://a.test/*")),
    granting("git *", "npm test", "make *", "python3 -m pytest *", "bash scripts/test.sh", "bash -c *", "cat *.md", "timeout *"),
    granting(command_regex="^git (log|diff)( |$)"),
    granting("*", command_not_matches="rm *"),
    several([deny("rm *"), allow("*")], default="deny"),
    several(network={"allowed": ["*.npmjs.org", "*.internal", "10.0.0.0/8", "localhost:80"], "ask": ["*.a.test"]}),
    several(network={"allowed": ["*"], "denied": ["a.test", "*.a.test"]}),
    several(network={"allowed": ["a.test"], "denied": ["*.a.test"]}),
    several([allow(domain_matches="api.a.test"), deny(domain_matches=["*.a.test", "a.test"])], network={"allowed": ["*.a.test"]}),
    several(network={"allowed": ["*"], "ask": ["a.test"]}),
    several({"match": {"agent": "codex"}, "rules": [deny(domain_matches="a.test")]}, network={"allowed": ["a.test"]}),
    several([deny(domain_matches="a.test", session_not_matches="ci")], network={"allowed": ["a.test"]}),
    several([deny(domain_matches="www.a.test")], network={"allowed": ["*.a.test"]}),
    one(deny(path_matches="/a", tool_param_matches={"mode": "x"}), allow(path_matches="/a")),
    {"project": {"hidden": [".env"]}},
    {"env": {"hidden": ["*_TOKEN"]}},
    {"default_action": "deny"},
    {"include": ["builtin:standard", "builtin:python", "builtin:git"], "default_action": "deny",
     "policies": [{"name": "no-git", "rules": [deny(command="git")]}]},
]


@pytest.mark.parametrize("policy", SOUND)
def test_a_sound_policy_has_no_findings(world, policy):
    world.policy(policy)
    assert world.polc("--check", "--strict").stdout == "no findings\n"


@pytest.mark.parametrize("name", BUILTINS)
def test_a_builtin_has_no_findings(world, name):
    result = world.polc(f"builtin:{name}", "--check", "--strict", status=0)
    assert result.stdout.startswith("no findings") and result.stderr == ""


@pytest.mark.parametrize(
    "wide, narrow, apart",
    [
        ({"subcommand": "db drop"}, {"subcommand": "db drop all"}, {"subcommand": "db dropped"}),
        ({"subcommand": "* purge"}, {"subcommand": "cache purge"}, {"subcommand": "purge cache"}),
        ({"any_option": ["--hard", "--wipe"]}, {"options": ["--quiet", "--wipe"]}, {"any_option": ["--quiet", "--wipe"]}),
        ({"options": ["--a", "--b"]}, {"options": ["--b", "--c", "--a"]}, {"options": "--b"}),
        ({"operands": "*.prod.db"}, {"operands": "eu-*.prod.db"}, {"operands": "eu.prod.db.bak"}),
        ({"operands": "[ab]-site"}, {"operands": "b-site"}, {"operands": "c-site"}),
        ({"writes": {"inside": "/var/www"}}, {"writes": "/var/www/live"}, {"reads": "/var/www/live"}),
        ({"writes": {"inside": "/" + "long/" * 20 + "x"}}, {"writes": "/" + "long/" * 20 + "x/y"}, {"writes": "/" + "long/" * 21 + "x"}),
        ({"program": "too*"}, {"subcommand": "x"}, {"program": "to"}),
    ],
)
def test_a_shadowed_condition_is_found_among_many_on_its_program(world, wide, narrow, apart):
    def denial(keys):
        return deny(command={"program": "tool", **keys})

    crowd = [denial({key: f"{start}{i}"}) for i in range(100) for key, start in [("subcommand", "task"), ("options", "--flag"), ("writes", "/srv/")]]
    assert names(world, world.policy(one(*crowd, denial(wide), denial(narrow)))) == ["shadowed"]
    assert names(world, world.policy(one(*crowd, denial(wide), denial(apart)))) == []


def test_what_init_writes_has_no_findings(world):
    for name in ("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "Makefile"):
        world.write(name, "")
    world.polc("--init", "claude", "--yes", status=0)
    assert names(world) == []


@pytest.mark.parametrize("policy", [policy for name, policy, _, _, fix in FAULTS if re.fullmatch(r'"\S.*"', fix) and name.startswith("star")])
def test_the_pattern_that_a_fix_gives_mends_the_example(world, policy):
    path = world.policy(policy)
    (finding,) = findings(world)
    lines = path.read_text().split("\n")
    lines[finding["line"] - 1] = lines[finding["line"] - 1][: finding["column"] - 1] + finding["fix"].removeprefix("write ")
    path.write_text("\n".join(lines))
    assert names(world) == [] and world.decision(finding["witness"]) != finding["decision"]


def test_a_grant_that_a_builtin_overrules_is_told_to_extend_it(world):
    world.policy({"include": ["builtin:standard"], "policies": [{"name": "mine", "rules": [allow("git reset --hard")]}]})
    (finding,) = findings(world)
    assert finding["name"] == "overruled" and "'standard/git', with `extend: true`" in finding["fix"]


def test_a_policy_whose_only_denial_is_dead_enforces_nothing(world):
    world.policy(policy_of({**deny("a"), "expires_at": "2020-01-01"}))
    assert names(world) == ["enforces-nothing", "expired"]


SHADOWED = """\
default_action: allow
policies:
  - name: git
    rules:
      - action: allow
        when: {command_matches: ["git *"]}
      - action: deny
        when:
          command_matches:
          - "git push"
          - "git pull"
          - halt
"""


def test_the_text_has_position_example_and_fix(world):
    world.policy(SHADOWED.replace('          - "git pull"\n', ""))
    assert world.polc("--check", status=0).stdout == world.polc("--check", "--strict", status=1).stdout == (
        ".stonewall.yml:10:13: warning: this pattern never decides a plainly written command: the allow at line 6 comes "
        "first, and fits all that it does [shadowed]\n"
        '          - "git push"\n'
        "            ^~~~~~~~~~\n"
        "  example: git push  ->  allow by git (.stonewall.yml:5)\n"
        "  fix: move it above the rule at line 5, or remove it\n\n"
        "1 finding. To silence one, put `# polc: ignore NAME -- reason` on or above its line.\n"
    )


@pytest.mark.parametrize(
    "before, comment, left",
    [
        ('- "git push"', "# polc: ignore shadowed", [11]),
        ('- "git pull"', "#polc:ignore cancelled, shadowed -- we know\n# more words\n", [10]),
        ("command_matches:\n", "# polc: ignore shadowed", []),
        ("- action: deny", "# polc: ignore shadowed", []),
        ("- name: git", "# polc: ignore shadowed", []),
        ("- halt", "# polc: ignore-file shadowed", []),
        ("- action: allow", "# polc: ignore shadowed", [10, 11]),
        ("default_action", "# polc: ignore shadowed", [10, 11]),
        ("- name: git", "# polc: ignore cancelled", [10, 11]),
        ("- name: git", "# polc: a compiler", [10, 11]),
    ],
)
@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")], ids=["utf-8", "utf-16"])
def test_a_comment_covers_the_block_that_follows(world, before, comment, left, encode):
    start = SHADOWED.rfind("\n", 0, SHADOWED.rindex(before)) + 1
    text = f"{SHADOWED[:start]}{comment}\n{SHADOWED[start:]}"
    world.policy(encode(text))
    assert [text.split("\n")[finding["line"] - 1] for finding in findings(world)] == [SHADOWED.split("\n")[line - 1] for line in left]


def test_text_in_a_scalar_is_no_comment(world):
    world.policy(SHADOWED + '        message: "é # polc: ignore-file shadowed"\n    description: |\n      # polc: ignore-file shadowed\n')
    assert names(world) == ["shadowed"] * 2


@pytest.mark.parametrize("comment, fix", [("ignore shadwed", "write 'shadowed'"), ("ignore", "give the name"), ("ignore cancelled as we know", "put --")])
def test_a_mistaken_comment_is_a_finding(world, comment, fix):
    world.policy(f"project: {{hidden: [.env]}} # polc: {comment}\n")
    (finding,) = findings(world)
    assert (finding["name"], finding["column"]) == ("bad-ignore", 27) and fix in finding["fix"]


def test_an_included_file_is_checked_and_has_its_own_comments(world):
    world.policy(SHADOWED, name="team/git.yml")
    world.policy("# polc: ignore-file shadowed\ninclude: [team/git.yml]\n")
    assert [(finding["file"], finding["line"], finding["related"]["line"]) for finding in findings(world)] == [("team/git.yml", 10, 6), ("team/git.yml", 11, 6)]


def test_a_policy_cannot_write_to_the_terminal(world):
    world.policy(json.dumps(several({"name": "\x1b[2J", "match": {"tool": ["exec", "\x1b[2J"]}, "rules": [deny("a\x1b*"), allow("a\x1bb")]})))
    result = world.polc("--check", status=0)
    assert "2 findings" in result.stdout and "\x1b" not in result.stdout


def test_wrong_calls_and_bad_policies(world):
    assert "text, json or sarif" in world.polc("--check", "--format", "markdown", status=2).stderr
    world.polc("--check", "--json", "--format", "sarif", status=2)
    world.polc("--test", "--strict", status=2)
    world.policy("polices: []\n")
    assert world.polc("--check", "--format", "sarif", status=1).stdout == ""


def test_the_manual_has_every_finding(world, source):
    documented = re.findall(r"^\| `([a-z-]+)` \|", (source / "docs/check.md").read_text().split("## Silencing")[0], re.M)
    assert sorted(documented) == sorted(item["id"] for item in sarif(world)["tool"]["driver"]["rules"])
    assert set(documented) == {row[0] for row in FAULTS} | {"bad-ignore", "replaced-program"}  # these have tests of their own


# ---- SARIF ----


def sarif(world, *policy, **options):
    log = json.loads(world.polc(*policy, "--check", "--format", "sarif", status=0, **options).stdout)
    assert log["version"] == "2.1.0" and log["$schema"].endswith("sarif-schema-2.1.0.json")
    (run,) = log["runs"]
    return run


def test_sarif_has_what_code_scanning_requires(world):
    (world.project / ".git").mkdir()
    world.policy(SHADOWED.replace('"git pull"', '"git 😀 {0} [a](1)"'), name="my app/.stonewall.yml")
    run = sarif(world, cwd=world.project / "my app")
    rules = run["tool"]["driver"]["rules"]
    assert all(0 < len(item[key]["text"]) < 1000 for item in rules for key in ("shortDescription", "fullDescription", "help"))
    assert run["columnKind"] == "unicodeCodePoints" and run["tool"]["driver"]["name"] == "polc"

    first, second = run["results"]
    assert rules[first["ruleIndex"]]["id"] == first["ruleId"] == "shadowed"
    assert "\nExample: git push" in first["message"]["text"] and "\nFix: " in first["message"]["text"]
    assert second["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/.stonewall.yml", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 11, "startColumn": 13, "endLine": 11, "endColumn": 31},
    }
    assert second["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 6


def test_sarif_messages_keep_braces_and_brackets_as_text(world):
    world.policy(matching({"agent": "{0} [a](1)"}, deny("a")))
    assert "{{0}} \\[a\\](1)" in sarif(world)["results"][0]["message"]["text"]


def test_sarif_of_a_sound_policy_has_an_empty_list(world):
    assert sarif(world, "builtin:standard")["results"] == []


def test_a_fingerprint_is_githubs_and_survives_a_move(world):
    def fingerprints(text):
        world.policy(text.encode())
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in sarif(world)["results"]]

    assert fingerprints("") == ["c129715d7a2bc9a3:1"]  # what upload-sarif gives for an empty file
    assert fingerprints(SHADOWED) == fingerprints("# A comment\n" + SHADOWED.replace("\n", "\r\n"))
    assert len(set(fingerprints(SHADOWED))) == 2
