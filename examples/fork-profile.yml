# The first half of the set-up for forks: it runs their code, and cannot write. See fork-report.yml.
name: Profile

on: pull_request

permissions: {}

jobs:
  profile:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: org/flame-action@v1
        with:
          build: make CFLAGS='-O2 -g -falign-functions=64' benchmark
          run: ./benchmark
          fail-on-regression: cpu 5%, wall 20%, peak-memory 10%
          comment: false
