# One suite across many machines, as one graph and one comment.
name: Tests

on:
  pull_request:
  push:
    branches: [main] # leaves the baselines

permissions: {}

jobs:
  test:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    strategy:
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make CXXFLAGS='-O2 -g -falign-functions=64' tests
      - uses: org/flame-action@v1
        env:
          GTEST_TOTAL_SHARDS: ${{ strategy.job-total }}
          GTEST_SHARD_INDEX: ${{ matrix.shard }}
        with:
          run: ./tests
          comment: false
          compare: false

  report:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      pull-requests: write
    steps:
      - uses: org/flame-action/report@v1
        with:
          merge: true
          name: all tests
