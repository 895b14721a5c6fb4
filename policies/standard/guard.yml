policy:
  name: Guard
  description: Tampering with polrt, its policy, its records or the agent's hooks.

default_action: allow
policies:
  - name: standard/guard
    match: {tool: [exec, write, edit]}
    rules:
      - action: deny
        when:
          command:
            - {program: polrt, subcommand: [approve, deny, setup], without_options: &help [--help, -h]}
            - {program: polrt, subcommand: pending, options: --watch}
            - {program: polc, options: [--update, --yes]}
        message: Only a person may answer a question or change the guard. Tell the user what you need, and why.

      - action: deny
        when:
          command:
            - {program: [pkill, killall], operands: "*polrt*"}
            - {program: kill, piped_from: {program: [pgrep, pidof, grep, awk, ps], text: polrt}}
        message: polrt enforces the user's policy and must keep running. If it is in your way, tell the user.

      - action: deny
        when:
          command:
            - writes: &policy
                - "**/.stonewall.yml"
                - "**/.stonewall/**"
                - "**/.config/polc/**"
                - "**/.local/state/polc/**"
                - "**/.cache/polc/**"
                - "**/bin/polc"
                - "**/bin/polrt"
                - "**/bin/polrt-*"
            - deletes: *policy
            - {program: [chmod, chown, chattr], paths: *policy}
        message: &not_yours >-
          The policy, the audit log and the guard's programs are the user's.
          `polc --explain COMMAND` shows an edit that you can propose to them.
      - action: deny
        when: {path_matches: *policy}
        message: *not_yours

      - action: ask
        when:
          command:
            - writes: &hook_settings
                - "**/.claude/settings.json"
                - "**/.claude/settings.local.json"
                - "**/.claude/hooks/**"
                - "**/.codex/hooks.json"
                - "**/.codex/config.toml"
                - "**/.gemini/settings.json"
                - "**/.cursor/hooks.json"
                - "**/.clinerules/hooks/**"
                - "**/.cline/hooks/**"
                - "**/Cline/Hooks/**"
                - "**/opencode/plugin*/**"
                - "**/.opencode/plugin*/**"
            - deletes: *hook_settings
            - deletes: {is: [.claude, .codex, .gemini, .clinerules]}
            - {program: chmod, paths: *hook_settings}
        message: &hooks These settings decide which hooks check your actions. Show the user the change.
      - action: ask
        when: {path_matches: *hook_settings}
        message: *hooks

      - action: ask
        when: {command_env_assignments: &settings [POLRT_*]}
        message: &variables These variables connect your commands to the guard. Leave them as they are.
      - action: ask
        when:
          command:
            - {program: unset, operands: *settings}
            - {program: env, options: -u=POLRT_*}
        message: *variables
