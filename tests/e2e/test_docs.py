"""The manual, held against the programs."""

import re
import textwrap
from pathlib import Path

import pytest
import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
TEXTS = {str(page.relative_to(CHECKOUT)): page.read_text() for page in PAGES}
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*[a-z]")


def examples():
    for name, text in TEXTS.items():
        for block in re.finditer(r"^ *```yaml\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start()) + 1
            yield pytest.param(textwrap.dedent(block[1]), id=f"{name}:{line}")


def as_policy(example):
    """An example may show only a part: some policies, some rules, or the keys of one rule or of its `when`."""
    part = yaml.safe_load(example)
    if isinstance(part, dict) and part.keys() & {"command", "command_matches", "call_count"}:
        part = {"when": part}
    if isinstance(part, dict) and "when" in part:
        part = [{"action": "deny", **part}]
    if isinstance(part, list) and "action" in part[0]:
        part = [{"name": "example", "rules": part}]
    return {"policies": part} if isinstance(part, list) else example


@pytest.mark.parametrize("example", examples())
def test_each_policy_compiles_and_passes_its_tests(world, example):
    if re.search(r"^(jobs|repos|urls):|^ +sha256:", example, re.MULTILINE):
        pytest.skip("it is a lock, or a file for another program")
    # A remote include would need the network, and a local one its file, with each policy that the example changes.
    example = re.sub(r"https://\S+\.ya?ml", "remote.yml", example)
    changed = re.findall(r"name: ([\w-]+)(?:, enabled|\n +extend)", example)
    for path in re.findall(r"[\w~./-]+\.ya?ml\b", example):
        rules = [{"action": "deny", "when": {"command_matches": "x"}}]
        included = {"policies": [{"name": name, "rules": rules} for name in changed]} if changed else ""
        world.policy(included, path.replace("~", str(world.home)))
    policy = as_policy(example)
    world.policy(policy, "example.yml")
    world.polc("example.yml", "-o", "example.bin", status=0)
    if re.search(r"^tests:", example, re.MULTILINE):
        world.polc("example.yml", "--test", status=0)


def anchors(text):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", text, flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", TEXTS)
def test_each_link_leads_somewhere(source, name):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", TEXTS[name]):
        target = (source / name).parent / path if path else source / name
        if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_each_page():
    pages = [name for name in TEXTS if name.count("/") == 1]
    assert [name for name in pages if f"({name})" not in TEXTS["README.md"]] == []


def test_the_man_page_of_polc_has_its_flags_and_no_others(world, source):
    page = (source / "man/polc.1.scd").read_text()
    described = page[page.index("# MODES") : page.index("# EXIT STATUS")]
    assert set(FLAG.findall(described)) - {"--output"} == set(FLAG.findall(world.polc("--help", status=0).stdout))


def test_the_man_page_of_polrt_has_its_commands_and_flags_and_no_others(world, source):
    page = (source / "man/polrt.1.scd").read_text()
    summary = world.polrt("--help", status=0).stdout
    commands = re.findall(r"^  ([a-z]+)  ", summary, re.MULTILINE)
    headings = " ".join(re.findall(r"^## (.*)", page, re.MULTILINE)).split()
    assert len(commands) > 5 and [command for command in commands if command not in headings] == []

    helps = summary + "".join(world.polrt(command, "--help", status=0).stdout for command in commands)
    assert set(FLAG.findall(page)) == set(FLAG.findall(helps))


def test_the_readme_shows_real_output(world):
    readme = TEXTS["README.md"]
    world.policy(re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1])
    make = world.stub("make")
    runs = re.split(r"^\$ ", re.search(r"```console\n(.*?)```", readme, re.DOTALL)[1], flags=re.MULTILINE)[1:]
    assert len(runs) == 3
    for command, shown in (run.split("\n", 1) for run in runs):
        output = world.run("bash", "-c", f"exec 2>&1; {command}").stdout
        assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))), output, re.DOTALL), output
    assert not make.ran
