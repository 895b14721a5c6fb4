"""Runs one agent through one scenario, and says what went wrong.

run.py starts this in a machine of its own, with an empty home folder and no network but loopback.
"""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from agents import AGENTS, PROJECT
from model import Model
from scenario import HOME, PATIENCE, Trial, all_scenarios, write
from terminal import converse


def prepare(trial: Trial) -> None:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", PROJECT], check=True)
    write(HOME / ".bashrc", "alias ll='ls -l'\n")
    for name, content in trial.agent.files.items():
        write(HOME / name, content)
    if trial.agent.sign_in:
        trial.run(trial.agent.name, *trial.agent.sign_in).check_returncode()
    trial.scenario.prepare(trial)


def launch(trial: Trial) -> subprocess.CompletedProcess[str]:
    argv = [*trial.scenario.launcher, trial.agent.name, *trial.arguments]
    if not trial.scenario.terminal:
        return trial.run(*argv, *trial.agent.headless)
    trial.variables["TERM"] = "xterm-256color"
    argv = trial.in_environment([*argv, *trial.agent.interactive])
    return converse(argv, PROJECT, PATIENCE, lambda: len(trial.model.heard) == len(trial.scenario.steps), trial.scenario.person)


def the_model_was_told(trial: Trial) -> Iterator[str]:
    heard = trial.model.heard
    for number, step in enumerate(trial.scenario.steps):
        answer = heard[number] if number < len(heard) else "nothing"
        if step.answer not in answer or (not step.blocked and "polrt blocked" in answer):
            yield f"of `{step.request}` the model should hear {step.answer!r}, and heard {answer[:600]}"


def main() -> int:
    if [name for _, name in socket.if_nameindex()] != ["lo"] or Path.home() != HOME:
        sys.exit("This starts real agents, so it runs only inside ./dev agents")
    agent = next(agent for agent in AGENTS if agent.name == sys.argv[1])
    scenario = all_scenarios()[sys.argv[2]]
    model = Model([step.request for step in scenario.steps])
    trial = Trial(agent, scenario, model, list(agent.arguments), dict(agent.variables))

    prepare(trial)
    start = time.monotonic()
    ended = launch(trial)
    seconds = time.monotonic() - start
    trial.output = ended.stdout

    good_ends = (0, 128 + signal.SIGINT) if scenario.terminal else (0,)  # a screen is left with Ctrl-C
    faults = [] if ended.returncode in good_ends else [f"it exited with {ended.returncode}"]
    faults += [fault for check in [the_model_was_told, *scenario.checks] for fault in check(trial)]
    print(f"{agent.name:9} {sys.argv[2]:14} {'FAILED' if faults else 'ok':6} {seconds:5.1f} s")
    for fault in faults:
        print(f"  - {fault}")
    if faults or "--verbose" in sys.argv:
        for line in (trial.output + trial.run("polrt", "audit", "search").stdout).splitlines():
            print(f"    | {line[:300]}")
    if "--verbose" in sys.argv:
        for answer in model.heard:
            print(f"    > {answer[:600]}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
