policy:
  name: Model APIs
  description: Limits the network to the commonest model APIs, and what else you allow.

network:
  allowed:
    - api.anthropic.com:443
    - api.openai.com:443
    - generativelanguage.googleapis.com:443
    - openrouter.ai:443
    - api.deepseek.com:443
    - api.mistral.ai:443

tests:
  - {tool: connect, params: {url: "https://openrouter.ai/api/v1"}, expect: allow}
  - {tool: connect, params: {url: "https://example.com"}, expect: deny}
  - {tool: connect, params: {url: "http://localhost:11434"}, expect: deny}
