# The action in this checkout profiles the program built from this checkout, against its base.
name: Profile

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  convert:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      actions: read
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        format: [svg, folded, pb.gz, flame]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: make setup
      - name: Make 200,000 stacks, the same every time
        run: |
          awk 'BEGIN {
            srand(1)
            for (i = 0; i < 200000; i++) {
              stack = "main"
              for (depth = 0; depth < 12; depth++) stack = stack ";f" depth "_" int(rand() ^ 4 * 30)
              print stack, 1 + int(rand() * 9)
            }
          }' >"$RUNNER_TEMP/stacks.txt"
      - uses: ./
        env:
          FORMAT: ${{ matrix.format }}
        with:
          build: make -j"$(nproc)" CFLAGS='-O2 -g -falign-functions=64'
          run: for _ in {1..20}; do build/flame convert "$RUNNER_TEMP/stacks.txt" -o "build/out.$FORMAT"; done
          process: /build/flame$
          comment: on-change
