"""Real bash is the judge of the shell parser: a line is denied just when running it starts the stub.

POLC_SEEDS=N tries N seeds in place of the usual few.
"""

import os
from random import Random

import pytest
import shell_lines

SEEDS = range(int(os.environ.get("POLC_SEEDS", "4")))
LINES_PER_SEED = 250

# The tests have no privileges, so this stands in for sudo. It reads options as sudo's manual gives them.
SUDO = """
    #!/bin/sh
    eval "set -- $(getopt -o +EHng:u: -l preserve-env::,user: -- "$@")"
    while [ "$1" != -- ]; do shift; done
    shift
    exec env "$@"
"""

# Whatever else the lines start, so that only the stub lacks a grant.
EVERYTHING_ELSE = [
    pattern
    for program in """
        . /bin/bash /bin/dash /bin/sh /usr/bin/env /usr/bin/time bash break builtin busybox cat chrt command dash
        declare echo env eval exec export false find flock ionice nice nohup printf prlimit read set setpriv setsid sh
        source stdbuf sudo taskset tee timeout trap wait xargs zsh
    """.split()
    for pattern in (program, f"{program} *")
]


def policy(default, action, patterns):
    rule = {"action": action, "when": {"command_matches": patterns}}
    return {"default_action": default, "policies": [{"name": "listed", "rules": [rule]}]}


class Referee:
    def __init__(self, world):
        self.world = world
        self.stub = world.stub("zap")
        world.write(world.stubs / "sudo", SUDO).chmod(0o755)
        world.write(world.home / ".profile", f"PATH={world.env['PATH']}\n")
        world.write("empty.sh", "")
        self.by_name = world.policy(policy("allow", "deny", ["zap", "zap *"]), "by-name.yml")
        self.by_argument = world.policy(policy("allow", "deny", ["zap now*"]), "by-argument.yml")
        self.all_but_stub = world.policy(policy("deny", "allow", EVERYTHING_ELSE), "all-but-stub.yml")

    def runs_stub(self, line):
        self.stub.marker.unlink(missing_ok=True)
        # Every descendant inherits the pipe, so its end shows that background jobs are over too.
        reader, writer = os.pipe()
        with open(reader, "rb") as ended:
            with open(writer, "wb"):
                self.world.run("bash", "-c", line, pass_fds=[writer], timeout=30)
            ended.read()
        return self.stub.ran

    def check(self, scripts, dud_share=0.0):
        """A dud was meant to run the stub, but a quirk of some shell stopped it. It proves nothing either way."""
        ran = {script: self.runs_stub(script.text) for script in scripts}
        duds = [script for script in scripts if script.runs and not ran[script]]
        assert len(duds) <= dud_share * len(scripts), listing([("dud", script) for script in duds])
        scripts = [script for script in scripts if script not in duds]

        differences = []
        for path in (self.by_name, self.by_argument):
            for script, answer in zip(scripts, self.world.evaluate([script.text for script in scripts], path)):
                if ran[script] and answer.get("policy") != "listed":
                    differences.append((f"miss ({path.stem})", script))
                elif not ran[script] and answer["decision"] != "allow":
                    differences.append((f"false alarm ({path.stem})", script))
        live = [script for script in scripts if ran[script]]
        for script, answer in zip(live, self.world.evaluate([script.text for script in live], self.all_but_stub)):
            if answer["decision"] != "deny":
                differences.append(("granted", script))
        if differences:
            pytest.fail(listing(differences), pytrace=False)


def listing(findings):
    """The shortest come first, since they show a fault most plainly."""
    shortest = sorted(findings, key=lambda finding: len(finding[1].text))[:20]
    return f"{len(findings)} in all\n" + "\n".join(f"{kind}: {script.text!r}" for kind, script in shortest)


@pytest.fixture
def referee(world):
    return Referee(world)


def test_each_spelling_and_mention(referee):
    referee.check([shell_lines.core(row) for table in shell_lines.CORES for row in table])


@pytest.mark.parametrize("table", shell_lines.LAYERS.values(), ids=shell_lines.LAYERS)
def test_each_construct_alone(referee, table):
    random = Random(0)
    cores = [shell_lines.core("zap now"), shell_lines.core("echo zap now")]
    referee.check([shell_lines.wrap(row, core, random) for row in table for core in cores])


@pytest.mark.parametrize("seed", SEEDS)
def test_lines_nested_three_deep(referee, seed):
    random = Random(seed)
    scripts = [shell_lines.nested(random, 3) for _ in range(LINES_PER_SEED)]
    assert 0.3 < sum(script.runs for script in scripts) / len(scripts) < 0.7
    referee.check(scripts, dud_share=0.03)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_bash_accepts_is_parsed(world, seed):
    random = Random(seed)
    lines = sorted({shell_lines.mutated(random) for _ in range(LINES_PER_SEED)})
    # No pattern grants what cannot be parsed, so a catch-all tells the two apart.
    answers = world.evaluate(lines, world.policy(policy("deny", "allow", ["**"])))
    refused = [line for line, answer in zip(lines, answers) if answer["decision"] != "allow"]
    assert 0.2 < len(refused) / len(lines) < 0.8

    # Some mistakes within [[ ]] get a message, yet a status of 0.
    checks = {line: world.run("bash", "-n", "-c", "--", line) for line in refused}
    assert [line for line, check in checks.items() if check.returncode == 0 and not check.stderr] == []
