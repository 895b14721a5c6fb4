"""Counts the cases in the reports that `./dev test` gathered, and prints the last lines of its output.

Usage: tally.py FOLDER. The folder has meson's logs (*.json), pytest's (*.xml), and `failed-steps`, a name a line.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

Outcome = Literal["passed", "failed", "skipped"]
Case = tuple[Outcome, str]

CMOCKA_OUTCOMES: dict[str, Outcome] = {"OK": "passed", "FAILED": "failed", "ERROR": "failed", "SKIPPED": "skipped"}
MESON_OUTCOMES: dict[str, Outcome] = {"OK": "passed", "SKIP": "skipped"}
CMOCKA_RESULT = re.compile(r"\[ +(OK|FAILED|ERROR|SKIPPED) +\] ([A-Za-z_].*)$", re.MULTILINE)


def meson_cases(log: Path) -> Iterator[Case]:
    for line in log.read_text().splitlines():
        program = json.loads(line)
        outcome = MESON_OUTCOMES.get(program["result"], "failed")
        cases = [(CMOCKA_OUTCOMES[word], name) for word, name in CMOCKA_RESULT.findall(program["stdout"])]
        for case_outcome, name in cases:
            yield case_outcome, f"{program['name']}: {name}"
        # A program that is not cmocka's is one case. So is a crash or a leak that no case accounts for.
        if not cases or (outcome == "failed" and all(case_outcome != "failed" for case_outcome, _ in cases)):
            yield outcome, program["name"]


def pytest_cases(report: Path) -> Iterator[Case]:
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}: {case.get('name')}"
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            yield "failed", name
        else:
            yield "skipped" if "skipped" in tags else "passed", name


def main(folder: Path) -> int:
    names: dict[Outcome, list[str]] = {"passed": [], "failed": [], "skipped": []}
    failed_steps = set((folder / "failed-steps").read_text().splitlines())
    for pattern, read_cases in (("*.json", meson_cases), ("*.xml", pytest_cases)):
        for report in sorted(folder.glob(pattern)):
            for outcome, name in read_cases(report):
                names[outcome].append(f"{report.stem}: {name}")
                if outcome == "failed":
                    failed_steps.discard(report.stem)
    names["failed"] += sorted(failed_steps)

    for name in names["failed"]:
        print(f"FAILED {name}")
    print(f"{len(names['skipped'])} skipped")
    print(f"{len(names['passed'])} passed, {len(names['failed'])} failed")
    return 1 if names["failed"] or not names["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
