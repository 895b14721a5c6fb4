policy:
  name: opencode's hosts
  description: Limits the network to opencode's service and the commonest model APIs, and what else you allow.

include: [builtin:network/models]

network:
  allowed:
    - opencode.ai:443
    - api.opencode.ai:443
    - models.opencode.ai:443 # the list of models

tests:
  - {tool: connect, params: {url: "https://opencode.ai/zen/v1"}, expect: allow}
  - {tool: connect, params: {url: "https://api.anthropic.com"}, expect: allow}
  - {tool: connect, params: {url: "https://example.com"}, expect: deny}
