name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  everything:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # As root, so that tests can also act as other users and in namespaces of their own.
      - run: sudo --preserve-env env "PATH=$PATH" bash .ci/run
        env:
          # The virtual machines are made of Debian's packages; without this their tests skip.
          DEBIAN_MIRROR: ${{ vars.DEBIAN_MIRROR }}

  # An older elfutils, and the other architecture on real hardware.
  suite:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: sudo --preserve-env env "PATH=$PATH" make setup test
