"""Whatever fails, the outcome is right or a clear error: nothing let through, half-written or left behind."""

import shutil

import pytest
from faults import sweep  # noqa: F401
from island import on_island
from judging import policies_of
from key_server import KEY, Keys
from receiver import DENY, receiver, webhook  # noqa: F401
from walls import LINUX_ONLY, SECRET, Box, tree
from wrapping import wait_for

pytestmark = LINUX_ONLY

POLICY = """
    include: team.yml
    default_action: allow
    policies:
      - name: no-zap
        rules: [{action: deny, when: {command_matches: "zap*"}}, {action: deny, when: {command_regex: "^zip +x"}}]
"""

AGENT = """
    #!/bin/sh
    read -r secret <.env; echo "$secret"
    "$SHELL" -c 'zap now'
    "$SHELL" -c 'work now'
    zap directly
    exit 0
"""


def test_compiling(world, sweep):
    world.policy(POLICY)
    world.write("team.yml", "project: {hidden: [.env, '**/*.pem']}\nnetwork: {allowed: bücher.example}\n")
    argv = [world.programs / "polc", "-o", "policy.bin"]
    world.run(*argv, status=0)
    output = world.project / "policy.bin"
    blob, files = output.read_bytes(), tree(world.project)

    def check(result):
        assert result.returncode in (0, 1)
        assert output.read_bytes() == (b"old" if result.returncode else blob)
        assert result.returncode == 0 or "error: " in result.stderr
        assert tree(world.project) == files

    assert sweep(argv, lambda: output.write_bytes(b"old"), check) > 10


@pytest.mark.parametrize("walls", ["bwrap", "none"])
def test_launching_and_recording(world, sweep, walls):
    zap, work = (world.stub(name, folder=world.project / "bin") for name in ("zap", "work"))
    world.env["PATH"] += f":{world.project}/bin"
    world.policy(POLICY)
    world.write("team.yml", "project: {hidden: [.env, absent]}\n" if walls == "bwrap" else "")
    world.write(".env", SECRET if walls == "bwrap" else "")
    world.write("agent", AGENT).chmod(0o755)
    log = world.root / "audit"
    options = ["--approval-timeout=0", "--audit-dir", log, "--", "./agent"]
    if walls == "bwrap":
        Box(world, walls)
        options[:0] = ["--backend", walls]
    argv = [world.programs / "polrt", "wrap", *options]
    world.run(*argv, status=0)
    assert work.ran

    def prepare():
        work.marker.unlink(missing_ok=True)
        zap.marker.unlink(missing_ok=True)
        shutil.rmtree(log, ignore_errors=True)

    def files():
        try:
            return [name for name in tree(world.project) + tree(world.tmp) if name != work.marker.name]
        except FileNotFoundError:  # a run's folder was being removed
            return files()

    before = files()

    def check(result):
        assert not zap.ran and SECRET not in result.stdout, "let through"
        assert result.returncode in (0, 125, 126)
        assert work.ran or any(word in result.stderr for word in ("error", "cannot", "blocked: work")), "no cause"
        if any(log.glob("*.jsonl")):
            assert world.polrt("audit", "verify", "--audit-dir", log).returncode == 0, "the log is damaged"
        assert not work.ran or "work now" in "".join(path.read_text() for path in log.glob("*.jsonl")), "unrecorded"
        try:
            wait_for(lambda: files() == before, seconds=5)
        except AssertionError:
            left = set(files()) - set(before)
            before[:] = files()
            raise AssertionError(f"left behind: {left}") from None

    assert sweep(argv, prepare, check) > 10


def test_reading_the_log(world, sweep, source):
    log = shutil.copytree(source / "tests/fixtures/audit-v1", world.root / "audit")
    search = [world.programs / "polrt", "audit", "search", "--json", "--audit-dir", log]
    everything = world.run(*search, status=0).stdout

    def check_search(result):
        assert (result.returncode, result.stdout) == (0, everything) or (result.returncode == 1 and result.stderr)

    assert sweep(search, lambda: None, check_search) > 3

    last = max(log.glob("*.jsonl"))
    last.write_text("".join(last.read_text().splitlines(keepends=True)[:-1]))

    def check_verify(result):
        assert result.returncode == 1 and result.stdout + result.stderr

    assert sweep([world.programs / "polrt", "audit", "verify", "--audit-dir", log], lambda: None, check_verify) > 3


READERS = {
    "explain": ["polc", "--explain", "zap it"],
    "check": ["polc", "--check"],
    "diff": ["polc", "--diff", "more.yml", ".stonewall.yml"],
    "import": ["polc", "--import", "settings.json"],
    "stats": ["polrt", "audit", "stats", "--audit-dir", "log"],
}


@pytest.mark.parametrize("name", READERS)
def test_an_answer_is_whole_or_an_error(world, sweep, source, name):
    shutil.copytree(source / "tests/fixtures/audit-v1", world.project / "log")
    world.policy(POLICY)
    world.write("team.yml", "default_action: allow\nproject: {hidden: .env}\n")
    world.write("more.yml", "include: .stonewall.yml\nproject: {hidden: secret}\n")
    world.write("settings.json", '{"permissions": {"allow": ["Bash(make:*)"], "deny": ["Read(./.env)"]}}')
    argv = [world.programs / READERS[name][0], *READERS[name][1:]]
    right = world.run(*argv)
    assert right.stdout

    def check(result):
        is_right = (result.returncode, result.stdout) == (right.returncode, right.stdout)
        assert is_right or (result.returncode in (1, 2) and "error" in result.stderr), repr(result.stdout)
        assert world.run(*argv).stdout == right.stdout, "the cache is damaged"

    assert sweep(argv, lambda: None, check) > 2
    assert sweep(argv, lambda: shutil.rmtree(world.home / ".cache", ignore_errors=True), check) > 2


@pytest.mark.parametrize("command", ["allow --read ~/notes", "setup claude"])
def test_editing_a_users_file(world, sweep, command):
    world.policy({"include": "builtin:base"})
    world.write(world.home / "notes", "")
    path = world.project / ".stonewall.yml" if "allow" in command else world.write(world.home / ".claude/settings.json", '{"model": "x"}\n')
    old, argv = path.read_text(), [world.programs / "polrt", *command.split()]
    world.run(*argv, status=0)
    new = path.read_text()
    assert new != old

    def prepare():
        shutil.rmtree(world.state, ignore_errors=True)
        path.write_text(old)

    def check(result):
        text = path.read_text().replace(str(world.root / "copies"), str(world.programs))
        assert text == new or (text == old and result.returncode and result.stderr)

    assert sweep(argv, prepare, check) > 10


def test_a_webhooks_denial_stands(world, sweep, receiver):
    world.policy(policies_of(webhook(receiver.url("/no"), "zap *", fail_open=False), webhook(receiver.url(), "work *", fail_open=False)))
    receiver.replies["/no"] = DENY
    zap, work = world.stub("zap"), world.stub("work")
    world.write("agent", '#!/bin/sh\n"$SHELL" -c "zap it"; "$SHELL" -c "work it"\n').chmod(0o755)
    arguments = ["wrap", "--yes", "--", "./agent"]
    world.polrt(*arguments, status=0)

    def check(result):
        assert not zap.ran, "let through"
        assert work.ran or (result.returncode == 126 and "webhook" in result.stderr)

    assert sweep.in_helper("polc-http", arguments, lambda: work.marker.unlink(missing_ok=True), check) > 2


@on_island
def test_a_key_stays_outside(world, sweep):
    keys = Keys(world)
    arguments = ["wrap", "--yes", "--", "sh", "-c", 'echo $TOKEN; curl -sSf -m 8 -H "Authorization: Bearer $TOKEN" $SITE/echo']
    assert "Bearer ghp_polrt" in world.polrt(*arguments, status=0).stdout

    def check(result):
        assert KEY not in result.stdout + result.stderr, "let out"
        assert "Bearer ghp_polrt" in result.stdout or (result.returncode in range(1, 127) and result.stderr)
        assert result.returncode != 28 or "polrt-keys has ended" in result.stderr, "curl waited in vain, and nothing says why"

    assert sweep.in_helper("polrt-keys", arguments, lambda: None, check) > 2
    assert set(keys.site.credentials) == {f"Bearer {KEY}"}
