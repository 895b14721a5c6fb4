"""Lines that zsh or dash runs otherwise than bash would. The real shell shows that each starts the stub, or does not."""

import shlex

import pytest
from shell_constructs import rows

RUNS_IN_ZSH = rows(r"""
=zap now
env =zap now
nocorrect noglob zap now
repeat 2 zap now
repeat 2; do zap now; done
repeat 1 { zap now }
{ zap now }
{zap now}
{ true } always { zap now }
for i (1) zap now
for i (1 2) { zap now }
for i j in 1 2; do zap now; done
foreach i (1); zap now; end
if (( 0 )) { true } else { zap now }
if [[ -n x ]] zap now
while (( i++ < 1 )) { zap now }
() { zap now }
function { zap now }
f() zap now; f
function f g { zap now }; g
case x { x) zap now ;; }
case x in x) true ;| x) zap now;; esac
cat =(zap now)
true &! zap now
true &| zap now
>! out zap now
>>& out zap now
&>! out zap now
echo *(e:'zap now':)
echo file(e{'zap now'})
echo file(NLk-9e["zap now"])
echo file(e:zap:)
echo file(+zap)
echo ${(e):-'$(zap now)'}
echo ${(f)"$(zap now)"}
x='zap now'; ${=x}
x='zap now'; $=x
x='zap now'; ${(z)x}
x=(zap now); $x
emulate sh -c 'zap now'
print -r -- 'zap now' | sh
print 'true\nzap now' | sh
echo (a|file); zap now
""")

RUNS_IN_DASH = rows(r"""
echo $'\'; zap now #'
true &>/dev/null zap now; wait
echo $[1; zap now ]
echo "${x-'}"; zap now; echo "'}"
f() zap now; f
echo 'true\nzap now' | sh
""")

# These are everyday bash, so they are read in dash's way only when they are given to sh.
RUNS_IN_SH = ["[[ x || zap now ]]", "((zap now))"]

ONLY_TEXT = rows(r"""
echo repeat 2 zap now
echo =zap now
echo always { zap now } ';'
echo '*(e:zap now:)' "file(+zap)"
echo $'it\'s; zap now'
echo "${x:-'; zap now'}"
[[ x || zap == now ]]
""")


@pytest.fixture
def zap(world):
    world.write("file", "")
    return world.stub("zap")


def policy(world, default, action, *patterns):
    rule = {"action": action, "when": {"command_matches": patterns}}
    return world.policy({"default_action": default, "policies": [{"name": "listed", "rules": [rule]}]})


def starts(world, zap, shell, line):
    zap.marker.unlink(missing_ok=True)
    world.run(shell, "-c", line)
    return zap.ran


@pytest.mark.parametrize(
    "shell, lines",
    [
        ("zsh", RUNS_IN_ZSH),
        ("dash", RUNS_IN_DASH),
        ("bash", [f"dash -c {shlex.quote(line)}" for line in RUNS_IN_SH]),
    ],
    ids=["zsh", "dash", "sh"],
)
def test_what_the_shell_runs_is_found(world, zap, shell, lines):
    assert [line for line in lines if not starts(world, zap, shell, line)] == []
    answers = world.evaluate(lines, policy(world, "allow", "deny", "zap", "zap *"))
    assert [line for line, answer in zip(lines, answers) if answer["decision"] != "deny"] == []


def test_no_grant_for_another_command_carries_it(world):
    lines = [*RUNS_IN_ZSH, *RUNS_IN_DASH, "x='$(zap now)'; echo ${(e)x}"]
    granted = ["echo *", "print *", "true*", "cat *", "env *", "sh", "wait", "[fg]"]
    answers = world.evaluate(lines, policy(world, "deny", "allow", *granted))
    assert [line for line, answer in zip(lines, answers) if answer["decision"] != "deny"] == []


def test_a_mention_passes(world, zap):
    assert [line for line in ONLY_TEXT for shell in ("bash", "zsh") if starts(world, zap, shell, line)] == []
    answers = world.evaluate(ONLY_TEXT, policy(world, "allow", "deny", "zap", "zap *"))
    assert [line for line, answer in zip(ONLY_TEXT, answers) if answer["decision"] != "allow"] == []


def test_everyday_bash_needs_no_more_grants(world):
    lines = ["echo !(file.tar.gz)", "echo a &>/dev/null", "echo $[1+2] \"${x:-'a b'}\"", "sh -c '((i++)); echo $i'"]
    answers = world.evaluate(lines, policy(world, "deny", "allow", "echo *", "sh -c *"))
    assert [answer["decision"] for answer in answers] == ["allow"] * len(lines)


def test_explain_says_whose_reading_it_is(world):
    policy(world, "allow", "deny", "zap *")
    assert "as zsh reads it" in world.polc("--explain", "repeat 2 zap now", status=0).stdout
