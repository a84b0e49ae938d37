# Criterion runs each benchmark for a set time, so shares are compared, not seconds.
name: Benchmarks

on:
  pull_request:
  push:
    branches: [main] # leaves the baselines

permissions: {}

jobs:
  profile:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      actions: read # baselines
      pull-requests: write # the comment
    env:
      CARGO_PROFILE_BENCH_DEBUG: "true" # inlined functions and source lines
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: cargo bench --bench parser --no-run
      - uses: org/flame-action@v1
        with:
          name: parser
          run: cargo bench --bench parser -- --profile-time 10
          process: /deps/parser- # leaves out cargo itself
          comment: on-change
