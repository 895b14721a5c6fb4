"""Running a program again and again, with each of its allocations or system calls failing in turn."""

import collections
import itertools
import re
import shutil
from pathlib import Path

import pytest

# These cannot fail when they are called rightly; the write is to an eventfd.
# A close that reports a failure has still closed, unlike an injected one.
INFALLIBLE = re.compile(
    r"""(brk|clock_gettime|close|exit_group|gete?[gu]id|getp(grp|p?id)|getrandom|gettid|kill|munmap|rt_sig\w+|setitimer
    |umask|uname|wait4)\( | write\(\d+,\ 0x\w+,\ 8\) | ioctl\(.*SECCOMP_IOCTL_NOTIF_SEND""",
    re.VERBOSE,
)

# It kills the whole process group.
UNLESS_IT_HANGS = ["timeout", "--signal=KILL", "30"]


def with_dynamic_polrt(world):
    """A folder of the programs, in which polrt loads libc, and so can be given another allocator."""
    folder = world.root / "dynamic"
    folder.mkdir(exist_ok=True)
    for program in filter(Path.is_file, world.programs.glob("pol[cr]*")):
        shutil.copy(world.programs / "tests/polrt-dynamic" if program.name == "polrt" else program, folder / program.name)
    return folder


def each_allocation(world, source, argv, prepare):
    library, mark = world.root / "fail_malloc.so", world.root / "failed"
    world.run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source / "tests/fail_malloc.c", "-o", library, status=0)
    if Path(argv[0]).name == "polrt":
        argv = [with_dynamic_polrt(world) / "polrt", *argv[1:]]
    for number in itertools.count(1):
        mark.unlink(missing_ok=True)
        prepare()
        env = {"LD_PRELOAD": library, "FAIL_IN": Path(argv[0]).name, "FAIL_AT": number, "FAIL_MARK": mark}
        result = world.run(*UNLESS_IT_HANGS, *argv, env=env)
        if not mark.exists():
            return
        yield f"allocation {number}", result


def each_system_call(world, _source, argv, prepare):
    trace = world.root / "trace"
    prepare()
    first = world.run("strace", "-qq", "-o", trace, *argv)
    if "PTRACE" in first.stderr:
        pytest.skip(f"strace cannot trace here: {first.stderr}")
    calls = re.findall(r"^(\w+)\((.*)", trace.read_text(errors="replace"), re.MULTILINE)
    # The dynamic loader's work ends when it unmaps its cache, and a static program's start when it protects its tables.
    names = [name for name, _ in calls]
    loaded = names.index("munmap" if any("ld.so.cache" in arguments for _, arguments in calls) else "mprotect")
    seen = collections.Counter()
    for index, (name, arguments) in enumerate(calls):
        seen[name] += 1
        if index > loaded and not INFALLIBLE.match(f"{name}({arguments}"):
            prepare()
            fault = f"--inject={name}:error=EIO:when={seen[name]}"
            result = world.run(*UNLESS_IT_HANGS, "strace", "-qq", "-o", trace, fault, *argv)
            # The supervisor serves several processes, so its calls may have come in another order this time.
            failed = re.search(r"^.*\(INJECTED\)$", trace.read_text(errors="replace"), re.MULTILINE)
            if not (failed and INFALLIBLE.match(failed[0])):
                yield failed[0][:170] if failed else f"no {name}", result


@pytest.fixture(params=[each_allocation, each_system_call], ids=["allocations", "system-calls"])
def sweep(request, world, source, sanitized):
    """sweep(argv, prepare, check): `check` asserts what must hold of each result. Returns how many runs failed."""
    if sanitized:
        pytest.skip("the sanitizers have their own allocator, and cannot run under ptrace")

    def run(argv, prepare, check):
        wrong, failed = [], 0
        for fault, result in request.param(world, source, argv, prepare):
            failed += result.returncode != 0
            try:
                check(result)
            except AssertionError as error:
                wrong.append(f"{fault}\n  exit {result.returncode}: {result.stderr[-300:]!r}\n  {str(error)[:200]}")
        if wrong:
            pytest.fail(f"{len(wrong)} faults were handled wrongly\n" + "\n".join(wrong[:25]), pytrace=False)
        return failed

    return run
