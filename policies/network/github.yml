policy:
  name: GitHub's hosts
  description: Limits the network to GitHub, by HTTPS and ssh, and what else you allow.

# Anyone can have a repository there, so code that brings its own token can send data out this way.
network:
  allowed:
    - github.com:443
    - github.com:22
    - ssh.github.com:443
    - api.github.com:443
    - codeload.github.com:443
    - lfs.github.com:443
    - raw.githubusercontent.com:443
    - objects.githubusercontent.com:443
    - release-assets.githubusercontent.com:443
    - github-cloud.githubusercontent.com:443 # Git LFS

tests:
  - {tool: connect, params: {url: "https://github.com/git/git"}, expect: allow}
  - {tool: connect, params: {url: "git@github.com:git/git.git"}, expect: allow}
  - {tool: connect, params: {url: "https://gist.github.com"}, expect: deny}
  - {tool: connect, params: {url: "https://someone.github.io"}, expect: deny}
