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
