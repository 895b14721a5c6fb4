policy:
  name: Gemini CLI
  description: Gemini CLI's files and programs, and the shell text that it puts round a command.

bin:
  allowed: [gemini, node, bash, env, git, rg]

expose:
  write: [~/.gemini]
  read: [~/.agents, /etc/gemini-cli]

env:
  allowed: ["GEMINI_*", GOOGLE_API_KEY]

# These only grant, and so matter only under default deny. Each command of a line is judged by itself, so none of them
# grants the model's command.
policies:
  - name: gemini-wrapper
    match: {tool: exec}
    rules:
      - action: allow
        message: Gemini CLI puts this round every command
        when:
          command_matches:
            - shopt -u promptvars nullglob extglob nocaseglob dotglob
            - trap 'jobs -p > "$_bgpids_file"' EXIT
            - jobs -p
            - exit $__code

tests:
  - name: the wrapper is granted
    tool: exec
    params:
      command: |
        shopt -u promptvars nullglob extglob nocaseglob dotglob; _bgpids_file=/tmp/gemini-shell-a1/bgpids.tmp
        (
          trap 'jobs -p > "$_bgpids_file"' EXIT
        cd app
        )
        __code=$?
        exit $__code
    expect: allow
  - name: the command inside it is not
    tool: exec
    params: {command: "(\n trap 'jobs -p > \"$_bgpids_file\"' EXIT\nreboot\n)\nexit $__code"}
    expect: deny
  - name: nor one that closes the bracket
    tool: exec
    params: {command: "(\n trap 'jobs -p > \"$_bgpids_file\"' EXIT\ncd ); reboot; ( cd\n)\nexit $__code"}
    expect: deny
  - {name: nor another trap, tool: exec, params: {command: trap 'reboot' EXIT}, expect: deny}
