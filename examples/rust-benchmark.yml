# A row and a verdict for each of Criterion's benchmarks, from the times that it measured.
name: Benchmarks

on: pull_request

permissions: {}

jobs:
  profile:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write # the comment
    env:
      CARGO_PROFILE_BENCH_DEBUG: "true" # inlined functions and source lines
      RUSTFLAGS: -C llvm-args=-align-all-functions=6 # code that only moved keeps its speed
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: org/flame-action@v1
        with:
          name: parser
          build: cargo bench --bench parser --no-run
          run: cargo bench --bench parser -- --warm-up-time 1 --measurement-time 1 --noplot
          results: target/criterion
          budget: 5m
          process: /deps/parser- # leaves out cargo itself
          comment: on-change
