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
        include:
          - { runner: ubuntu-24.04, image: "ubuntu:22.04" }
          - { runner: ubuntu-24.04-arm, image: "ubuntu:24.04" }
    runs-on: ${{ matrix.runner }}
    # An image outlasts the runner of its name. The tests need perf events and namespaces.
    container:
      image: ${{ matrix.image }}
      options: --privileged --init
    timeout-minutes: 30
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: chown -R root . && make setup test
