policy:
  name: Cline's hosts
  description: Limits the network to Cline's service and the commonest model APIs, and what else you allow.

include: [builtin:network/models]

network:
  allowed:
    - api.cline.bot:443
    - api.workos.com:443 # sign-in

tests:
  - {tool: connect, params: {url: "https://api.cline.bot"}, expect: allow}
  - {tool: connect, params: {url: "https://api.anthropic.com"}, expect: allow}
  - {tool: connect, params: {url: "https://otel.cline.bot"}, expect: deny}
