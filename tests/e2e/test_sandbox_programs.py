"""The bin section: what may run, what may not, and the layouts that real toolchains have."""

import os
import re
import shutil
import tempfile

import pytest
from walls import LINUX_ONLY, SECRET, bwrap_backend, each_backend, repository  # noqa: F401

pytestmark = LINUX_ONLY

PYTHON = os.path.realpath("/usr/bin/python3")


@pytest.fixture(params=["gate", "no gate"])
def gate(request):
    """Options for a test that must hold with the exec gate and by the kernel's walls alone."""
    return ["--no-gate"] if request.param == "no gate" else []


@pytest.fixture
def loader(world):
    return re.search(r"/\S*/ld-\S+", world.run("ldd", "/bin/sh", status=0).stdout)[0]


def allow(world, *programs, **sections):
    world.policy({"bin": {"allowed": ["sh", *programs]}, **sections})


def script(world, path, text):
    world.write(path, text).chmod(0o755)
    return world.project / path


def binary(world, path, original="/bin/echo"):
    (world.project / path).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(original, world.project / path)


def put_on_path(world, folder):
    world.env["PATH"] = f"{folder}:{world.env['PATH']}"


def test_of_what_is_on_path_only_what_is_allowed_runs(box, world):
    allow(world, "ls", "cat", "not-installed", "sha*sum")
    found = "command -v ls && command -v sha256sum && ls / >/dev/null; sha256sum </dev/null"
    assert box.sh(found) == world.run("sh", "-c", found, status=0).stdout
    box.refuses("md5sum </dev/null", "head </dev/null", "cat $(command -v head) >/dev/null")


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_what_a_tool_records_works_after_the_run(box, world, options):
    if not all(shutil.which(name, path=world.env["PATH"]) for name in ("cmake", "cc", "make")):
        pytest.skip("needs cmake, cc and make")
    world.write("main.c", "int main(void) { return 0; }\n")
    world.write("CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.13)
        project(app C)
        find_program(BASH bash)
        add_executable(app main.c)
        add_custom_target(shells ALL ${BASH} -c true COMMAND $ENV{SHELL} -c true)
    """)
    world.polc("--init", "claude", *options, status=0)
    world.stub("agent", '"$SHELL" -c "cmake -B build"', folder=world.project)
    box.run("./agent", options=["--mode", "monitor"], status=0)
    world.run("make", "-C", "build", status=0)
    line = "command -v sh; command -v bash; command -v cc; echo $SHELL"
    assert box.run("sh", "-c", line, options=["--mode", "monitor"]).stdout == world.run("sh", "-c", line).stdout


def test_an_agent_that_is_not_allowed_is_refused_with_the_line_to_add(box, world):
    allow(world)
    stub = world.stub("agent")
    assert "bin: {allowed: [agent]}" in box.run("agent", status=125).stderr
    assert "bin: {allowed: [./run]}" in box.run(script(world, "run", "#!/bin/sh\n"), status=125).stderr
    assert "missing: it is not on PATH" in box.run("missing", status=125).stderr
    assert not stub.ran and not box.leftovers()


def test_an_unlisted_program_does_not_start(box, world, gate, loader):
    allow(world, "cp", "cat", "ln")
    binary(world, "local"), script(world, "script", "#!/bin/sh\n")
    box.refuses(
        "id", "/usr/bin/id", f"{loader} /usr/bin/id", "./local", "./script", "cat /usr/bin/id > /dev/null",
        "cp local $TMPDIR/copy && $TMPDIR/copy", "ln -s /usr/bin/id link && ./link", f"cp {loader} ld && ./ld ./local",
        "sh /usr/bin/ldd --version", before="/bin/cat /dev/null", options=gate,
    )  # fmt: skip


def test_the_loader_starts_nothing(box, world, gate, loader):
    allow(world)
    binary(world, "local")
    result = box.run("sh", "-c", f"{loader} ./local started", options=gate)
    if box.backend == "landlock" and gate:
        assert "the ELF loader can start an unlisted program" in result.stderr
    else:
        assert (result.returncode, result.stdout) == (126, "")


def test_the_gate_gives_the_reason(box, world):
    allow(world)
    binary(world, "local")
    assert "./local is not in bin.allowed" in box.run("sh", "-c", "./local", status=126).stderr


def test_with_no_list_every_program_runs_but_the_denied(box, world, gate, loader):
    world.policy({"bin": {"denied": ["id"]}})
    binary(world, "local")
    box.refuses("id", "/usr/bin/id", f"{loader} /usr/bin/id", before="./local && uname", options=gate)


def test_paths_and_globs(box, world, gate):
    world.policy({"bin": {"allowed": ["sh", "./run", "./tools/*.sh", "./build/**", "~/bin/mine"], "denied": ["./build/no"]}})
    for name in ("run", "tools/a.sh", "tools/b.py", "tools/sub/c.sh", "build/deep/app", "build/no", world.home / "bin/mine"):
        binary(world, name)
    output = box.refuses("tools/b.py", "tools/sub/c.sh", "build/no",
                         before="./run 1 && tools/a.sh 2 && build/deep/app 3 && ~/bin/mine 4", options=gate)  # fmt: skip
    assert output == "1\n2\n3\n4\ndone\n"


def test_a_compiler_finds_its_helpers_and_its_output_runs(box, world, gate):
    allow(world, "cc", "mkdir", "./build/**")
    world.write("main.c", "int main(void) { return 7; }")
    box.sh("mkdir -p build && cc -o build/app main.c && build/app", status=7, options=gate)


def test_with_the_gate_programs_may_be_made_anew(box, world):
    allow(world, "cp", "rm", "mkdir", "./build/**", "./a.out")
    binary(world, "source"), binary(world, "build/old")
    box.refuses("./source", "build/../source", before="rm -r build && mkdir build && cp source build/new && build/new && "
                "cp source a.out && ./a.out")  # fmt: skip


@pytest.mark.parametrize("exists", [True, False])
def test_with_the_gate_programs_may_be_made_in_a_writable_exposure(box, world, exists):
    world.policy({"bin": {"allowed": ["sh", "mkdir", "cp", "echo", "~/.tool/*/run"]}, "expose": {"write": ["~/.tool"]}})
    if exists:
        (world.home / ".tool").mkdir()
    make = "mkdir -p ~/.tool/a && cp /bin/echo ~/.tool/a/run && cp /bin/echo ~/.tool/a/other"
    assert box.refuses("~/.tool/a/other", before=f"{make} && ~/.tool/a/run made") == "made\ndone\n"


def test_gits_helpers_work(box, world, gate):
    allow(world, "git")
    repository(world, {"file": ""})
    result = box.run("sh", "-c", "git gc -q && git clone -q --no-local . copy && git remote-http", options=gate)
    assert "remote-curl: usage" in result.stderr
    assert (world.project / "copy/file").exists()


def test_a_multi_call_program_sees_its_name_and_is_announced(box, world, gate):
    (world.stubs / "basename").symlink_to(shutil.which("busybox"))
    allow(world, "basename")
    result = box.run("sh", "-c", "basename /a/b", options=gate, status=0)
    assert result.stdout == "b\n"
    assert "busybox is many programs in one file" in result.stderr


@pytest.mark.parametrize("line", [f"{PYTHON} -S", "/usr/bin/env -S python3 -S"])
def test_a_scripts_interpreter_comes_along_with_its_options(box, world, gate, line):
    script(world, world.stubs / "tool", f"#!{line}\nimport sys; print(sys.flags.no_site)")
    allow(world, "tool")
    result = box.run("sh", "-c", "tool", options=gate, status=0)
    assert result.stdout == "1\n"
    assert "is not in bin.allowed, but can run because tool is a script for it" in result.stderr


def test_a_denied_interpreter_does_not_come_along(box, world):
    script(world, world.stubs / "tool", "#!/usr/bin/python3\nprint('ran')")
    world.policy({"bin": {"allowed": ["sh", "tool"], "denied": ["python3"]}})
    result = box.run("sh", "-c", "tool")
    assert result.stdout == "" and "tool cannot run: it is a script for python3" in result.stderr


def test_a_shell_script_finds_its_files_by_its_own_path(box, world):
    script(world, world.home / "kit/bin/tool", '#!/bin/sh\n. "${0%/*}/../lib/part.sh"')
    world.write(world.home / "kit/lib/part.sh", "echo found")
    put_on_path(world, world.home / "kit/bin")
    allow(world, "tool")
    assert box.sh("tool") == "found\n"


def make_virtualenv(world, folder, python=PYTHON):
    world.run(python, "-m", "venv", "--without-pip", folder, status=0)
    (next(folder.glob("lib/*/site-packages")) / "installed.py").write_text("print('installed')")
    return script(world, folder / "bin/tool", f"#!{folder}/bin/python\nimport installed")


def test_a_virtualenv_that_is_made_inside_works_outside(box, world):
    world.env["PATH"] = "/usr/bin:/bin"
    allow(world, "python3")
    box.sh("python3 -m venv --without-pip .venv")
    assert os.path.realpath(world.project / ".venv/bin/python") == PYTHON


def test_programs_may_be_built_in_the_private_temporary_folder(box, world, gate):
    binary(world, "built")
    line = 'cp built "${TMPDIR:-/tmp}/built" && "${TMPDIR:-/tmp}/built" ran'
    allow(world, "cp")
    box.refuses(line, options=gate)
    allow(world, "cp", "/tmp/**")
    assert box.sh(line, options=[*gate, "--yes"]) == "ran\n"


@pytest.mark.parametrize("listed", [["cat"], ["*"]], ids=["listed", "unlisted"])
def test_the_hosts_programs_in_its_temporary_folder_stay_out_of_sight(box, world, listed):
    with tempfile.NamedTemporaryFile("w", dir="/tmp", suffix=".sh") as script:
        script.write(f"#!/bin/sh\n# {SECRET}\n")
        script.flush()
        os.chmod(script.name, 0o755)
        allow(world, *listed, "/tmp/**")
        assert SECRET not in box.sh(f"cat {script.name}; :", options=["--yes"])
        allow(world, *listed, script.name)
        assert SECRET in box.sh(f"cat {script.name}", options=["--yes"])


def test_a_virtualenv_in_the_project(box, world, gate):
    make_virtualenv(world, world.project / ".venv")
    allow(world, "python", "python3", "tool")
    assert box.sh(".venv/bin/python -m installed && .venv/bin/tool", options=gate) == "installed\n" * 2
    put_on_path(world, world.project / ".venv/bin")
    assert box.sh("python -m installed && tool", options=gate) == "installed\n" * 2
    assert box.run("python", "-m", "installed", options=gate, status=0).stdout == "installed\n"


@pytest.fixture(params=["listed", "unlisted"])
def offer(request, world):
    """Allows programs by a list, or by there being none."""
    return lambda *names: allow(world, "cat", *names) if request.param == "listed" else world.policy({"expose": {"read": []}})


def test_a_pipx_tool_on_a_python_from_uv(box, world, offer):
    prefix = world.home / ".local/share/uv/python/cpython"
    python = binary(world, prefix / "bin/python3", PYTHON)
    (prefix / "lib").symlink_to("/usr/lib")
    tool = make_virtualenv(world, world.home / ".local/share/pipx/venvs/tool", python)
    (world.home / ".local/bin").mkdir()
    (world.home / ".local/bin/tool").symlink_to(tool)
    world.write(world.home / ".local/share/keyrings/login", SECRET)
    put_on_path(world, world.home / ".local/bin")
    offer("tool")
    assert box.refuses("cat ~/.local/share/keyrings/login", before="tool") == "installed\ndone\n"


def test_a_global_package_under_nvm(box, world, offer):
    prefix = world.home / ".nvm/versions/node/v22"
    package = prefix / "lib/node_modules/@scope/agent"
    binary(world, prefix / "bin/node", "/bin/dash")
    binary(world, package / "node_modules/native/helper")
    script(world, package / "cli.js", f"#!/usr/bin/env node\n{package}/node_modules/native/helper helped")
    (prefix / "bin/agent").symlink_to("../lib/node_modules/@scope/agent/cli.js")
    world.write(prefix / "etc/npmrc", SECRET)
    put_on_path(world, prefix / "bin")
    offer("node", "agent")
    assert box.run("agent", status=0).stdout == "helped\n"
    assert box.refuses(f"cat {prefix}/etc/npmrc", before="agent") == "helped\ndone\n"


def test_cargo_through_rustup(box, world, offer):
    script(world, world.home / ".cargo/bin/rustup", '#!/bin/sh\nexec ~/.rustup/toolchains/stable/bin/"${0##*/}" "$@"')
    (world.home / ".cargo/bin/cargo").symlink_to("rustup")
    binary(world, world.home / ".rustup/toolchains/stable/bin/cargo")
    world.write(world.home / ".cargo/credentials.toml", SECRET)
    put_on_path(world, world.home / ".cargo/bin")
    offer("cargo")
    assert box.refuses("cat ~/.cargo/credentials.toml", before="cargo built") == "built\ndone\n"


def test_a_projects_node_modules(box, world, gate):
    allow(world, "./node_modules/.bin/*")
    binary(world, "node_modules/@native/linux/helper")
    script(world, "node_modules/lint/cli", "#!/bin/sh\nnode_modules/@native/linux/helper helped")
    (world.project / "node_modules/.bin").mkdir()
    (world.project / "node_modules/.bin/lint").symlink_to("../lint/cli")
    put_on_path(world, world.project / "node_modules/.bin")
    assert box.sh("lint && node_modules/.bin/lint", options=gate) == "helped\n" * 2


def test_a_planted_link_brings_in_no_private_script(box, world):
    allow(world, "cat", "./bin/*")
    private = script(world, world.home / "deploy", f"#!/bin/sh\necho {SECRET}")
    (world.project / "bin").mkdir()
    (world.project / "bin/tool").symlink_to(private)
    box.refuses("bin/tool", "cat bin/tool")


def test_a_bwrap_that_the_agent_could_have_written_is_not_used(bwrap, world):
    allow(world)
    stub = world.stub("bwrap", folder=world.project / "bin")
    put_on_path(world, world.project / "bin")
    bwrap.sh(":")
    assert not stub.ran


# ---- An agent's own sandbox ----

NESTED = 'bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" sh -c'


@pytest.mark.parametrize("section", [{"bin": {"allowed": ["*", "bwrap"]}}, {"bin": {"allowed": ["sh", "cat", "bwrap"]}}])
def test_an_agent_can_start_its_own_bubblewrap(bwrap, world, gate, section):
    world.policy({"project": {"hidden": ["a/key"]}, **section})
    world.write("a/key", SECRET)
    result = bwrap.run("sh", "-c", f"{NESTED} 'cat a/key && echo nested > out'", options=gate, status=0)
    assert result.stdout == "" and (world.project / "out").read_text() == "nested\n"
    assert "the agent may start its own sandbox" in result.stderr


def test_the_list_holds_beside_a_nested_sandbox(bwrap, world, gate, loader):
    allow(world, "bwrap")
    binary(world, "local")
    bwrap.refuses("/usr/bin/id", f"{NESTED} /usr/bin/id", f"{loader} ./local", options=gate)
    result = bwrap.run("sh", "-c", "./local", options=gate)
    assert "bin.allowed holds only for the program folders" in result.stderr if gate else result.returncode == 126


@pytest.mark.parametrize("section", [{"denied": ["curl"]}, {"allowed": ["*"]}, {"allowed": ["sh", "python3", "bw*"]}])
def test_otherwise_no_namespace_can_be_made(box, world, section):
    world.policy({"bin": section})
    new_user = "python3 -c 'import ctypes, sys; print(ctypes.CDLL(None).unshare(0x10000000))'"
    result = box.run("sh", "-c", new_user, status=0)
    assert result.stdout == "-1\n" and "may start its own sandbox" not in result.stderr
