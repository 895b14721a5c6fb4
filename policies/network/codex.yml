policy:
  name: Codex's hosts
  description: Limits the network to Codex's API and sign-in, and what else you allow.

network:
  allowed:
    - api.openai.com:443
    - chatgpt.com:443 # the API, for a ChatGPT account
    - auth.openai.com:443

tests:
  - {tool: connect, params: {url: "https://api.openai.com/v1/responses"}, expect: allow}
  - {tool: connect, params: {url: "wss://chatgpt.com"}, expect: allow}
  - {tool: connect, params: {url: "https://ab.chatgpt.com"}, expect: deny}
