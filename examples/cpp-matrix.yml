# A row and a graph for each test of a matrix, in one comment.
name: Flame graphs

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
    strategy:
      fail-fast: false
      matrix:
        test: [large_confirmation, large_direct_processing]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: |
          cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
          cmake --build build --parallel --target slow_test
      - uses: org/flame-action@v1
        with:
          name: ${{ matrix.test }}
          working-directory: build
          run: ./slow_test --gtest_filter=flamegraph.${{ matrix.test }}
          timeout: 20m
