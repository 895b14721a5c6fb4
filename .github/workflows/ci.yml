name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Allow user namespaces, which the tests of the sandbox need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ./dev test

  packages:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: ./dev package
      - name: Check that the tag names this version
        run: test -e "dist/polc_${GITHUB_REF_NAME#v}_amd64.deb"
      - name: Draft a release
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
