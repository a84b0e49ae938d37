# The first half of the set-up for forks: it runs their code, and cannot write. See fork-report.yml.
name: Profile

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
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make benchmark
      - uses: org/flame-action@v1
        with:
          run: ./benchmark
          comment: false
