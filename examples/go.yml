# Both versions run in turns on one runner, which also settles a slowdown of everything at once.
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
          fetch-depth: 2 # the merge and its parents
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: |
          git worktree add "$RUNNER_TEMP/base" HEAD^
          go -C "$RUNNER_TEMP/base" test -c -o "$RUNNER_TEMP/base/bench" .
          go test -c -o bench .
      - uses: org/flame-action@v1
        with:
          name: benchmarks
          # A count of iterations makes it fixed work; by default Go runs for a set time.
          run: ./bench -test.run=NONE -test.bench=. -test.benchtime=10000x
          base-run: cd "$RUNNER_TEMP/base" && ./bench -test.run=NONE -test.bench=. -test.benchtime=10000x
          workload: fixed
          repeat: 10
          fail-on-regression: 10%
