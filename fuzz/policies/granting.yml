# Default deny, with the built-in rules on parsed commands.
include: [builtin:standard]
default_action: deny
policies:
  - name: everyday
    match: {tool: exec}
    rules:
      - action: allow
        when:
          command_matches: ["git log*", "echo *", "cat *", "ls", "env *", "sh *", "make && make test", "ls | wc -l"]
          command_not_matches: ["cat /etc/*"]
      - {action: watch, when: {command_contains: [npm], command_regex: ['^find \.']}}
