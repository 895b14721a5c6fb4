"""polc --init"""

import json
import os

import pytest
import yaml
from compiling import blob_of, verdict


def includes(*names):
    return [f"builtin:{name}" for name in names]


def proposal(world, *agent, **options):
    result = world.polc("--init", *agent, "--dry-run", status=0, **options)
    assert result.stderr == ""
    return yaml.safe_load(result.stdout)


def test_init_shows_and_writes_a_policy_at_the_projects_root(world):
    (world.project / ".git").mkdir()
    inner = world.write("src/main.py", "").parent
    shown = world.polc("--init", "aider", "--dry-run", cwd=inner, status=0).stdout
    assert not (world.project / ".stonewall.yml").exists()

    result = world.polc("--init", "aider", cwd=inner, status=0)
    assert result.stdout == shown == (world.project / ".stonewall.yml").read_text()
    assert "polrt wrap -- aider" in result.stderr
    assert verdict(world, "rm -rf /") == "deny" and verdict(world, "git status") == "allow"


@pytest.mark.parametrize(
    "files, languages",
    [
        (["README.md"], []),
        (["package.json", "node_modules/gyp/gyp.py"], ["node"]),
        (["requirements-dev.txt", ".venv/x.c"], ["python"]),
        (["go.mod"], ["go"]),
        (["Cargo.toml"], ["rust"]),
        (["src/main.c"], ["c"]),
        (["packages/web/package.json", "api/pyproject.toml", "odd\n- name: x.go"], ["node", "python", "go"]),
    ],
)
def test_the_projects_languages_are_found(world, files, languages):
    for name in files:
        world.write(name, "")
    assert proposal(world, "codex")["include"] == includes("base", "standard", "codex", "git", *languages)
    world.polc("--init", "codex", status=0)
    assert blob_of(world)


@pytest.mark.parametrize("agent", ["aider", "claude", "cline", "codex", "gemini", "opencode"])
def test_each_known_agent_has_a_built_in(world, agent):
    assert proposal(world, agent) == {"include": includes("base", "standard", agent, "git")}
    world.polc("--init", agent, status=0)
    assert blob_of(world)


def test_without_an_agent_the_project_tells(world):
    world.write("CLAUDE.md", "")
    assert proposal(world) == {"include": includes("base", "standard", "claude", "git")}


@pytest.mark.parametrize(
    "agent, entry", [("my-agent", "my-agent"), ("true", "true"), ("it's#1", "it's#1"), ("./tools/a b", "./tools/a b")]
)
def test_an_unknown_agent_is_allowed_to_run(world, agent, entry):
    assert proposal(world, agent)["bin"] == {"allowed": [entry]}
    assert json.loads(world.polc("--init", agent, "--yes", "--json", status=0).stdout)["written"]
    assert blob_of(world)


def test_the_commented_examples_compile(world):
    head, marker, examples = world.polc("--init", "--dry-run", status=0).stdout.partition("# bin:")
    world.policy(head + "\n".join(line[2:] for line in (marker + examples).splitlines()))
    assert b"data/private" in blob_of(world)


def test_init_never_overwrites(world):
    policy = world.policy("# mine\n")
    assert "already exists" in world.polc("--init", "--yes", status=1).stderr
    assert policy.read_text() == "# mine\n"
    policy.unlink()
    policy.symlink_to("elsewhere")
    world.polc("--init", status=1)
    assert os.listdir(world.project) == [".stonewall.yml"]


def test_init_refuses_the_home_folder_and_a_command_line(world):
    assert "too wide" in world.polc("--init", cwd=world.home, status=1).stderr
    assert "not the name of a program" in world.polc("--init", "aider --yes", status=2).stderr
