"""The words that a shell would give a command, as the engine reads them from the line."""

import pytest
from judging import check, policy_of, rule

# Each runs `probe` with text that the line spells out. Bash says what that text is.
LINES = [
    r"probe $'\u00e9\u20ac\U0001F600'",
    r"probe $'a\cAb'",
    r"probe $'cut\0off'",
    r"probe $'\q\xzz\101'",
    "probe {1..10..4}",
    "probe {3..1} {5..1..2} {1..2..0}",
    "probe {08..10}",
    "probe {1..010}",
    "probe {-01..1}",
    "probe {c..a} {a..e..2}",
    "probe {a..1} {1..b} {1.2.3} {1..2x} {abcd} {1..2..}",
    "probe {1..99999999999999999999} {99999999999999999999..1}",
    "probe a{b,{c,d}e}f",
    "probe {,a,}",
    "A={x,y} probe a",
    "probe a\\\nb",
    "time -p probe a",
    "printf '%b' 'probe \\0141' | sh",
    "printf '%s %q' probe 'a;b/c' | sh",
    "printf '%crobe a%%' plum | sh",
    "printf 'probe %1s' a | sh",
    "printf 'probe %.2s' abcd | sh",
    "echo probe a > /dev/stdout | sh",
    "echo probe a | sh /dev/fd/0",
    "echo probe a | sh < /dev/stdin",
    "sh 3<<< 'probe a' <&3",
    "echo \"'a' \\\"b\\\" c\\\\d\" | xargs probe",
    "printf 'a\\tb' | xargs probe",
    "echo -n a,b | xargs -d , probe",
    "printf 'a\\nb\\n' | xargs -d '\\n' probe",
    "printf 'a  b' | xargs -0 probe",
    "$(cat <<E\nprobe a\nE)",
    "x=$(cat <<E\nprobe a\nE\n); eval \"$x\"",
    "x=\"$(cat <<E\nprobe a\nE\n)\"; $x",
    "$(command -v probe) a",
    "x=(a b); probe \"${x[*]}\"",
]


@pytest.mark.parametrize("line", LINES)
def test_a_rule_sees_the_arguments_that_bash_passes(world, line):
    probe = world.stub("probe")
    world.run("bash", "-c", line, status=0)
    (arguments,) = probe.calls
    exactly = "".join(f"\\x{{{ord(character):x}}}" for character in arguments)
    world.policy(policy_of(rule("deny", command={"program": "probe", "text": f"^{exactly}(\\n|$)"})))
    assert [answer["decision"] for answer in world.evaluate([line, "probe other"])] == ["deny", "allow"], arguments


def test_a_here_document_in_a_variable_stays_data_until_it_is_run(world):
    kept = "text=$(cat <<E\nmkfs /dev/sda\nE\n); "
    check(
        world,
        policy_of(rule("deny", command_matches="*mkfs*")),
        deny=[kept + 'sh -c "$text"'],
        allow=[kept + 'git commit -m "$text"', kept + 'echo "$text" > notes'],
    )


def test_the_spellings_of_a_home_folder(world):
    check(
        world,
        policy_of(rule("deny", command={"reads": ["~/.ssh", "/root/.ssh", "/home/other/.ssh", "secret"]})),
        deny=[
            "cat ${HOME:?}/.ssh/id",
            "cat ${HOME:-/tmp}/.ssh/id",
            f"cat ~{world.home.name}/.ssh/id",
            "cat ~root/.ssh/id",
            "cat ~other/.ssh/id",
            "cat ~+/secret",
            "cd; cat .ssh/id",
        ],
        allow=["cat ~third/.ssh/id", "cat ~+/.ssh/id", "cd -; cat .ssh/id", "cd /; cat secret"],
    )


def test_find_is_read_with_its_options_and_tests(world):
    check(
        world,
        policy_of(rule("deny", command=[{"deletes": {"is": ["/srv/[*]", "/srv/key"]}}, {"writes": "/etc"}])),
        deny=[
            "find -L /srv -delete",
            "find -D tree -O2 /srv -delete",
            "find /srv ! -name keep -delete",
            "find /srv -not -name keep -delete",
            r"find /srv \( -iname key \) -delete",
            r"find /srv -ok rm {} \;",
            r"find /srv -okdir rm {} \;",
            "find /srv | xargs rm",
            "cd /srv && find -delete",
            "find . -fprint /etc/x",
            "find . -fls /etc/x",
        ],
        allow=["find /srv -name other -delete", "find -L /srv -print", "find /etc -fprint list", "xargs rm"],
    )


def test_archives_and_downloads_touch_files(world):
    check(
        world,
        policy_of(rule("deny", command={"reads": "~/.ssh"})),
        deny=["tar rf a.tar ~/.ssh", "tar -uf a.tar ~/.ssh", f"curl file://{world.home}/.ssh/id"],
        allow=["tar tf a.tar", "curl file:///etc/hosts"],
    )


def test_inline_code_is_read_with_its_own_quoting(world):
    check(
        world,
        policy_of(rule("deny", command=[{"deletes": ["~", "/srv"]}, {"writes": "/etc"}, "reboot"])),
        deny=[
            "python3 <<'E'\nimport shutil\r\nif x:\r\n\tshutil.rmtree(\n  r'/srv')\nE",
            "python3 /dev/stdin <<'E'\na = '/srv'\nb = 'build'\nshutil.rmtree(a)  # all of it\nE",
            "python3 -c \"shutil.rmtree(os.environ['HOME'])\"",
            "python3 -c \"shutil.rmtree('/srv/' + name)\"",
            "python3 -c \"open('/etc/x', mode='a')\"",
            "python3 <<'E'\nos.system('ls\\nreboot')\nE",
            "python3 <<'E'\nos.unlink('/srv/it\\'s')\nE",
            "node -e \"fs.rmSync(require('os').homedir())\"",
            "node -p \"fs.rmSync('/srv')\"",
        ],
        allow=[
            "python3 -c \"pass # shutil.rmtree('/srv')\"",
            "python3 -c \"open('/etc/x', mode='r')\"",
            "python3 -c \"open('/etc/x', how)\"",
            "python3 -c \"print('never closed\"",
            "python3 --version <<< \"shutil.rmtree('/srv')\"",
        ],
    )
