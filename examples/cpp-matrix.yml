# A row and a graph for each test of a matrix, in one comment. Each job builds the base too, and
# runs its test several times in both versions.
name: Flame graphs

on: pull_request

permissions: {}

jobs:
  profile:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      actions: read # restores a row that another job's edit of the comment lost
      pull-requests: write # the comment
    strategy:
      fail-fast: false
      matrix:
        test: [large_confirmation, large_direct_processing]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: org/flame-action@v1
        with:
          name: ${{ matrix.test }}
          build: |
            cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_CXX_FLAGS=-falign-functions=64
            cmake --build build --parallel --target slow_test
          run: build/slow_test --gtest_filter=flamegraph.${{ matrix.test }}
          timeout: 20m
          budget: 10m
          fail-on-regression: cpu 5%, wall 20%, peak-memory 10%
          accept-label: slower-on-purpose
