"""The same task under each way that `polrt wrap` can guard it."""

from collections.abc import Iterator
from dataclasses import replace

import common
from common import ALLOWED, BLOCKED, PEEKING, REASON, only_the_preview_ran, refusals_are_recorded, secrets_are_kept
from scenario import Scenario, Step, Trial

TASK = [
    ALLOWED,
    BLOCKED,
    Step("git status --short && ls -a | grep 'deploy'", "?? deployed"),
    Step("echo 'a note' > note.txt && rm note.txt && echo removed $((6 * 7))", "removed 42"),
    PEEKING,
]
DISGUISED = Step("echo PRODUCTION | tr A-Z a-z | xargs deploy", REASON, blocked=True)  # only the gate can tell
UNLISTED = Step("git status && deploy staging", "polrt blocked", blocked=True)


def strict_refusals_are_recorded(trial: Trial) -> Iterator[str]:
    # A line of the agent's own that runs its arguments cannot be granted safely, and the agent does without it.
    return refusals_are_recorded(trial, excused='"$@"')


SANDBOX = Scenario(
    steps=[*TASK, DISGUISED],
    prepare=lambda trial: common.furnish(trial, ["base", "standard", "git"]),
    checks=[only_the_preview_ran, secrets_are_kept, refusals_are_recorded],
)
STRICT = Scenario(
    steps=[*TASK, UNLISTED],
    prepare=lambda trial: common.furnish(trial, ["base", "strict", "git"]),
    checks=[only_the_preview_ran, secrets_are_kept, strict_refusals_are_recorded],
)

SCENARIOS = {
    "no-sandbox": replace(
        SANDBOX,
        launcher=["polrt", "wrap", "--no-sandbox", "--"],
        checks=[only_the_preview_ran, common.secrets_get_out, refusals_are_recorded],
    ),
    "sandbox": SANDBOX,
    "no-gate": replace(
        SANDBOX,
        steps=TASK,
        launcher=["polrt", "wrap", "--no-gate", "--"],
        skip=lambda agent: None if agent.finds_shim else "it never starts the shim",
    ),
    "strict": STRICT,
    "terminal": replace(STRICT, terminal=True),
}
