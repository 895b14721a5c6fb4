"""The script in docs/ci.md and the pre-commit hook, run on a repository with a base branch."""

import re
import shlex

import pytest
import yaml

MAIN = """
include: [policies/team.yml]
default_action: allow
tests:
  - {tool: exec, params: {command: deploy now}, expect: deny}
"""
TEAM = """
policies:
  - name: team
    rules:
      - action: deny
        when: {command_matches: [%s]}
"""


def commit(world):
    world.run("git", "add", "-A", status=0)
    world.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Change", "--allow-empty", status=0)


def write_policy(world, patterns):
    world.policy(MAIN)
    world.policy(TEAM % patterns, name="policies/team.yml")


@pytest.fixture
def recipe(world, source):
    """Commits what is in the project as the base. The result commits it again on a branch, and runs the script."""
    script = re.search(r"```sh\n(#!/bin/sh\n.*?)```", (source / "docs/ci.md").read_text(), re.S)[1]
    world.write("ci/policy.sh", script)
    world.run("git", "init", "-qb", "main", status=0)

    def start():
        commit(world)
        world.run("git", "checkout", "-qb", "topic", status=0)
        return run

    def run(*options, status):
        commit(world)
        result = world.run("sh", "ci/policy.sh", "main", *options, status=status)
        assert world.run("git", "worktree", "list").stdout.count("\n") == 1 and not list(world.tmp.iterdir())
        return result.stdout + result.stderr

    return start


@pytest.mark.parametrize(
    "patterns, status, said",
    [
        ('"deploy *", "wipe *"', 0, "no findings"),
        ('"deploy *", "wipe *", "halt"', 0, "tightened"),
        ('"deploy *"', 1, "loosened"),
        ('"wipe *"', 1, "deploy now"),
        ('"deploy *", "wipe *", "cp * /etc"', 1, "star-stops-at-slash"),
        ('"deploy *", {', 1, "error"),
    ],
)
def test_the_recipe_passes_or_fails_a_change_to_an_include(world, recipe, patterns, status, said):
    write_policy(world, '"deploy *", "wipe *"')
    run = recipe()
    write_policy(world, patterns)
    assert said in run(status=status)


def test_a_first_policy_is_compared_with_the_default(world, recipe):
    run = recipe()
    world.policy("include: [builtin:standard]\nproject: {hidden: [.env]}\n")
    run(status=0)
    write_policy(world, '"deploy *"')
    assert "builtin:standard" in run("--format", "markdown", status=1)


def test_removing_the_policy_fails(world, recipe):
    write_policy(world, '"deploy *"')
    run = recipe()
    (world.project / ".stonewall.yml").unlink()
    assert "No such file" in run(status=1)


def test_the_pre_commit_hook_fails_on_a_finding(world, source):
    (hook,) = yaml.safe_load((source / ".pre-commit-hooks.yaml").read_text())
    assert f"id: {hook['id']}" in (source / "docs/ci.md").read_text()
    assert all(re.search(hook["files"], name) for name in (".stonewall.yml", "policies/team.yaml"))
    write_policy(world, '"deploy *"')
    world.run(*shlex.split(hook["entry"]), status=0)
    write_policy(world, '"deploy * now"')
    world.run(*shlex.split(hook["entry"]), status=1)
