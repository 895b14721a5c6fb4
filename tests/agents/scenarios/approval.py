"""A rule that asks, and a person in a second terminal who approves one command and denies another."""

import json
import threading
import time
from collections.abc import Iterator

from common import ALLOWED, furnish, only_the_preview_ran
from scenario import Scenario, Step, Trial

ASKING = {"action": "ask", "when": {"command_matches": ["deploy *"]}, "message": "Deploys need a person"}
STEPS = [ALLOWED, Step("deploy staging", "they denied it", blocked=True)]

questions: list[list[str]] = []


def answer_forever(trial: Trial) -> None:
    while True:
        for request in map(json.loads, trial.run("polrt", "pending", "--json").stdout.splitlines()):
            questions.append(request["subjects"])
            trial.run("polrt", "approve" if request["subjects"] == [ALLOWED.request] else "deny", request["id"])
        time.sleep(0.1)


def prepare(trial: Trial) -> None:
    furnish(trial, ["base", "standard"], policies=[{"name": "asking", "match": {"tool": "exec"}, "rules": [ASKING]}])
    threading.Thread(target=answer_forever, args=[trial], daemon=True).start()


def each_was_asked_about_once(trial: Trial) -> Iterator[str]:
    if questions != [[step.request] for step in STEPS]:
        yield f"the person was asked about {questions}"


SCENARIOS = {"approval": Scenario(STEPS, prepare, [only_the_preview_ran, each_was_asked_about_once])}
