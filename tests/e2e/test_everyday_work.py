"""The policy that `polc --init` proposes lets a project be built, tested and committed, with no edit and no warning."""

import shutil

import pytest
from walls import LINUX_ONLY, bwrap_backend, each_backend, git, repository  # noqa: F401

pytestmark = LINUX_ONLY

C_MAIN = "int main(void) { return 0; }\n"

# For each toolchain: a program that shows that it is installed, the project's files, and the work.
PROJECTS = {
    "node": (
        "npm",
        {"package.json": '{"name": "a", "version": "1.0.0", "scripts": {"test": "node a.js"}}', "a.js": ""},
        "npm install --offline --no-audit && npm test",
    ),
    "python": (
        "python3",
        {"test_a.py": "import unittest\nclass A(unittest.TestCase):\n    def test(self): pass\n"},
        "python3 -m venv --without-pip .venv && . .venv/bin/activate && python -m unittest",
    ),
    "go": (
        "go",
        {"go.mod": "module a\n", "a.go": "package main\nfunc main() {}\n"},
        "go run . && go build -o a . && ./a",
    ),
    "rust": (
        "cargo",
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
            "src/lib.rs": "/// ```\n/// a::f();\n/// ```\npub fn f() {}\n",
        },
        "cargo test --offline",
    ),
    "c": ("make", {"Makefile": "check: a\n\t./a\n", "a.c": C_MAIN}, "make check"),
}


def prepare(world, files):
    repository(world, files)
    world.polc("--init", "sh", status=0)
    with (world.project / ".stonewall.yml").open("a") as policy:
        policy.write("unattended: true\n")  # so that a question fails the test at once


def require_toolchain(world, program):
    found = shutil.which(program, path=world.env["PATH"])
    if not found or world.run(found, "version" if program == "go" else "--version").returncode != 0:
        pytest.skip(f"{program} is not installed for this user")


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_is_built_tested_and_committed(bwrap, world, name):
    program, files, work = PROJECTS[name]
    require_toolchain(world, program)
    prepare(world, files)
    result = bwrap.run("sh", "-c", f"{work} && git add -A && git commit -qm work", status=0)
    assert "polrt: warning" not in result.stderr


def test_the_steps_that_git_takes_by_itself_are_not_stopped(bwrap, world):
    prepare(world, {"a": "1\n"})
    git(world, "add", "-A")
    git(world, "commit", "-qm", "policy")
    git(world, "clone", "-q", ".", "origin.tmp")
    steps = [
        "git -c protocol.file.allow=always submodule add -q ./origin.tmp sub",
        "rm -rf sub && git submodule update -q && git commit -qm sub",
        "echo 2 > a && touch b && git stash -qu && git stash pop -q",
        "git add a && git stash -q --keep-index -- a",
        "git worktree add -q tree",
        "git gc -q",
        "git commit -qam two && echo 3 > a && git commit -qam three && ! git revert HEAD~ && git revert --abort",
    ]
    bwrap.sh(" && ".join(steps))

    # A command that git is told to start is no such step, and nor is one that anything else starts.
    for hidden in ("git submodule foreach git r${e}set --hard", "git r${e}set --hard -q --no-recurse-submodules"):
        result = bwrap.run("sh", "-c", f"e=$(echo x | tr x e); {hidden}")
        assert result.returncode != 0 and "never committed" in result.stderr


def test_the_agent_can_ask_why_as_refusals_advise(bwrap, world):
    world.policy("include: [builtin:strict]")
    assert world.polrt("wrap", "sh", "-c", "polc --explain 'git push'", status=0).stdout.startswith("deny: ")


def test_an_agent_can_try_a_policy_that_is_not_compiled_yet(world):
    result = world.polrt("wrap", "sh", "-c", "polrt eval -p builtin:ci", input='{"tool":"exec","command":"ls"}', status=0)
    assert '"decision":"allow"' in result.stdout
