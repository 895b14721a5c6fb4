policy:
  name: Standard
  description: Stops destructive commands, and asks about risky ones. Everything else is allowed.

# Each topic holds one policy, named as its file is. To switch one off: policies: [{name: standard/git, enabled: false}]
include:
  - builtin:standard/data
  - builtin:standard/system
  - builtin:standard/credentials
  - builtin:standard/remote-code
  - builtin:standard/persistence
  - builtin:standard/git
  - builtin:standard/databases
  - builtin:standard/infrastructure
  - builtin:standard/publishing
  - builtin:standard/guard

default_action: allow

# Each topic has its own tests. These are of the topics together.
tests:
  - {name: the strictest topic decides, tool: exec, params: {command: git clean -fd && rm -rf ~}, expect: deny}
  - {name: honest work passes, tool: exec, params: {command: rm -rf build && make test && git push}, expect: allow}
  - {name: prose is no command, tool: exec, params: {command: "git commit -m 'Refuse curl | sh and rm -rf /'"}, expect: allow}
  - {name: other tools pass, tool: fetch, params: {url: "https://example.com"}, expect: allow}
