"""Running a program again and again, with each of its allocations or system calls failing in turn."""

import collections
import itertools
import re
import shlex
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

# Of calls that differ only in their numbers, as in a walk through numbered files.
MOST_ALIKE = 40

# It kills the whole process group.
UNLESS_IT_HANGS = ["timeout", "--signal=KILL", "30"]


def copy_programs(world):
    folder = world.root / "copies"
    folder.mkdir(exist_ok=True)
    for program in filter(Path.is_file, world.programs.glob("pol[cr]*")):
        shutil.copy(program, folder)
    return folder


def each_allocation(world, source, program, attempt):
    library, mark = world.root / "fail_malloc.so", world.root / "failed"
    world.run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source / "tests/fail_malloc.c", "-o", library, status=0)
    if program.name == "polrt":  # this one loads libc, and so can be given another allocator
        program = Path(shutil.copy(world.programs / "tests/polrt-dynamic", copy_programs(world) / "polrt"))
    for number in itertools.count(1):
        mark.unlink(missing_ok=True)
        result = attempt(["env", f"LD_PRELOAD={library}", f"FAIL_IN={program.name}", f"FAIL_AT={number}", f"FAIL_MARK={mark}", program])
        if not mark.exists():
            return
        yield f"allocation {number}", result


def each_system_call(world, _source, program, attempt):
    trace = world.root / "trace"
    first = attempt(["strace", "-qq", "-o", trace, program])
    if "PTRACE" in first.stderr:
        pytest.skip(f"strace cannot trace here: {first.stderr}")
    calls = re.findall(r"^(\w+)\((.*)", trace.read_text(errors="replace"), re.MULTILINE)
    # The dynamic loader's work ends when it unmaps its cache, and a static program's start when it protects its tables.
    names = [name for name, _ in calls]
    loaded = names.index("munmap" if any("ld.so.cache" in arguments for _, arguments in calls) else "mprotect") if names[0] == "execve" else 0
    seen, alike = collections.Counter(), collections.Counter()
    for index, (name, arguments) in enumerate(calls):
        seen[name] += 1
        alike[shape := re.sub(r"0x\w+|\d+", "", name + arguments)] += 1
        if index > loaded and not INFALLIBLE.match(f"{name}({arguments}") and alike[shape] <= MOST_ALIKE:
            fault = f"--inject={name}:error=EIO:when={seen[name]}"
            result = attempt(["strace", "-qq", "-o", trace, fault, program])
            # The supervisor serves several processes, so its calls may have come in another order this time.
            failed = re.search(r"^.*\(INJECTED\)$", trace.read_text(errors="replace"), re.MULTILINE)
            if not (failed and INFALLIBLE.match(failed[0])):
                yield failed[0][:170] if failed else f"no {name}", result


class Sweep:
    """Each `check` asserts what must hold of a result. Each method returns how many runs failed."""

    def __init__(self, world, source, each_fault):
        self.world, self.source, self.each_fault = world, source, each_fault

    def attempts(self, program, attempt, check):
        """`attempt` is given the words that start the program with a fault, and returns a result."""
        wrong, failed = [], 0
        for fault, result in self.each_fault(self.world, self.source, program, attempt):
            failed += result.returncode != 0
            try:
                check(result)
            except AssertionError as error:
                wrong.append(f"{fault}\n  exit {result.returncode}: {result.stderr[-300:]!r}\n  {str(error).splitlines()[0][:500]}")
        if wrong:
            pytest.fail(f"{len(wrong)} faults were handled wrongly\n" + "\n".join(wrong[:25]), pytrace=False)
        return failed

    def __call__(self, argv, prepare, check):
        def attempt(start):
            prepare()
            return self.world.run(*UNLESS_IT_HANGS, *start, *argv[1:])

        return self.attempts(argv[0], attempt, check)

    def in_helper(self, helper, arguments, prepare, check):
        """Runs polrt, with the faults in a program that it starts."""
        folder = copy_programs(self.world)

        def attempt(start):
            prepare()
            (folder / helper).unlink()
            self.world.write(folder / helper, f'#!/bin/sh\nexec {shlex.join(map(str, start))} "$@"\n').chmod(0o755)
            return self.world.run(*UNLESS_IT_HANGS, folder / "polrt", *arguments)

        return self.attempts(self.world.programs / helper, attempt, check)


@pytest.fixture(params=[each_allocation, each_system_call], ids=["allocations", "system-calls"])
def sweep(request, world, source, sanitized):
    if sanitized:
        pytest.skip("the sanitizers have their own allocator, and cannot run under ptrace")
    return Sweep(world, source, request.param)
