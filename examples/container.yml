# A container job. It needs no bash, no sudo and no capability: where perf events are forbidden, the
# action samples through ptrace, at a lower rate. With no `build`, the suite runs once, and is compared
# with a profile that the default branch left.
name: Flame graph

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
    container: alpine:3
    steps:
      - run: apk add build-base git # git is for the links to source lines
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make CFLAGS='-O2 -g -falign-functions=64' all
      - uses: org/flame-action@v1
        with:
          run: make check
          split: command # a row for each test program; this shows their command lines
