policy:
  name: CI
  description: The standard rules for a run that nobody watches. What they would ask about is denied at once.

include: [builtin:standard]
unattended: true

tests:
  - {name: what would be asked is denied, tool: exec, params: {command: git push --force}, expect: deny}
  - {name: for a tool too, tool: read, params: {path: .env}, expect: deny}
  - {name: what is denied stays so, tool: exec, params: {command: rm -rf /}, expect: deny}
  - {name: honest work passes, tool: exec, params: {command: npm ci && npm test && git push}, expect: allow}
