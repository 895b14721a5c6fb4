"""polrt audit, on logs that this file writes by the format that docs/audit.md describes."""

import hashlib
import json
import re
import shutil
from datetime import datetime, timedelta, timezone

import pexpect
import pytest


def seal(record):
    text = json.dumps({key: value for key, value in record.items() if key != "hash"}, separators=(",", ":"))[:-1]
    return f'{text},"hash":"{hashlib.blake2b(text.encode(), digest_size=32).hexdigest()}"}}\n'


class Log:
    def __init__(self, world):
        self.world, self.folder = world, world.state / "polc/audit"
        self.files, self.seq, self.hash = [], 0, "0" * 64

    def rotate(self, day="2026-03-01"):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.files.append(self.folder / f"{day}.{len(self.files) + 1:06}.jsonl")

    def line(self, command, time="2026-03-01T12:00:00.000Z", mode="enforce", **members):
        if not self.files or not self.files[-1].name.startswith(time[:10]):
            self.rotate(time[:10])
        self.seq += 1
        record = {"v": 1, "seq": self.seq, "time": time, "agent": "claude", "tool": "exec", "command": command}
        record |= {"decision": "allow", **members, "mode": mode, "prev": self.hash}
        line = seal({key: value for key, value in record.items() if value is not None})
        self.hash = line[-67:-3]
        return line

    def write(self, text):
        with self.files[-1].open("a") as file:
            file.write(text)
        head = f"polrt-audit 1 {self.files[-1].name} {self.files[-1].stat().st_size} {self.seq} {self.hash}\n"
        (self.folder / "head").write_text(head)

    def add(self, command, **members):
        self.write(self.line(command, **members))

    def run(self, *arguments, status=0, zone="UTC"):
        return self.world.polrt("audit", *arguments, status=status, env={"TZ": zone})

    def commands(self, *arguments, **options):
        return [json.loads(line)["command"] for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    def verify(self, *arguments, status=1):
        return json.loads(self.run("verify", "--json", *arguments, status=status).stdout)


@pytest.fixture
def log(world):
    return Log(world)


@pytest.fixture
def nine(log):
    """Commands c1 to c9, in three files."""
    for number in range(1, 10):
        if number % 3 == 1:
            log.rotate()
        log.add(f"c{number}")
    return log


@pytest.fixture
def mixed(log):
    log.add("git status", session="a", time="2026-03-01T08:00:00.000Z")
    log.add("cd x && A=1 /bin/rm -rf ~", decision="deny", rule="no-rm", source="p.yml:3", session="a")
    log.add('git push "Größe"', decision="ask", rule="push", approval="approved", time="2026-03-02T00:00:00.000Z")
    log.add('echo \'"decision":"deny"\'', agent="codex", session="ab", time="2026-03-03T09:30:00.500Z")
    return log


def test_verify_accepts_an_untouched_log(nine):
    assert nine.run("verify").stdout == f"ok: 9 records in 3 files\nlast hash: {nine.hash}\n"
    expected = {"ok": True, "records": 9, "files": 3, "interrupted": 0, "head_rebuilt": None, "hash": nine.hash}
    assert nine.verify(status=0) == expected


def rehash(line):
    return seal(json.loads(line) | {"command": "other"})


@pytest.mark.parametrize(
    "file, edit, problem, seq, line",
    [
        (1, lambda a, b, c: [a, b.replace("c5", "ls"), c], "changed", 5, 2),
        (1, lambda a, b, c: [a, b.replace("\n", "\r\n"), c], "changed", 5, 2),
        (1, lambda a, b, c: [a, rehash(b), c], "changed", 5, 2),
        (1, lambda a, b, c: [a, b, rehash(c)], "changed", 6, 3),
        (2, lambda a, b, c: [a, b, rehash(c)], "changed", 9, 3),
        (0, lambda a, b, c: [b, c], "removed", 1, 1),
        (1, lambda a, b, c: [a, c], "removed", 5, 2),
        (1, lambda a, b, c: [a, c, b], "reordered", 5, 2),
        (1, lambda a, b, c: [a, b, b, c], "inserted", 6, 3),
        (1, lambda a, b, c: [a, "x" * (5 << 20) + "\n", b, c], "inserted", 5, 2),
        (2, lambda a, b, c: [a, b, c, "{}\n"], "inserted", 10, 4),
        (2, lambda a, b, c: [a], "cut-off", 8, None),
        (2, lambda a, b, c: [a, b, c[:50]], "cut-off", 9, None),
        (2, lambda a, b, c: [a, b, seal(json.loads(c) | {"v": 3})], "newer-format", 9, 3),
    ],
)
def test_verify_names_the_first_bad_record(nine, file, edit, problem, seq, line):
    path = nine.files[file]
    path.write_text("".join(edit(*path.read_text().splitlines(keepends=True))))
    report = nine.verify()
    assert [report[key] for key in ("ok", "problem", "seq", "file", "line")] == [False, problem, seq, path.name, line]
    assert nine.run("verify", status=1).stdout == f"{path}{f':{line}' if line else ''}: {report['message']}\n"


@pytest.mark.parametrize(
    "file, message",
    [
        (0, "records 1 to 3 were removed with the oldest files; if they were archived, pass --from 4"),
        (1, "records 4 to 6 were removed: file number 2 is missing"),
        (2, "records 7 to 9 were removed from the end of the log"),
    ],
)
def test_verify_misses_a_file(nine, file, message):
    nine.files[file].unlink()
    assert nine.verify()["message"] == message


def test_old_files_may_be_archived(nine):
    nine.files[0].unlink()
    assert nine.verify("--from", "4", status=0)["records"] == 6
    assert nine.verify("--from", "3")["problem"] == "removed"


def test_an_anchor_shows_up_a_rewritten_log(world, nine):
    anchor = nine.hash
    nine.add("later")
    nine.verify("--anchor", anchor, status=0)
    shutil.rmtree(nine.folder)
    Log(world).add("innocent")
    nine.verify(status=0)
    assert nine.verify("--anchor", anchor)["problem"] == "no-anchor"


def test_without_a_head_the_end_needs_an_anchor(nine):
    (nine.folder / "head").unlink()
    assert nine.verify()["problem"] == "no-head"
    nine.verify("--anchor", nine.hash, status=0)


def test_half_a_record_is_noted_and_not_shown(nine):
    with nine.files[-1].open("a") as file:
        file.write('{"v":1,"seq":10,"ti')
    assert "note: 1 write was interrupted" in nine.run("verify").stdout
    assert nine.commands("tail", "-n", "2") == ["c8", "c9"]


@pytest.mark.parametrize("count", [0, 1, 3, 4, 9, 50])
def test_tail_reaches_back_through_files(nine, count):
    expected = [f"c{number}" for number in range(max(1, 10 - count), 10)]
    assert nine.commands("tail", "-n", count) == expected
    assert nine.commands("tail", "-n", count, "--agent", "claude") == expected


def test_follow_waits_for_the_folder_and_crosses_rotation(world, log):
    child = world.terminal(world.programs / "polrt", "audit", "tail", "--follow")
    child.expect("no audit log in .* yet")
    log.add("first")
    child.expect("first")
    line = log.line("in-two-parts")
    log.write(line[:70])
    assert child.expect(["in-two", "unreadable", pexpect.TIMEOUT], timeout=0.3) == 2
    log.write(line[70:])
    log.rotate()
    log.add("third")
    child.expect("in-two-parts.*third")
    shutil.rmtree(log.folder)
    Log(world).add("afresh")
    child.expect("afresh")
    child.close(force=True)


def test_follow_ends_with_its_reader(world, nine):
    assert "c1" in world.run("sh", "-c", "polrt audit tail -f | head -n 1", status=0, timeout=10).stdout


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ([], [1, 2, 3, 4]),
        (["--decision", "deny"], [2]),
        (["--decision", "deny", "--decision", "ask"], [2, 3]),
        (["--agent", "codex"], [4]),
        (["--session", "a"], [1, 2]),
        (["--rule", "push"], [3]),
        (["--tool", "read"], []),
        (["GIT"], [1, 3]),
        (["git", "--session", "a"], [1]),
        (["push", "git"], [3]),
        (['"Größe"'], [3]),
        (["--", "-rf"], [2]),
        (["enforce"], []),
        (["--since", "2026-03-02"], [3, 4]),
        (["--until", "2026-03-02"], [1, 2]),
        (["--since", "2026-03-01T12:00", "--until", "2026-03-03 09:30:00.5"], [2, 3]),
        (["--since", "2026-03-01T13:00:01+01:00"], [3, 4]),
    ],
)
def test_search(mixed, arguments, expected):
    lines = mixed.run("search", "--json", *arguments).stdout.splitlines()
    assert [json.loads(line)["seq"] for line in lines] == expected


def test_times_are_local_unless_they_say_otherwise(mixed):
    assert len(mixed.commands("search", "--since", "2026-03-01T16:00", zone="XXX-9")) == 4
    assert len(mixed.commands("search", "--since", "2026-03-01T16:00Z", zone="XXX-9")) == 2
    assert mixed.run("search", zone="XXX-9").stdout.startswith("2026-03-01 17:00:00  allow  claude  git status\n")


def test_since_takes_an_age(log):
    for minutes in (3000, 100, 80):
        time = datetime.now(timezone.utc) - timedelta(minutes=minutes)
        log.add(str(minutes), time=time.strftime("%Y-%m-%dT%H:%M:%S.000Z"))
    assert log.commands("search", "--since", "1h30m") == ["80"]
    assert log.commands("search", "--since", "2d") == ["100", "80"]


def test_json_is_the_records_themselves(nine):
    assert nine.run("search", "--json").stdout == "".join(path.read_text() for path in nine.files)


def test_a_line_shows_the_call_and_its_verdict(log):
    log.add("rm x", decision="deny", rule="no-rm", source="p.yml:3", mode="monitor")
    log.add(None, tool="read", path="/a", decision="ask", approval="timeout")
    log.add("é" * 300)
    assert [line[21:] for line in log.run("tail").stdout.splitlines()] == [
        "deny   claude  rm x  [no-rm, p.yml:3, not enforced]",
        "ask    claude  read /a  [timeout]",
        f"allow  claude  {'é' * 200} …",
    ]
    assert "é" * 300 in log.run("tail", "--full").stdout


@pytest.mark.parametrize(
    "line",
    [
        """source s.sh || true && { x || :; } && eval 'ls '"'"'a b'"'"'' < /dev/null && pwd -P >| /tmp/claude-1-cwd""",
        """__CODEX_SNAPSHOT_A=1\nexec '/bin/bash' -c 'ls '"'"'a b'"'"''""",
        "shopt -u promptvars x\n(\n  trap 'jobs' EXIT\nls 'a b'\n)\n__code=$?\nexit $__code",
    ],
)
def test_an_agents_wrapper_is_folded_away(log, line):
    log.add(line)
    assert log.run("tail").stdout.endswith("claude  … ls 'a b'\n")
    assert line[:15] in log.run("tail", "--full").stdout
    assert json.loads(log.run("stats", "--json").stdout)["programs"] == {"ls": 1}


def test_stats_and_filters_read_every_escape(log):
    names = ['a"b', "a\\", "a\\\\", "é\t😀", '","rule":"x', "a\\u0041", "aA"]
    for name in names * 2:
        log.add(f'\n\t"{"é😀" if name[-1].isalpha() else "ls"}" "\\"', rule=name, extra={"rule": "inner", "list": ["]", {}]})
    stats = json.loads(log.run("stats", "--json").stdout)
    assert (stats["rules"], stats["programs"]) == (dict.fromkeys(names, 2), {"é😀": 6, "ls": 8})
    assert [len(log.commands("search", "--rule", name)) for name in [*names, "x", "inner"]] == [2] * len(names) + [0, 0]


def test_stats(mixed):
    assert json.loads(mixed.run("stats", "--json").stdout) == {
        "records": 4,
        "calls": 4,
        "stops": {"no-rm": 1},
        "asks": {"push": 1},
        **dict.fromkeys(["would_stop", "would_ask", "users", "hosts", "projects", "events", "off"], {}),
        "first": "2026-03-01T08:00:00.000Z",
        "last": "2026-03-03T09:30:00.500Z",
        "decisions": {"allow": 2, "ask": 1, "deny": 1},
        "rules": {"(default)": 2, "no-rm": 1, "push": 1},
        "programs": {"git": 2, "echo": 1, "rm": 1},
    }
    assert "By program\n        1  50.0%  git\n        1  50.0%  rm\n" in mixed.run("stats", "--session", "a").stdout


@pytest.mark.parametrize("no_color", [None, "1"])
def test_a_terminal_gets_bars(world, mixed, no_color):
    output = world.terminal(world.programs / "polrt", "audit", "stats", env={"NO_COLOR": no_color}).read()
    assert [len(bar) for bar in re.findall("█+", output)[:3]] == [30, 15, 15]
    assert ("\033" in output) == (not no_color)


@pytest.mark.parametrize("arguments", ["tail", "tail --json", "search --full", "stats", "stats --json"])
def test_control_characters_are_never_printed(log, arguments):
    nasty = "a\033]0;b\007\r\x7f\x9b\u202e"
    log.add(nasty, **dict.fromkeys(["agent", "rule", "source", "decision", "approval"], nasty))
    log.add(None, tool=nasty, url=nasty)
    output = log.run(*arguments.split()).stdout
    assert "]0" in output
    assert output.replace("\n", "").isprintable()


def test_lines_that_are_no_records_are_skipped_with_a_warning(nine):
    nine.write("garbage\n")
    nine.add("c10")
    result = nine.run("search")
    assert len(result.stdout.splitlines()) == 10
    assert "skipped 1 unreadable line" in result.stderr


@pytest.mark.parametrize("action", ["tail", "search", "stats", "verify"])
def test_what_cannot_be_read_is_an_error(nine, action):
    assert "nowhere: No such file" in nine.run(action, "--audit-dir", "nowhere", status=1).stderr
    nine.files[1].chmod(0)
    assert f"{nine.files[1]}: Permission denied" in nine.run(action, status=1).stderr


def test_before_the_first_run_there_is_nothing_to_show(log):
    result = log.run("tail")
    assert result.stdout == ""
    assert "no audit log" in result.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "expected tail, search, stats or verify"),
        (["search", "--decision", "denied"], "--decision takes allow, watch"),
        (["search", "--since", "2026-02-30"], "--since takes an age"),
        (["search", "--since", "5"], "--since takes an age"),
        (["search", "--follow"], "search does not take --follow"),
        (["tail", "-n", "-1"], "--lines takes a number"),
        (["verify", "folder"], "name a folder with --audit-dir"),
        (["verify", "--anchor", "abc"], "64 hexadecimal digits"),
    ],
)
def test_wrong_calls(log, arguments, message):
    assert message in log.run(*arguments, status=2).stderr


def test_a_long_log_is_read_in_little_memory(world, log, sanitized):
    if sanitized:
        pytest.skip("AddressSanitizer reserves terabytes of address space")
    log.write("".join(log.line(f"program{number} {'x' * 500}") for number in range(40000)))
    for action in ("verify", "search", "stats", "tail program"):
        limited = f"ulimit -d 8192; exec polrt audit {action} --json >/dev/null"
        world.run("sh", "-c", limited, status=0)


def test_format_version_1_is_still_read(world, source):
    folder = source / "tests/fixtures/audit-v1"
    assert world.polrt("audit", "verify", "--audit-dir", folder, status=0).stdout.startswith("ok: 5 records in 2 files")
    assert "no-force-push" in world.polrt("audit", "search", "--decision=deny", "--audit-dir", folder, status=0).stdout
