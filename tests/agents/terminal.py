"""Running an agent's interactive screen on a pseudo-terminal."""

import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pexpect  # type: ignore[import]

ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-9;?<>= ]*[a-zA-Z]|\][^\x07\x1b]*.)")
WHERE_IS_THE_CURSOR, AT_THE_TOP = "\x1b[6n", "\x1b[1;1R"
INTERRUPT = "\x03"


def converse(
    argv: list[str], cwd: Path, patience: float, done: Callable[[], bool], person: Callable[[str], str]
) -> subprocess.CompletedProcess[str]:
    """Runs the program until `done`, then presses Ctrl-C as a person would. Its output is the end of what it drew."""
    child = pexpect.spawn(argv[0], argv[1:], cwd=str(cwd), encoding="utf-8", codec_errors="replace")
    child.setwinsize(40, 120)
    drawn = ""

    def watch(seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        nonlocal drawn
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not until() and not child.eof():
            found = child.expect_exact([WHERE_IS_THE_CURSOR, pexpect.EOF, pexpect.TIMEOUT], timeout=0.2)
            drawn += child.before if found < 2 else ""
            if found == 0:
                child.send(AT_THE_TOP)
            if found == 2 and (keys := person(ESCAPE_SEQUENCE.sub(" ", drawn + child.before))):
                time.sleep(1)  # prompts ignore a key that comes at once
                child.send(keys)

    watch(patience, done)
    watch(1)
    for _ in range(20):
        if child.eof():
            break
        child.send(INTERRUPT)
        watch(0.5)
    child.close(force=True)
    text = " ".join(ESCAPE_SEQUENCE.sub(" ", drawn).split())
    return subprocess.CompletedProcess(argv, child.exitstatus, text[-300:])
