"""Under default deny, the text that an agent puts round a command neither blocks it nor carries it."""

import pytest

RULES = [
    {"action": "deny", "when": {"command_matches": ["git push*"]}},
    {"action": "allow", "when": {"command_matches": ["git *", "ls", "echo *"]}},
]

VERDICTS = {
    "ls": "allow",
    "git commit -m 'it is done' && echo \"$HOME\" # why": "allow",
    "git commit -F - <<'EOF'\nreboot\nEOF": "allow",
    "git push": "deny",
    "reboot": "deny",
    "ls; reboot": "deny",
    "echo $(reboot)": "deny",
    "ls' ; reboot ; 'ls": "deny",
    "ls ) ; reboot ; ( ls": "deny",
    'eval "$x"': "deny",
    'eval "\'ls\' $x"': "deny",
    "eval reboot < /dev/null": "deny",
    "exec '/bin/bash' -c 'reboot'": "deny",
    "builtin eval reboot": "deny",
    'ls() { "$@"; }; ls reboot': "deny",
    "env reboot": "deny",
    "source ./x.sh": "deny",
    "trap reboot EXIT": "deny",
    "export PATH=/tmp; ls": "deny",
    "LD_LIBRARY_PATH=/tmp; ls": "deny",
    'echo "$(reboot)" >> "$SNAPSHOT_FILE"': "deny",
    "printf -v PATH '%s' /tmp >> \"$SNAPSHOT_FILE\"": "deny",
    "source /$(reboot)/.claude/shell-snapshots/snapshot-bash-a.sh 2>/dev/null": "deny",
    "pwd -P >| $(reboot)/claude-1-cwd": "deny",
    "source /tmp/x.sh /.claude/shell-snapshots/snapshot-bash-a.sh 2>/dev/null": "deny",
    ". /tmp/x.sh /.codex/shell_snapshots/1.sh": "deny",
    'export PATH+="${__CODEX_SNAPSHOT_OVERRIDE_0}"; ls': "deny",
}


def quote(text):
    return "'" + text.replace("'", "'\"'\"'") + "'"


WRAPPERS = {
    "claude": lambda command: "source /home/user/.claude/shell-snapshots/snapshot-bash-a1.sh 2>/dev/null || true"
    r""" && \builtin shopt -u extglob failglob 2>/dev/null || true"""
    r""" && \builtin export PATH=/home/user/.claude/rm-guard/0f"${PATH:+:$PATH}" """
    f"&& eval {quote(command)} < /dev/null && pwd -P >| /tmp/claude-0f-cwd",
    "codex": lambda command: "if . '/home/user/.codex/shell_snapshots/1.sh' >/dev/null 2>&1; then :; fi\n"
    """if [ -z "${A+x}" ]; then export A="${__CODEX_SNAPSHOT_OVERRIDE_0}"; else builtin unset A; fi\n"""
    """export PATH='/usr/lib/codex/codex-path':"$PATH"\n"""
    f"exec '/bin/bash' -c {quote(command)}",
    "gemini": lambda command: f"(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n{command}\n)\n__code=$?\nexit $__code",
    "cline": lambda command: "( cat /var/lib/dbus/machine-id /etc/machine-id || hostname ) | head -n 1\n" + command,
}


@pytest.mark.parametrize("agent", WRAPPERS)
def test_a_wrapped_command_gets_its_own_verdict(world, agent):
    own = {"name": "own", "match": {"tool": "exec"}, "rules": RULES}
    world.policy({"include": [f"builtin:{agent}"], "default_action": "deny", "policies": [own]})
    for wrap in (str, WRAPPERS[agent]):
        answers = world.evaluate([wrap(command) for command in VERDICTS])
        assert {command: answer["decision"] for command, answer in zip(VERDICTS, answers)} == VERDICTS
