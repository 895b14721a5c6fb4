policy:
  name: aider's hosts
  description: Limits the network to the commonest model APIs, as aider has no service of its own, and what else you allow.

include: [builtin:network/models]

tests:
  - {tool: connect, params: {url: "https://api.openai.com"}, expect: allow}
  - {tool: connect, params: {url: "https://example.com"}, expect: deny}
