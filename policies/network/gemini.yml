policy:
  name: Gemini CLI's hosts
  description: Limits the network to Gemini CLI's API and sign-in, and what else you allow.

# Not *.googleapis.com or www.googleapis.com, where anyone can have a bucket to upload to.
network:
  allowed:
    - generativelanguage.googleapis.com:443 # with an API key
    - cloudcode-pa.googleapis.com:443 # with a Google account
    - aiplatform.googleapis.com:443 # Vertex AI; add your region's host
    - oauth2.googleapis.com:443

tests:
  - {tool: connect, params: {url: "https://generativelanguage.googleapis.com"}, expect: allow}
  - {tool: connect, params: {url: "https://storage.googleapis.com"}, expect: deny}
  - {tool: connect, params: {url: "https://www.googleapis.com"}, expect: deny}
