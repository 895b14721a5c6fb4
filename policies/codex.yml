policy:
  name: Codex
  description: Codex's files and programs, and the shell text that it puts round a command.

bin:
  # Codex runs commands in a bubblewrap sandbox of its own, inside ours.
  allowed: [codex, node, bash, sh, env, git, bwrap, "true", awk, sed, tr, wc, cut, id, getconf, getopt, lsb_release, rg]

expose:
  write: [~/.codex]
  read: [~/.agents, /etc/codex]

env:
  allowed: ["OPENAI_*", "CODEX_*"]

# These only grant, and so matter only under default deny. Each command of a line is judged by itself, so none of them
# grants the model's command.
#
# The script with which Codex takes a snapshot of the shell is not granted: it runs "$@", which could be anything.
# Codex then does without, and runs each command bare.
policies:
  - name: codex-wrapper
    match: {tool: exec}
    rules:
      - action: allow
        message: Codex puts this round every command
        when:
          command_regex:
            # Only literal text, whose commands are known and judged.
            - ^exec '(/usr|/usr/local|/opt/homebrew)?/bin/(ba|z|da)?sh' -c '([^']++|'"'"')*+'$
            - ^set -e$
            - ^\. ['"]/[^'"$`]*/\.codex/shell_snapshots/[\w.-]+['"]$
            # It saves variables and restores them. Not spelling a name as \w+ keeps PATH and its like ungranted.
            - ^\[ -[nz] "\$\{?\w+(\+x|:-)?\}?" \]$
            - ^\[ "\$\{\w+-\}" != "\$\{__CODEX_SNAPSHOT_\w+\}" \]$
            - ^export [^\s$`=]+="\$\{__CODEX_SNAPSHOT_\w+\}"$
            - ^export \w+$
            - ^(builtin|command) unset( (?!PATH\b)\w+)+$
            # Its own tools go first on PATH.
            - ^export PATH='/[^':]*/codex-path'(:"\$PATH")?$

tests:
  - name: the wrapper is granted
    tool: exec
    params:
      command: |
        __CODEX_SNAPSHOT_OVERRIDE_0="${CODEX_THREAD_ID-}"
        if . '/home/user/.codex/shell_snapshots/01.2.sh' >/dev/null 2>&1; then :; fi
        if [ -z "${CODEX_THREAD_ID+x}" ]; then export CODEX_THREAD_ID="${__CODEX_SNAPSHOT_OVERRIDE_0}"; fi
        builtin unset __CODEX_SNAPSHOT_OVERRIDE_0 2>/dev/null
        export PATH='/usr/lib/codex/codex-path':"$PATH"
        exec '/bin/bash' -c 'cd '"'"'my app'"'"''
    expect: allow
  - {name: the command inside it is not, tool: exec, params: {command: "exec '/bin/bash' -c 'reboot'"}, expect: deny}
  - {name: nor unknown text, tool: exec, params: {command: 'exec ''/bin/bash'' -c "cd $x"'}, expect: deny}
  - {name: nor another script, tool: exec, params: {command: . /tmp/x.sh}, expect: deny}
  - name: nor a preload
    tool: exec
    params: {command: 'export LD_PRELOAD="${__CODEX_SNAPSHOT_OVERRIDE_0}"'}
    expect: deny
  - {name: nor an empty PATH, tool: exec, params: {command: builtin unset PATH}, expect: deny}
  - name: nor a function that runs its arguments
    tool: exec
    params: {command: 'cd() { "$@"; }; cd reboot'}
    expect: deny
