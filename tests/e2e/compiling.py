"""Shorthands for the tests of polc."""

import json

DENY_DEPLOY = """
default_action: allow
policies:
  - name: no-deploy
    match: {tool: exec}
    rules:
      - {action: deny, when: {command_matches: ["deploy *"]}, message: Ask the team}
"""


def blob_of(world, *policy, **options):
    """The bytes that a policy compiles to, without a word of complaint."""
    output = world.tmp / "out.bin"
    assert world.polc(*policy, "-o", output, status=0, **options).stderr == ""
    return output.read_bytes()


def errors_of(world, *policy, **options):
    """What polc says of a policy that it must refuse."""
    output = world.tmp / "refused.bin"
    result = world.polc(*policy, "-o", output, status=1, **options)
    assert result.stdout == "" and not output.exists()
    return result.stderr


def judgement(world, command, *policy, **options):
    """Compiles a policy, and has the blob judge a command."""
    world.polc(*policy, "-o", world.tmp / "judge.bin", status=0, **options)
    test = {"tool": "exec", "params": {"command": command}, "expect": "allow"}
    suite = world.policy({"policy": "judge.bin", "tests": [test]}, name=world.tmp / "judge.yml")
    return json.loads(world.polc(suite, "--test", "--json").stdout)["tests"][0]


def verdict(world, command, *policy, **options):
    return judgement(world, command, *policy, **options)["decision"]
