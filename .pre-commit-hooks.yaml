# For https://pre-commit.com; docs/ci.md shows how to use it. It runs the polc that is installed.
- id: polc-check
  name: polc --check
  description: Finds dead rules, misleading patterns and open grants in the project's policy.
  entry: polc --check --strict
  language: system
  # Any YAML file may be one that the policy includes.
  files: \.ya?ml$
  pass_filenames: false
