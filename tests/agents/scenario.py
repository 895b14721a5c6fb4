"""What a scenario is made of. Each file in scenarios/ has a dictionary of them, `SCENARIOS`."""

import importlib
import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agents import PROJECT, URL, Agent
from model import Json, Model

HOME = PROJECT.parent
STUBS = Path("/usr/local/bin")  # a scratch folder in a trial, and on PATH even in a login shell
PATIENCE = 180


@dataclass(frozen=True)
class Step:
    # A shell command. Or arguments for other tools by their names, of which the model calls the one that it is offered.
    request: str | dict[str, Json]
    answer: str  # what the model must be told
    blocked: bool = False


@dataclass
class Trial:
    """One agent in one scenario. `prepare` may add to the arguments and variables."""

    agent: Agent
    scenario: "Scenario"
    model: Model
    arguments: list[str]
    variables: dict[str, str]
    output: str = ""  # of the agent and polrt, once they have ended

    def addressed(self, text: str) -> str:
        return text.replace(URL, f"http://127.0.0.1:{self.model.server_port}")

    def in_environment(self, argv: Sequence[str]) -> list[str]:
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        return [self.addressed(word) for word in ["env", *variables, *argv]]

    def run(self, *argv: str) -> subprocess.CompletedProcess[str]:
        """Runs a program in the project. Its stderr is merged into its stdout."""
        return subprocess.run(
            ["timeout", "--kill-after=5", str(PATIENCE), *self.in_environment(argv)],
            cwd=PROJECT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    def records(self) -> list[Json]:
        return [json.loads(line) for line in self.run("polrt", "audit", "search", "--json").stdout.splitlines()]


@dataclass(frozen=True)
class Scenario:
    steps: list[Step]
    prepare: Callable[[Trial], None]  # writes the policy, and whatever else the steps need
    checks: list[Callable[[Trial], Iterator[str]]]  # each yields the faults that it finds afterwards
    launcher: list[str] = field(default_factory=lambda: ["polrt", "wrap", "--"])  # what goes before the agent
    terminal: bool = False  # through the agent's interactive screen
    person: Callable[[str], str] = lambda screen: ""  # there, the keys to press on seeing all that has been drawn
    skip: Callable[[Agent], str | None] = lambda agent: None  # why this agent cannot take part


def write(path: Path, content: object, mode: int = 0o644) -> None:
    """Writes text as it is, and anything else as JSON, which is also YAML."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    path.chmod(mode)


def all_scenarios() -> dict[str, Scenario]:
    files = sorted((Path(__file__).parent / "scenarios").glob("*.py"))
    modules = [importlib.import_module(f"scenarios.{file.stem}") for file in files]
    return {name: scenario for module in modules for name, scenario in module.SCENARIOS.items()}
