# A row and a verdict for each Go benchmark. The change and its base are both built here, and run in
# turns. Runs of the default branch keep a history.
name: Benchmarks

on:
  pull_request:
  push:
    branches: [main] # adds to the history

permissions: {}

jobs:
  profile:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      actions: read # the history
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: org/flame-action@v1
        with:
          name: benchmarks
          build: go test -c -ldflags=-funcalign=64 -o bench . # the flag needs Go 1.25
          # Several short runs settle more than one long run.
          run: ./bench -test.run=NONE -test.bench=. -test.benchtime=100ms -test.benchmem | tee results.txt
          results: results.txt
          fail-on-regression: wall 5%, allocations 1%
