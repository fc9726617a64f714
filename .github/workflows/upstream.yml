# Fails when a stack has a release that is newer than its recipe's, which makes GitHub send a notice. See docs/reference/results.md.
name: upstream

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build -o bin/mpiport ./cmd/mpiport
      - name: Look for newer versions
        env:
          GITHUB_TOKEN: ${{ github.token }}
        # Indented, the table is a code block in the summary.
        run: bin/mpiport upstream --check | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
