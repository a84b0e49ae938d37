# The pull request and its base are both built here, and their benchmarks run several times, in pairs.
name: Benchmarks

on: pull_request

permissions: {}

jobs:
  profile:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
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
          # A count of iterations makes it fixed work; by default Go runs for a set time.
          run: ./bench -test.run=NONE -test.bench=. -test.benchtime=10000x
          workload: fixed
          fail-on-regression: cpu 5%, wall 20%, peak-memory 10%
